"""The smallest team task: dev_0 must pass a drawn code to dev_1, who must hand it in.

Each seat has one turn, and sees a second number that is of no use. A reply with no call is taken as
the seat's message or answer, so a turn is four tokens, and a small model trains on one core.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teamgym import Action, cache, call
from teamgym.envs.base import Episode, Options, Scripted, State, TeamEnv, tool
from teamgym.envs.base.outcome import Outcome
from teamgym.folders import File
from teamgym.policy import Info, ToolSchema
from teamgym.repo import Origin
from teamgym.schema import Model, read_document
from teamgym.tasks.catalogue import Catalogue

ORIGIN = Origin({"README": File(b"This task needs no files.\n")})


class Manifest(Model):
    digits: int


class RelayTask:
    split = "train"

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.manifest = read_document(folder / "task.toml", Manifest)
        self.hash = cache.digest(self.manifest.model_dump())

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "split": self.split}

    def describe(self) -> dict[str, Any]:
        return self.manifest.model_dump()


@dataclass
class RelayState(State):
    sent: list[str] = field(default_factory=list)
    answer: str | None = None


class RelayEpisode(Episode[RelayTask, Options, RelayState]):
    state_type = RelayState

    def team(self) -> list[str]:
        return ["dev_0", "dev_1"]

    def origins(self) -> Mapping[str, Origin]:
        return {"": ORIGIN}

    def numbers(self) -> dict[str, str]:
        """The code, and each seat's desk. All differ."""
        least = 10 ** (self.task.manifest.digits - 1)
        drawn = self.random("numbers").sample(range(least, 10 * least), 3)
        return dict(zip(["code", *self.team()], map(str, drawn), strict=True))

    def brief(self, agent: str) -> str:
        numbers = self.numbers()
        if agent == "dev_0":
            return f"Your desk is {numbers[agent]}. The code is {numbers['code']}. Send the code."
        return f"Your desk is {numbers[agent]}. Answer with the code."

    def tool_names(self, agent: str) -> list[str]:
        return ["message" if agent == "dev_0" else "answer", "finish"]

    def begin(self) -> None:
        self.pause("dev_1")

    def after_turn(self, agent: str) -> None:
        if agent == "dev_0":
            self.state.sent = [each.event.text for each in self.state.mail if each.to == "dev_1"]
            self.resume("dev_1")
        self.dismiss(agent)

    def hand_in(self, agent: str, summary: str) -> str:
        return ""

    @tool()
    def answer(self, agent: str, code: str) -> str:
        """Hand in the code. The first answer counts."""
        if self.state.answer is None:
            self.state.answer = code
        return "Noted."

    def potentials(self) -> dict[str, float]:
        return {"score": float(self.state.answer == self.numbers()["code"])}

    def metrics(self) -> dict[str, Any]:
        """Besides the score, whether each seat did its own part."""
        sent, answer = self.state.sent, self.state.answer
        parts = {"sent_code": self.numbers()["code"] in sent, "used_message": answer in sent}
        return self.potentials() | {name: float(done) for name, done in parts.items()}


class Oracle(Scripted):
    """Passes on the last number that it sees."""

    def pick(self, numbers: list[str]) -> str:
        return numbers[-1]

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        return {"content": self.pick(re.findall(r"\b\d+\b", observation)), "tool_calls": []}


class Guesser(Oracle):
    """Passes on either number. It shows the form of a reply, and scores a quarter."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.place = env.episode.random("guess", agent).randrange(2)

    def pick(self, numbers: list[str]) -> str:
        return numbers[-self.place]


class RelayEnv(TeamEnv):
    metadata = {"name": "relay_v0", "render_modes": ["ansi"]}  # noqa: RUF012
    episode_type = RelayEpisode
    catalogue = Catalogue(Path(__file__).with_name("relay_tasks"), "task.toml", RelayTask)
    default_task = "code"
    policies = {"oracle": Oracle, "guesser": Guesser}  # noqa: RUF012

    def step(self, actions: Mapping[str, Action | None]) -> Outcome:
        return super().step({agent: as_call(agent, action) for agent, action in actions.items()})


def as_call(agent: str, action: Action | None) -> Action | None:
    """A reply that is only words, as a call of the seat's tool."""
    if not isinstance(action, dict) or action.get("tool_calls") or not action.get("content"):
        return action
    if agent == "dev_0":
        return call("message", to="all", text=action["content"])
    return call("answer", code=action["content"])
