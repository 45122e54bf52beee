"""What scripted policies share."""

import copy
from typing import Self

from teamgym.envs.base.env import TeamEnv
from teamgym.policy import Action, Info, ToolSchema, call


class Scripted:
    """A policy that may read the task, reference and all, but acts only through tools.

    It keeps no hold on the environment. The class is its own `PolicyFactory`.
    """

    def __init__(self, env: TeamEnv, agent: str) -> None:
        self.task, self.options, self.agent = env.task, env.options, agent

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        raise NotImplementedError

    def fork(self) -> Self:
        return copy.deepcopy(self, {id(self.task): self.task})


class Noop(Scripted):
    """Finishes at once."""

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        return call("finish")
