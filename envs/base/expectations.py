"""What validation expects of the episodes that scripted policies play."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from teamgym.policy import Metrics


@dataclass(frozen=True)
class Expectation:
    """Play `policy` in every seat with seed 0, and `claim` must hold of the final metrics."""

    policy: str
    claim: str
    """It follows the policy's name, as in "scores 1"."""
    holds: Callable[[Metrics], bool]
    detail: Callable[[Metrics], str] = lambda metrics: f"scored {metrics['score']:.4g}"
    """What validation prints beside the claim."""
    applies: Callable[[Any], bool] = lambda task: True
    """Whether the claim is made of a task."""
    options: Mapping[str, object] = field(default_factory=dict)
    """Options of the environment for this episode."""


def scores(policy: str, low: float, high: float | None = None) -> Expectation:
    """The policy scores `low`, or from `low` to `high`."""
    claim = f"scores {low:g}" if high is None else f"scores from {low:g} to {high:g}"
    most = low if high is None else high
    return Expectation(policy, claim, lambda metrics: low <= metrics["score"] <= most)
