"""Scripted policies. They read the task, so they mark out the scale and are no baselines."""

import json
from collections.abc import Sequence
from typing import Any

from teamgym.envs.base import PolicyFactory, Scripted, TeamEnv
from teamgym.folders import File, Files
from teamgym.policy import Action, Info, ToolCall, ToolSchema, call
from teamgym.tasks.icae.checks import commonest_response
from teamgym.tasks.icae.knowledge import UserRecord
from teamgym.tasks.icae.languages import ENTRY
from teamgym.tasks.icae.task import IcaeTask

_LOOKUP = """\
import json
import sys

known, otherwise = json.load(open("answers.json"))
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(next((answer for asked, answer in known if asked == request), otherwise)))
"""


class ScriptedBuilder(Scripted):
    """Asks its questions one a turn, then writes its share of a project's files and finishes."""

    task: Any

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        team = env.episode.team()
        self._share = slice(team.index(agent), None, len(team))
        self._heard = env.episode.brief(agent)
        self._questions = self.questions()[: env.episode.options.questions][self._share]
        self._turns_left = env.options.max_turns
        self._most_calls = env.options.limits.calls
        self._writes: list[ToolCall] | None = None

    def questions(self) -> list[str]:
        """What the team asks, in order. The builders deal these out among themselves."""
        return []

    def project(self) -> Files:
        """The files that the team writes."""
        raise NotImplementedError

    def constraints(self) -> Sequence[UserRecord]:
        """The constraints that the user holds."""
        return [record for record in self.task.records if record.kind == "constraint"]

    def unknown(self) -> list[str]:
        """The ids of the constraints that this builder has not been told."""
        return [each.id for each in self.constraints() if each.answer not in self._heard]

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Ask the next question, or else write the files and finish."""
        self._heard += observation
        self._turns_left -= 1
        if self._questions and self._turns_left:
            return call("ask", question=self._questions.pop(0))
        if self._writes is None:
            files = sorted(self.project().items())[self._share]
            self._writes = [call("write_file", path=p, content=f.data.decode()) for p, f in files]
            self._writes.append(call("finish"))
        calls, self._writes = self._writes[: self._most_calls], self._writes[self._most_calls :]
        return calls


class NeverAsks(ScriptedBuilder):
    """The reference, ignoring every constraint that the brief leaves out."""

    task: IcaeTask

    def project(self) -> Files:
        """The reference, with the mutant of each constraint that it hasn't heard."""
        return self.task.reference(ignoring=self.unknown())


class Asks(NeverAsks):
    """Asks about each hidden constraint while the budget lasts, and keeps those that it hears."""

    def questions(self) -> list[str]:
        """The first trigger of each constraint that the brief leaves out."""
        hidden = self.unknown()
        return [c.triggers[0] for c in self.constraints() if c.id in hidden]


class IcaeOracle(Asks):
    """Asks as `Asks` does, and writes the whole reference whatever it hears."""

    def project(self) -> Files:
        """The reference itself."""
        return self.task.reference()


class Constant(ScriptedBuilder):
    """Always gives the response that passes the most hidden cases."""

    def known(self) -> list[object]:
        """The `(request, response)` pairs that the project looks up first."""
        return []

    def project(self) -> Files:
        """A table of `known`, with the constant for all else."""
        answers = json.dumps([self.known(), commonest_response(self.task)])
        texts = {ENTRY: "exec python3 main.py\n", "main.py": _LOOKUP, "answers.json": answers}
        return {path: File(text.encode()) for path, text in texts.items()}


class ReplaysPublic(Constant):
    """Looks up the public cases, and gives that constant for the rest."""

    def known(self) -> list[object]:
        """The public cases."""
        return [(case.request, case.expected) for case in self.task.cases if not case.scored]


POLICIES: dict[str, PolicyFactory] = {
    "oracle": IcaeOracle,
    "asks": Asks,
    "never_asks": NeverAsks,
    "constant": Constant,
    "replays_public": ReplaysPublic,
}
