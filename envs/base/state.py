"""All that an episode is, apart from its files.

A benchmark subclasses `State` with more plain data, and so gets forks, snapshots and replay.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from teamgym.policy import Status

Phase = Literal["idle", "thinking", "running"]
"""Where an agent is in its turn. Under the clock `steps` it is always idle between steps."""


@dataclass
class Result:
    """What one tool call returned."""

    text: str
    ok: bool = True
    id: str = ""
    images: list[str] = field(default_factory=list)
    """`data:` URLs."""
    exit_code: int | None = None
    timed_out: bool = False
    truncated: bool = False


@dataclass
class Event:
    """Something that happened which an agent is told of. `data` is for programs."""

    type: str
    text: str
    sender: str | None = None
    data: dict[str, Any] = field(default_factory=dict)


@dataclass
class PendingEvent:
    """An event that the agent `to` gets at the step `due`."""

    to: str
    due: int
    event: Event
    due_time: float | None = None
    """For a delay in seconds, when it ends. Until then `due` is beyond any step."""


@dataclass
class SeatState:
    """One agent's part of the state."""

    status: Status = "active"
    asleep: bool = False
    """It called `wait`, so any event wakes it. A seat that the rules paused waits for them."""
    turns: int = 0
    messages: int = 0
    tokens: int = 0
    bases: dict[str, str] = field(default_factory=dict)
    """For each repository, the commit that its files were last published as or synced to."""
    brief_due: bool = True
    """Its next observation opens with the brief."""
    results: list[Result] = field(default_factory=list)
    """Those of its last turn, until it has seen them while active."""
    inbox: list[Event] = field(default_factory=list)
    """The events that have arrived and that it has not yet seen."""
    phase: Phase = "idle"
    since: float = 0.0
    """The time at which its phase began."""
    last_tools: list[str] = field(default_factory=list)
    """The tools that it called at that time. The clock `tokens` charges for them."""
    calls_left: list[str] = field(default_factory=list)
    """While it is running, the rest of its turn, with each call as JSON."""


@dataclass
class View:
    """What an agent was last shown."""

    brief: bool
    results: list[Result]
    events: list[Event]
    reward_parts: dict[str, float]
    already_shown: bool = False
    """It is from an earlier step, and the agent is still busy with the turn that answers it."""


@dataclass
class State:
    """Everything in an episode that changes, except the files."""

    seed: int = 0
    step: int = 0
    seats: dict[str, SeatState] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)
    """For each repository, the integrated commit."""
    mail: list[PendingEvent] = field(default_factory=list)
    """The events that are on their way."""
    potentials: dict[str, float] = field(default_factory=dict)
    """Their values after the last step. A reward is the change in them."""
    views: dict[str, View] = field(default_factory=dict)
    end_reason: str | None = None
    clock: str = "steps"
    time: float = 0.0
    """In seconds. It stays at zero under the clock `steps`."""
    step_times: list[float] = field(default_factory=list)
    """The time of each step from the first, unless the clock is `steps`."""

    @property
    def is_timed(self) -> bool:
        """Whether agents act at their own pace, and not in lock step."""
        return self.clock != "steps"
