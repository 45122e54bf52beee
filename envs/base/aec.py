"""The turn-by-turn (AEC) form of an environment."""

import copy
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from pettingzoo.utils.agent_selector import AgentSelector
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from teamgym.envs.base.env import Outcome, Start, TeamEnv
from teamgym.envs.base.snapshot import Snapshot
from teamgym.policy import Action, Info


class Observation(str):
    """Text with a `dtype`, which PettingZoo's API test compares with that of the space."""

    dtype = np.dtype(str)


class AECTeamEnv(parallel_to_aec_wrapper[str, str, Action | None]):
    """Agents choose in turn, and the step runs once all have. None stands for no action.

    A snapshot is of the last step: it leaves out what has been chosen since.
    """

    env: TeamEnv
    infos: dict[str, Info]  # type: ignore[assignment]

    def observe(self, agent: str) -> Observation:
        """What `agent` saw after the last step."""
        return Observation(self._observations[agent])

    def end(self) -> Outcome:
        """As `TeamEnv.end`."""
        outcome = self.env.end()
        self._observations, rewards, self.terminations, self.truncations, self.infos = outcome
        self.rewards = dict(rewards)
        self._cumulative_rewards = dict(rewards)
        return outcome

    def restore(self, saved: Snapshot) -> Start:
        """As `TeamEnv.restore`. The first agent chooses next."""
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
        return Start(observations, infos)

    def fork(self) -> Self:
        """An independent copy, with the actions that have been chosen in this step."""
        clone = type(self)(self.env.fork())
        own = {name: value for name, value in vars(self).items() if name != "env"}
        vars(clone).update(copy.deepcopy(own))
        return clone

    @property
    def max_cycles(self) -> int:
        """The backstop on steps."""
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.env.max_cycles = value

    def __getattr__(self, name: str) -> Any:
        if name in ("tools", "metrics", "charge", "snapshot", "export", "task", "options", "view"):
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
