"""The options of `icae_v0`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from teamgym.envs.base import Options
from teamgym.model import ChatModel
from teamgym.tasks.icae.knowledge import Level
from teamgym.tasks.icae.protocol import CASE_SECONDS


class IcaeOptions(Options):
    level: Level = "normal"
    questions: NonNegativeInt = 16
    """For the whole team."""
    rounds: PositiveInt = 1
    team_size: Annotated[int, Field(ge=1, le=16)] = 1
    user: Literal["embedding", "lexical", "llm"] = "embedding"
    user_model: ChatModel | None = None
    judge: Literal["proxy", "llm"] = "proxy"
    judge_model: ChatModel | None = None
    case_timeout: PositiveFloat = CASE_SECONDS

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        roles = {"user": (self.user, self.user_model), "judge": (self.judge, self.judge_model)}
        for role, (kind, model) in roles.items():
            if (kind == "llm") != (model is not None):
                raise ValueError(f'Give {role}="llm" and {role}_model together, or neither.')
        return self
