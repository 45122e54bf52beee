"""The options of `icae_v0`."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from teamgym.envs.base import Options
from teamgym.tasks.icae.knowledge import Level
from teamgym.tasks.icae.protocol import CASE_SECONDS


class IcaeOptions(Options):
    level: Level = "normal"
    questions: NonNegativeInt = 16
    """For the whole team."""
    rounds: PositiveInt = 1
    team_size: Annotated[int, Field(ge=1, le=16)] = 1
    user: Literal["embedding", "lexical", "llm"] = "embedding"
    judge: Literal["proxy", "llm"] = "proxy"
    case_timeout: PositiveFloat = CASE_SECONDS
