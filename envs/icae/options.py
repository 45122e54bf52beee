"""The options of `icae_v0`."""

from typing import Literal

from pydantic import NonNegativeInt

from teamgym.envs.base.options import Seconds
from teamgym.envs.base.rounds import RoundsOptions
from teamgym.model import ChatModel
from teamgym.tasks.icae.knowledge import Level
from teamgym.tasks.icae.protocol import CASE_SECONDS


class IcaeOptions(RoundsOptions):
    """See the table of options in docs/icae.md."""

    roles = ("user", "judge")

    level: Level = "normal"
    questions: NonNegativeInt = 16
    """For the whole team."""
    user: Literal["embedding", "lexical", "llm"] = "embedding"
    user_model: ChatModel | None = None
    judge: Literal["proxy", "llm"] = "proxy"
    judge_model: ChatModel | None = None
    case_timeout: Seconds = CASE_SECONDS

    @property
    def method(self) -> Literal["embedding", "lexical"]:
        """How a deterministic user compares texts."""
        return "lexical" if self.user == "lexical" else "embedding"
