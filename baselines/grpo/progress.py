"""What a run reports as it goes."""

from dataclasses import dataclass, field
from typing import Any

from teamgym.baselines.grpo.dial import Level


@dataclass(frozen=True)
class PlayedGroup:
    """The outcome of the episodes that shared a task and a seed."""

    task: str
    seed: int
    returns: list[list[float]]
    """A list for each seat that the model played."""
    scores: list[float]
    """Of the episodes without a fault."""
    calls: list[dict[str, Any]]
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Update:
    """What one GRPO update was trained on, and the size of its gradient."""

    step: int
    rewards: list[list[float]]
    """The returns that were compared: a list for each group and each seat that the model played."""
    calls: list[dict[str, Any]]
    """The model's tool calls that reached an environment. They are not stored."""
    grad_norm: float
    episodes: list[str] = field(default_factory=list)
    """Each group's task and seed, as in `tinydb-seed3`."""
    played: int = 0
    """The episodes that ended without a fault."""
    solved: int = 0
    """Those of them with a score of at least 1."""
    faults: list[str] = field(default_factory=list)
    """Why each of the others was dropped."""
    level: Level = field(default_factory=dict)
    """Where the dial stood."""
    kl: float | None = None
    """The mean KL divergence for each token, if the loss has that term."""


@dataclass(frozen=True)
class Evaluation:
    """How the model did on the held-out seeds, after `step` updates."""

    step: int
    returns: list[float]
    """For each episode without a fault, the mean over its seats."""
    metrics: dict[str, float]
    """The mean of each metric that is a number."""
