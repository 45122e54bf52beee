"""What the step loop asks of a benchmark, and what it can do to seats in return."""

import abc
import random
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import ClassVar, Generic, TypeVar

from teamgym.envs.base.options import Options
from teamgym.envs.base.runtime import Runtime
from teamgym.envs.base.state import Event, PendingEvent, State
from teamgym.policy import Metrics
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.tasks.catalogue import Task

T = TypeVar("T", bound=Task)
O = TypeVar("O", bound=Options)  # noqa: E741
S = TypeVar("S", bound=State)


class Rules(abc.ABC, Generic[T, O, S]):
    """One episode. Keep all that changes in `state`: a fork gets a new instance and a copy of it.

    Making an instance must be cheap. `team`, `tool_names` and `owns` are asked before `state` and
    `runtime` are set. `origins` and `spec` are asked next, and may read `state.seed`.

    Args:
        task: What the team works on.
        options: The environment's options.
    """

    state_type: ClassVar[type[State]] = State
    potential_names: ClassVar[tuple[str, ...]] = ("score",)
    shows_turns_left: ClassVar[bool] = False
    """Whether each observation of an active agent ends by saying what `turns_left` gives."""
    state: S
    runtime: Runtime

    def __init__(self, task: T, options: O) -> None:
        self.task, self.options = task, options

    @property
    def stage(self) -> Runtime:
        """Another name for `runtime`, which environments written for teamgym 0.1 use."""
        return self.runtime

    # What a benchmark defines.

    @abc.abstractmethod
    def team(self) -> list[str]:
        """The agents' ids."""

    @abc.abstractmethod
    def origins(self) -> Mapping[str, Origin]:
        """The repositories by folder. A lone one is named "" and fills the workspace."""

    @abc.abstractmethod
    def brief(self, agent: str) -> str:
        """An agent's first observation."""

    @abc.abstractmethod
    def tool_names(self, agent: str) -> list[str]:
        """The tools that an agent may call."""

    @abc.abstractmethod
    def hand_in(self, agent: str, summary: str) -> str:
        """Take what an agent has not published, as it leaves. Returns what to tell it."""

    @abc.abstractmethod
    def potentials(self) -> dict[str, float]:
        """The values of `potential_names`, of which only the changes count.

        It is asked at every step, so remember the answer.
        """

    @abc.abstractmethod
    def metrics(self) -> Metrics:
        """JSON-ready figures, `score` among them. It must not affect the episode."""

    def spec(self, agent: str) -> Spec:
        """What an agent's sandbox holds besides its checkouts."""
        return Spec(limits=self.options.limits)

    def owns(self, agent: str) -> list[str]:
        """The files or repositories that belong to `agent`."""
        return []

    def turns_left(self, agent: str) -> int | None:
        """The turns that `agent` may still take, or None if it is not to be told."""
        return max(0, self.options.max_turns - self.state.seats[agent].turns)

    def begin(self) -> None:
        """Set up a new episode's state. Every seat starts active."""

    def after_turn(self, agent: str) -> None:
        """An agent has spent a turn in this step."""
        if self.state.seats[agent].turns >= self.options.max_turns:
            self.retire(agent, "You are out of turns.")

    def after_step(self) -> None:
        """Apply rules that depend on the whole step, such as who goes next."""

    def conclude(self) -> None:
        """Everyone has handed in: do what is left before the last reward."""

    def scored_heads(self) -> Mapping[str, str]:
        """The commits that the potentials are of."""
        return self.state.heads

    def leave_out(self, agents: Collection[str]) -> None:
        """On a copy that `view.grade` has made, take away what only these agents could tell."""

    def rescore(self) -> None:
        """Bring `potentials` up to date, on a copy in which `view.grade` has replaced the heads."""

    def render(self) -> str:
        """The team and its progress, as text."""
        seats = self.state.seats
        lines = [f"{self.task.name}, step {self.state.step}"]
        lines += [f"  {name:<10} {s.status:<9} {s.turns:>3} turns" for name, s in seats.items()]
        return "\n".join(lines)

    # What a benchmark uses.

    def random(self, *purpose: object) -> random.Random:
        """A stream that depends on the seed and `purpose` alone, so it has no state to copy."""
        return random.Random(repr((self.state.seed, *purpose)))

    def order(self) -> list[str]:
        """The order in which this step's effects on shared state apply."""
        agents = list(self.state.seats)
        self.random("order", self.state.step).shuffle(agents)
        return agents

    def others(self, agent: str) -> list[str]:
        """The teammates of `agent`."""
        return [other for other in self.state.seats if other != agent]

    def tell(self, agents: str | Iterable[str], event: Event, delay: int = 0) -> None:
        """Put an event in the next observation, or `delay` steps later (seconds, if timed)."""
        if isinstance(agents, str):
            agents = [agents]
        for agent in agents:
            if delay and self.state.is_timed:
                due_time = round(self.state.time + delay, 6)
                self.state.mail.append(PendingEvent(agent, sys.maxsize, event, due_time))
            else:
                self.state.mail.append(PendingEvent(agent, self.state.step + delay, event))

    def time_of(self, step: int) -> float:
        """When a step was played, in seconds. Under the clock `steps` it is the step's number."""
        if self.state.is_timed and step > 0:
            return self.state.step_times[step - 1]
        return step

    def pause(self, agent: str, *, asleep: bool = False) -> None:
        """Make a seat wait: for any event if `asleep`, and otherwise for `resume`."""
        self.runtime.sandboxes.wait_for(agent)
        seat = self.state.seats[agent]
        if seat.status != "finished":
            seat.status, seat.asleep = "waiting", asleep

    def resume(self, agent: str) -> None:
        """Make a waiting seat active again."""
        seat = self.state.seats[agent]
        if seat.status != "finished":
            seat.status, seat.asleep = "active", False

    def dismiss(self, agent: str) -> None:
        """End a seat's part, taking no work from it."""
        self.runtime.sandboxes.wait_for(agent)
        seat = self.state.seats[agent]
        seat.status, seat.asleep = "finished", False

    def retire(self, agent: str, why: str) -> None:
        """End a seat's part as if it had called `finish`, and tell it `why`."""
        if self.state.seats[agent].status != "finished":
            outcome = self.hand_in(agent, "")
            self.dismiss(agent)
            self.tell(agent, Event("retired", f"{why} {outcome}".strip()))
