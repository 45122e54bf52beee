"""The options that every environment takes."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from teamgym.errors import TaskError
from teamgym.sandbox import Limits, backends
from teamgym.schema import Model

MACHINE_OPTIONS = ("sandbox", "image", "cache_verdicts", "render_mode")
"""These don't change an episode's course, so snapshots and reports disregard them."""


class Options(Model):
    sandbox: str = "auto"
    image: str | None = None
    limits: Limits = Limits()
    grader_limits: Limits = Limits()
    """Apart from agents' limits, so that lowering those can't fail a correct solution."""
    command_timeout: PositiveFloat = 120.0
    max_turns: PositiveInt = 100
    max_cycles: PositiveInt | None = None
    """A backstop on steps. By default it is 20 times `max_turns`."""
    message_delay: NonNegativeInt = 0
    message_budget: NonNegativeInt | None = None
    reward: dict[str, float] = Field(default_factory=lambda: {"score": 1.0})
    cache_verdicts: bool = True
    render_mode: Literal["ansi"] | None = None

    @model_validator(mode="after")
    def _check_sandbox(self) -> Self:
        try:
            backends.check_choice(self.sandbox, self.image)
        except TaskError as error:
            raise ValueError(error) from None
        return self
