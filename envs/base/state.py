"""All that an episode is, apart from its files.

A benchmark subclasses `State` with more plain data, and so gets forks, snapshots and replay.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["active", "waiting", "finished"]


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
    """An event on its way."""

    to: str
    due: int
    event: Event


@dataclass
class SeatState:
    status: Status = "active"
    asleep: bool = False
    """It waits by its own choice, so any event wakes it. Otherwise only the rules do."""
    turns: int = 0
    messages: int = 0
    tokens: int = 0
    bases: dict[str, str] = field(default_factory=dict)
    """For each repository, the commit that its files were last published as or synced to."""
    brief_due: bool = True
    results: list[Result] = field(default_factory=list)
    inbox: list[Event] = field(default_factory=list)


@dataclass
class View:
    """What an agent was last shown."""

    brief: bool
    results: list[Result]
    events: list[Event]
    reward_parts: dict[str, float]


@dataclass
class State:
    seed: int = 0
    step: int = 0
    seats: dict[str, SeatState] = field(default_factory=dict)
    heads: dict[str, str] = field(default_factory=dict)
    """For each repository, the integrated commit."""
    mail: list[PendingEvent] = field(default_factory=list)
    potentials: dict[str, float] = field(default_factory=dict)
    views: dict[str, View] = field(default_factory=dict)
    end_reason: str | None = None
