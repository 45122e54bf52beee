"""The turn-by-turn (AEC) form of an environment."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from pettingzoo.utils.agent_selector import AgentSelector
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from teamgym.envs.base.env import Outcome, Start, TeamEnv
from teamgym.envs.base.snapshot import Snapshot


class Observation(str):
    """PettingZoo's API test compares an observation's `dtype` with its space's."""

    dtype = np.dtype(str)


class AECTeamEnv(parallel_to_aec_wrapper[str, str, Any]):
    """Agents choose in turn, and the step runs once all have. None stands for no action.

    A snapshot is of the last step: it leaves out what has been chosen since.
    """

    env: TeamEnv

    def observe(self, agent: str) -> Observation:
        return Observation(self._observations[agent])

    def end(self) -> Outcome:
        outcome = self.env.end()
        self._observations, rewards, self.terminations, self.truncations, self.infos = outcome
        self.rewards = dict(rewards)
        self._cumulative_rewards = dict(rewards)
        return outcome

    def restore(self, saved: Snapshot) -> Start:
        observations, infos = self.env.restore(saved)
        self._observations, self.infos = dict(observations), dict(infos)
        self.agents = list(self.env.agents)
        self._actions = dict.fromkeys(self.agents)
        self._agent_selector = AgentSelector(list(infos))
        self.agent_selection = self._agent_selector.reset()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        return observations, infos

    def fork(self) -> Self:
        clone = type(self)(self.env.fork())
        own = {name: value for name, value in vars(self).items() if name != "env"}
        vars(clone).update(copy.deepcopy(own))
        return clone

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.env.max_cycles = value

    def __getattr__(self, name: str) -> Any:
        if name in ("tools", "metrics", "charge", "snapshot", "export", "task", "options"):
            return getattr(self.env, name)
        raise AttributeError(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.env.close()


def aec(parallel: type[TeamEnv]) -> Callable[..., AECTeamEnv]:
    """The `env` function of an environment's module."""

    def env(*task: Any, **options: Any) -> AECTeamEnv:
        return AECTeamEnv(parallel(*task, **options))

    return env
