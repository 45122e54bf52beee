"""The options of `asuka_v0`."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from teamgym.envs.base.rounds import RoundCount, RoundsOptions
from teamgym.model import ChatModel
from teamgym.sandbox import Backend
from teamgym.tasks.asuka.evaluation import BrowserSetup


class AsukaOptions(RoundsOptions):
    """The arguments of the environment. docs/asuka.md describes each."""

    roles = ("tester", "user")

    rounds: RoundCount = 3
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The share of a prerequisite's outcomes that must pass before it stops blocking."""
    tester: Literal["script", "llm"] = "script"
    tester_model: ChatModel | None = None
    user: Literal["script", "llm"] = "script"
    user_model: ChatModel | None = None
    tester_replies: PositiveInt = 30
    """The most replies that a model may spend on testing one criterion."""
    chromium: str | None = None

    def browser_setup(self, backend: Backend) -> BrowserSetup:
        """How apps are built and opened on `backend`."""
        return BrowserSetup(backend, self.chromium, self.grader_limits)

    rig = browser_setup  # Its name in release 0.1.
