"""What scripted policies share."""

import copy
from typing import Self

from teamgym.envs.base.env import TeamEnv
from teamgym.policy import Action, Info, ToolSchema, call


class Scripted:
    """A policy that may read the task, reference and all, but acts only through tools.

    The class is its own `PolicyFactory`. An instance keeps no reference to the environment, so
    that it can be copied for a fork.

    Args:
        env: The environment, after its reset.
        agent: The seat to play.
    """

    def __init__(self, env: TeamEnv, agent: str) -> None:
        self.task, self.options, self.agent = env.task, env.options, agent

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Choose this turn's action, as `Policy.act` does."""
        raise NotImplementedError

    def fork(self) -> Self:
        """A deep copy that shares the task."""
        return copy.deepcopy(self, {id(self.task): self.task})


class Noop(Scripted):
    """Finishes at once."""

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Call `finish`."""
        return call("finish")
