"""The options of `asuka_v0`."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from teamgym.envs.base import Options
from teamgym.model import ChatModel


class AsukaOptions(Options):
    rounds: Annotated[int, Field(ge=1, le=20)] = 3
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The share of a prerequisite's outcomes that must pass before it stops blocking."""
    team_size: Annotated[int, Field(ge=1, le=16)] = 1
    tester: Literal["script", "llm"] = "script"
    user: Literal["script", "llm"] = "script"
    tester_replies: PositiveInt = 30
    """The most replies that a model may spend on testing one criterion."""
    model: ChatModel | None = None
    """Plays whichever of the tester and the user is `llm`."""
    chromium: str | None = None

    @model_validator(mode="after")
    def _check_model(self) -> Self:
        if "llm" in (self.tester, self.user) and self.model is None:
            raise ValueError('A tester or user of "llm" needs `model`, such as model="gpt-5".')
        return self
