"""The options of `asyncode_v1`."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field, PositiveInt

from teamgym.envs.asyncode.episode import ProtocolOptions
from teamgym.tasks.asyncode.v1 import CheckedTask
from teamgym.tasks.asyncode.v1.problem import Problem, problem

Delivery = Literal["early", "late", "replaced", "halves", "behaviour"]
"""How a request reaches the agent who holds it."""


class CheckedOptions(ProtocolOptions):
    """The options of `asyncode_v1`. The manual's page on asyncode describes each."""

    per_episode: ClassVar[tuple[str, ...]] = ("removed", "amendments")

    reward: dict[str, float] = Field(default_factory=lambda: {"score": 0.5, "progress": 0.5})
    removed: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The share of the function bodies that are taken out."""
    amendments: Annotated[int, Field(ge=0, le=16)] = 4
    requests: tuple[Delivery, ...] = Field(default=get_args(Delivery), min_length=1)
    """The ways in which amendments may be delivered."""
    problems: PositiveInt | None = None
    """Draw the problem from the seed modulo this, so that trees and their verdicts repeat."""

    def problem_of(self, task: CheckedTask, seed: int) -> Problem:
        """What an episode with these options and this seed makes of `task`."""
        number = seed % self.problems if self.problems else seed
        return problem(task, number, self.removed, self.amendments)
