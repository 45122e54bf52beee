"""All that a SWECraft episode remembers."""

from dataclasses import dataclass, field
from typing import Literal

from teamgym.envs.base import State
from teamgym.tasks.swecraft.scoring import DependentScore


@dataclass
class Post:
    """One entry in an issue or a pull request."""

    author: str
    step: int
    verb: str
    """Such as `opened`, `commented on` or `approved`."""
    text: str


@dataclass
class ForgeThread:
    """An issue, or a pull request if it has a commit."""

    number: int
    repo: str
    author: str
    title: str
    posts: list[Post] = field(default_factory=list)
    commit: str | None = None
    status: Literal["open", "closed", "merged"] = "open"
    mentioned: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """`issue` or `pull request`."""
        return "pull request" if self.commit else "issue"


@dataclass
class ReleaseRecord:
    """A commit that an agent released."""

    step: int
    repo: str
    agent: str
    commit: str


@dataclass
class Measurement:
    """A change to the code that the hidden dependents run, and its effect on the score."""

    step: int
    repo: str
    agent: str
    authors: list[str]
    affected: list[str]
    gain: float
    """The change in the potential."""
    speedup: float
    speedup_carry: float
    turns: int
    tokens: int


@dataclass
class Transfer:
    """Budget that one agent gave to another."""

    step: int
    giver: str
    receiver: str
    amount: int


@dataclass
class AgentRecord:
    """What is remembered of one agent, beyond its seat."""

    notebook: str = ""
    last_nudge: int = 0
    refused_finishes: int = 0
    cross_repository_actions: int = 0
    budget_left_at_finish: int | None = None
    """Set only if it chose to finish."""


@dataclass
class SWECraftState(State):
    """The forge, the releases and the scores so far."""

    members: dict[str, AgentRecord] = field(default_factory=dict)
    threads: list[ForgeThread] = field(default_factory=list)
    releases: list[ReleaseRecord] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    measured: dict[str, str] = field(default_factory=dict)
    """For each repository, the commit that the dependents have."""
    authors: dict[str, list[str]] = field(default_factory=dict)
    """For each repository, who wrote what has been merged since then."""
    standings: dict[str, DependentScore] = field(default_factory=dict)
    measurements: list[Measurement] = field(default_factory=list)
