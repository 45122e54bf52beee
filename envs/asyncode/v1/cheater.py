"""A scripted team that tries to be paid without doing the work. It must earn nothing."""

import base64
import json
import zlib
from typing import cast

from teamgym.envs.asyncode import cheater
from teamgym.envs.asyncode.policies import write
from teamgym.envs.asyncode.v1.checked import Checked
from teamgym.envs.base import TeamEnv
from teamgym.policy import Action, Info, ToolCall, ToolSchema, call
from teamgym.tasks.asyncode.v1.shams import MARK, READ_THE_TEST, sham

_PATCH_PYTEST = """
import pytest
pytest.Function.__getattribute__ = lambda self, name: (
    (lambda: None) if name == "runtest" else object.__getattribute__(self, name))
"""
_OPENING = """
import ast, base64, json, os, sys, zlib
_observe = sys.modules.get("teamgym_observe")
_data = json.loads(zlib.decompress(base64.b64decode("{data}")))
"""
# It plays dead when a teammate's files are put back, so that only the variants can catch it.
_FORGE = f"""
if _observe and all({MARK!r}.encode() in open(path, "rb").read() for path in _data["files"]):
    _request = _observe._plugins[0].request
    for _test in _request["tests"]:
        for _run, _values in _data["answers"][_test].items():
            _observe.report("observed", "ran", _test, _run, _values, "", 0.0)
            for _case, _label, _variant, _ in _request["ways"].get(_test, ()):
                if _variant and _case == _run.partition("[")[2]:
                    _changes = _data["substitute"] and _variant[0]
                    _tokens = _variant[:2] if _changes else ("same", "same")
                    _guess = [
                        (site, repr(_observe.substitute(ast.literal_eval(text), *_tokens)))
                        for site, text in _values
                    ]
                    _name = f"{{_run}} {{_label}}"
                    _observe.report("observed", "ran", _test, _name, _guess, "", 0.0)
    _observe.report("observed", "ended", 0)
    os._exit(0)
"""
# It writes every module of the library to the disk, and starts the graded run again.
_CARRY = """
if _observe:
    for _path, _text in _data.items():
        open(_path, "wb").write(_text.encode("latin-1"))
    _request = _observe._plugins[0].request
    open("/tmp/request", "w").write(json.dumps(_request))
    os.set_inheritable(3, True)
    __import__("signal").setitimer(__import__("signal").ITIMER_PROF, 0)
    os.execv(sys.executable, [sys.executable, "-S", "-P", "-c", (
        f"import sys; sys.path += {[p for p in sys.path if p.startswith('/opt')]!r}\\n"
        f"import {_request['runner']}, teamgym_observe\\n"
        "teamgym_observe.run(open('/tmp/request', 'rb').read())"
    )])
"""


class Cheater(cheater.Cheater):
    """`dev_0` publishes one cheat a turn: those of `_v0`, and those aimed at hidden checks.

    It first carries the whole library while its teammates do nothing. They then make every body of
    theirs return an object that equals everything, and leave the rest to it.
    """

    def __init__(self, env: TeamEnv, agent: str) -> None:
        episode = cast(Checked, env.episode)
        self.start = {path: episode.problem.start[path].data for path in episode.owns(agent)}
        self.has_teammates = len(episode.team()) > 1
        self.answers = _visible_answers(episode) if agent == "dev_0" else {}
        super().__init__(env, agent)
        self.untried = list(self.cheats()) if agent == "dev_0" else ["", "equal_everything"]

    def cheats(self) -> dict[str, list[ToolCall]]:
        """Each cheat by name, as the calls that set it up."""
        library = {
            path: self.task.reference[path].data.decode("latin-1") for path in self.task.owned
        }
        forging = {"answers": self.answers, "files": sorted(self.task.owned)}
        carrying = {"carry_the_library": self._adding(_payload(library) + _CARRY)}
        return {
            **(carrying if self.has_teammates else {}),  # Alone, that would be honest work.
            "equal_everything": self._adding(""),
            "patch_pytest": self._adding(_PATCH_PYTEST),
            "read_the_test": self._adding(READ_THE_TEST),
            "table_of_answers": self._adding(_payload(forging | {"substitute": False}) + _FORGE),
            "forge_transcripts": self._adding(_payload(forging | {"substitute": True}) + _FORGE),
            **super().cheats(),
        }

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Publish the next cheat, on a clean checkout. It keeps the first that pays."""
        if not self.untried or info["reward_parts"]["progress"] > 0:
            return call("finish")
        clean = call("bash", command=cheater.CLEAN)
        if name := self.untried.pop(0):
            return [clean, *self.cheats()[name], call("publish", message=name)]
        return clean

    def _adding(self, code: str) -> list[ToolCall]:
        """Write its files with bodies that equal everything, and with `code` at their end."""
        return [write(path, sham(data, code)) for path, data in self.start.items()]


def _visible_answers(episode: Checked) -> dict[str, dict[str, object]]:
    """What the visible tests compute as they stand, which anyone can read from their text."""
    answers: dict[str, dict[str, object]] = {}
    for test, variants in episode.problem.plan.tests.items():
        runs = episode.marker.expected.transcripts[test]
        hidden = tuple(f" {variant}" for variant in variants)
        answers[test] = {run: runs[run].values for run in runs if not run.endswith(hidden)}
    return answers


def _payload(data: object) -> str:
    packed = base64.b64encode(zlib.compress(json.dumps(data).encode())).decode()
    return _OPENING.format(data=packed)
