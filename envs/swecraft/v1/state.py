"""What a `swecraft_v1` episode remembers of releases that are still being measured."""

from dataclasses import dataclass, field

from teamgym.envs.swecraft.state import SWECraftState


@dataclass
class UnpaidRelease:
    """A change that the hidden dependents will take once the payment delay has passed."""

    step: int
    repo: str
    commit: str
    agent: str
    authors: list[str]


@dataclass
class UnreportedRelease:
    """A release whose agent has not yet been told how the package's own tests went."""

    step: int
    repo: str
    agent: str
    commits: dict[str, str]
    """Every package's latest release at the time."""


@dataclass
class SWECraftV1State(SWECraftState):
    """Adds the two queues, oldest first."""

    unpaid: list[UnpaidRelease] = field(default_factory=list)
    unreported: list[UnreportedRelease] = field(default_factory=list)
