"""Builders who `submit` their work to a simulated user, round after round."""

import abc
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Self, TypeVar

from pydantic import Field, model_validator

from teamgym.envs.base.episode import Episode
from teamgym.envs.base.options import Options
from teamgym.envs.base.rules import T
from teamgym.envs.base.state import Event, State
from teamgym.envs.base.tools import tool
from teamgym.errors import AgentError
from teamgym.model import ChatModel

RoundCount = Annotated[int, Field(ge=1, le=20)]


class RoundsOptions(Options):
    """The options of a benchmark that has a simulated user."""

    roles: ClassVar[tuple[str, ...]] = ()
    """The parts that a model can play. Each has an option of its name, and one of `NAME_model`."""

    rounds: RoundCount = 1
    team_size: Annotated[int, Field(ge=1, le=16)] = 1
    model: ChatModel | None = None
    """Plays every role that is set to `llm` and has no model of its own."""

    def model_for(self, role: str) -> ChatModel | None:
        """The model that plays a role, or None if the role is deterministic."""
        own: ChatModel | None = getattr(self, f"{role}_model")
        return (own or self.model) if getattr(self, role) == "llm" else None

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        for role in self.roles:
            if getattr(self, role) == "llm" and self.model_for(role) is None:
                raise ValueError(f'{role}="llm" needs `model` or `{role}_model`.')
            if getattr(self, role) != "llm" and getattr(self, f"{role}_model"):
                raise ValueError(f'`{role}_model` needs {role}="llm".')
        return self


@dataclass
class RoundsState(State):
    """The state of a benchmark that is played in rounds."""

    submitted: list[str] = field(default_factory=list)
    """The builders who wait for this round to close."""


O = TypeVar("O", bound=RoundsOptions)  # noqa: E741
S = TypeVar("S", bound=RoundsState)


class RoundsEpisode(Episode[T, O, S]):
    """A round closes once every builder has submitted or finished."""

    @abc.abstractmethod
    def close_round(self) -> bool:
        """Have the user try the integrated tree and respond. Returns whether that was the last."""

    def team(self) -> list[str]:
        """As many builders as the option `team_size` asks for."""
        return [f"dev_{number}" for number in range(self.options.team_size)]

    def begin(self) -> None:
        """Check each role's model, so that a missing key stops the episode before it starts."""
        for model in filter(None, map(self.options.model_for, self.options.roles)):
            model.check()

    @tool()
    def submit(self, agent: str) -> str:
        """Publish your work, and have the user try it once every builder has submitted. While
        rounds remain you hear what is wrong and go on. Otherwise the episode ends."""
        published = self.publish(agent, "")
        if not published.ok:
            raise AgentError(f"Not submitted. {published.text}")
        self.state.submitted.append(agent)
        self.pause(agent)
        self.tell(self.others(agent), Event("submitted", f"{agent} has submitted.", agent))
        return f"{published.text} Submitted."

    def builders(self) -> list[str]:
        """The agents that have not finished."""
        return [name for name, seat in self.state.seats.items() if seat.status != "finished"]

    def after_step(self) -> None:
        """Close the round once every builder that is left has submitted."""
        if self.state.submitted and set(self.builders()) <= set(self.state.submitted):
            self.state.submitted = []
            over = self.close_round()
            for agent in self.builders():
                if over:
                    self.dismiss(agent)
                else:
                    self.resume(agent)
