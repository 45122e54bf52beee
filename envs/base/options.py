"""The options that every environment takes."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from teamgym.errors import TaskError
from teamgym.sandbox import Limits, backends
from teamgym.schema import Model

MACHINE_OPTIONS = ("sandbox", "image", "cache_verdicts", "render_mode")
"""These don't change an episode's course, so snapshots and reports disregard them."""


StoredOptions: TypeAlias = dict[str, Any]
"""Options by name, as JSON holds them."""

Seconds = Annotated[float, Field(gt=0, le=1_000_000)]
"""A time limit. The system calls that wait can't take much more than this bound."""


class Options(Model):
    """What every environment takes. The manual's page on episodes describes each."""

    per_episode: ClassVar[tuple[str, ...]] = ()
    """The options that `reset(options=...)` may change."""

    sandbox: str = "auto"
    image: str | None = None
    limits: Limits = Limits()
    grader_limits: Limits = Limits()
    """Apart from agents' limits, so that lowering those can't fail a correct solution."""
    command_timeout: Seconds = 120.0
    turn_timeout: Seconds | None = None
    """A turn starts no more commands once they have taken this long. See `seconds_per_turn`."""
    max_turns: PositiveInt = 100
    max_cycles: PositiveInt | None = None
    """A backstop on steps. By default it is 20 times `max_turns`."""
    message_delay: NonNegativeInt = 0
    message_budget: NonNegativeInt | None = None
    reward: dict[str, float] = Field(default_factory=lambda: {"score": 1.0})
    cache_verdicts: bool = True
    render_mode: Literal["ansi"] | None = None

    @property
    def seconds_per_turn(self) -> float:
        """`turn_timeout`, which by default is ten minutes, or `command_timeout` if that is more."""
        return self.turn_timeout or max(600.0, self.command_timeout)

    @model_validator(mode="after")
    def _check_sandbox(self) -> Self:
        try:
            backends.check_choice(self.sandbox, self.image)
        except TaskError as error:
            raise ValueError(error) from None
        return self
