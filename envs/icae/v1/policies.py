"""Scripted policies. They read the task, so they mark out the scale and are no baselines."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import cast

from teamgym.envs.base import PolicyFactory, TeamEnv, scores
from teamgym.envs.icae.policies import ScriptedBuilder
from teamgym.envs.icae.v1.episode import DrawnEpisode
from teamgym.folders import File, Files
from teamgym.schema import read_text
from teamgym.tasks.icae.cases import Response, Scenario
from teamgym.tasks.icae.checks import MAX_CONSTANT
from teamgym.tasks.icae.knowledge import UserRecord
from teamgym.tasks.icae.languages import ENTRY, LANGUAGES, LanguageName
from teamgym.tasks.icae.v1.task import DrawnTask
from teamgym.tasks.icae.v1.wishes import Wishes

_OTHERWISE = "*"


class NeverAsks(ScriptedBuilder):
    """The reference, with the package's own choice for each constraint that it hasn't been told.

    The reference is in Python or JavaScript. Where another language is required, this writes a
    program in that language that looks the reference's responses up in a table.
    """

    task: DrawnTask

    def __init__(self, env: TeamEnv, agent: str) -> None:
        episode = cast(DrawnEpisode, env.episode)
        self.wishes, self.language = episode.requirements, episode.options.language
        super().__init__(env, agent)

    def constraints(self) -> Sequence[UserRecord]:
        """The constraints, as this user words them."""
        return [record for record in self.wishes.records if record.kind == "constraint"]

    def believed(self) -> Wishes:
        """What this builder takes the user to want."""
        guessed = [
            name for id_ in self.unknown() for name in self.task.manifest.constraints[id_].draw
        ]
        return self.wishes.redrawn(dict.fromkeys(guessed, 0))

    def project(self) -> Files:
        """The reference for what it believes, or a table of that one's responses."""
        if self.language in ("any", self.task.manifest.language):
            return self.believed().reference()
        return lookup_project(self.language, self.believed().scenarios)


class Asks(NeverAsks):
    """Asks about each hidden constraint while the budget lasts, and keeps those that it hears."""

    def questions(self) -> list[str]:
        """The first trigger of each constraint that the brief leaves out."""
        hidden = self.unknown()
        return [each.triggers[0] for each in self.constraints() if each.id in hidden]


class DrawnOracle(Asks):
    """Asks as `Asks` does, and builds all that the user wants whatever it hears."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self._last_wishes = cast(DrawnEpisode, env.episode).last_wishes()

    def believed(self) -> Wishes:
        """What the user really wants, after every change of mind."""
        return self._last_wishes


class Constant(NeverAsks):
    """Always gives the response that is the commonest among the hidden cases."""

    def known(self) -> list[Scenario]:
        """The cases whose responses the project looks up first."""
        return []

    def project(self) -> Files:
        """A table of `known`, with the constant for all else."""
        hidden = [case for case in self.wishes.scenarios if case.scored]
        counts = Counter(json.dumps(each) for case in hidden for each in case.expected if each)
        return lookup_project(self.language, self.known(), json.loads(counts.most_common(1)[0][0]))


class ReplaysPublic(Constant):
    """Looks up the public cases, and gives that constant for the rest."""

    def known(self) -> list[Scenario]:
        """The public cases."""
        return [case for case in self.wishes.scenarios if not case.scored]


def lookup_project(
    language: LanguageName, cases: Iterable[Scenario], otherwise: Response | None = None
) -> Files:
    """A project in `language` that replays `cases`, and gives `otherwise` for anything else.

    Each row of its table is a state, a request, the next state and the response. A state stands
    for the requests since the last reset. A request is looked up in the current state, then in
    state 0, and then as `*`.
    """
    table = {(0, _OTHERWISE): (0, json.dumps(otherwise or {"error": "unknown"}))}
    for case in cases:
        state = 0
        for request, response in zip(case.requests, case.expected, strict=True):
            after = len(table) if len(case.requests) > 1 else 0
            row = (after, json.dumps(response or {"result": None}))
            state, _ = table.setdefault((state, json.dumps(request)), row)
    rows = ("\t".join(map(str, (*key, *value))) + "\n" for key, value in table.items())
    entry = LANGUAGES["python" if language == "any" else language].entry
    texts = {
        entry: read_text(Path(__file__).with_name("lookup") / f"{entry}.txt"),
        "table.tsv": "".join(rows),
    }
    if language == "any":
        texts[ENTRY] = f"exec {LANGUAGES['python'].run}\n"
    if language == "go":
        texts["go.mod"] = "module project\n\ngo 1.18\n"
    return {path: File(text.encode()) for path, text in texts.items()}


POLICIES: dict[str, PolicyFactory] = {
    "oracle": DrawnOracle,
    "asks": Asks,
    "never_asks": NeverAsks,
    "constant": Constant,
    "replays_public": ReplaysPublic,
}
EXPECTATIONS = (scores("replays_public", 0, MAX_CONSTANT),)
