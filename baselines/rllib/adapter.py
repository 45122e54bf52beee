"""`Coordination` as an RLlib `MultiAgentEnv`.

RLlib's own PettingZoo adapter takes its agents from the first episode, and teams differ by task.
"""

import random
import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ray.rllib.env.multi_agent_env import MultiAgentEnv

from teamgym import registry
from teamgym.wrappers.coordination import Coordination


@dataclass(frozen=True)
class EpisodeFigures:
    """A finished episode's score, and its agents' mean return."""

    score: float
    mean_return: float


class CoordinationEnv(MultiAgentEnv):
    """The coordination game for RLlib.

    A step gives observations only to the agents that must act next. The last step gives one to all.
    """

    def __init__(
        self,
        tasks: Sequence[str],
        options: Mapping[str, Any],
        agents: Sequence[str] = (),
        env: str = "asyncode_v0",
        resets: Sequence[Mapping[str, Any]] = ({},),
    ) -> None:
        """Build the game over `tasks`, on the environment `env` with its `options`.

        `agents` must cover every environment of a runner, since RLlib asks only the first for them.
        Each episode's seed draws one of `resets`, as options for that episode.
        """
        super().__init__()  # type: ignore[no-untyped-call]
        self.game = Coordination(registry.environment(env)(list(tasks), **options))
        seats = list(agents or self.game.possible_agents)
        self.possible_agents = list(seats)
        self.observation_spaces = dict.fromkeys(seats, self.game.observation_space("dev_0"))
        self.action_spaces = dict.fromkeys(seats, self.game.action_space("dev_0"))
        self.finished: list[EpisodeFigures] = []
        self._seeds, self._resets = random.Random(), resets
        self._returns: dict[str, float] = {}
        self.cpu_seconds = 0.0
        """What this process has spent inside the environment."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Start an episode on the next seed of a stream, which `seed` restarts."""
        started = time.process_time()
        if seed is not None:
            self._seeds.seed(seed)
        seed = self._seeds.getrandbits(31)
        drawn = random.Random(seed).choice(self._resets)
        observations, _ = self.game.reset(seed, {**drawn, **(options or {})})
        self.agents = list(observations)
        self._returns = dict.fromkeys(observations, 0.0)
        self.cpu_seconds += time.process_time() - started
        return observations, {}

    def step(self, action_dict: Any) -> Any:
        """Apply the moves, and step on until some agent must act or the episode ends."""
        started = time.process_time()
        earned = dict.fromkeys(self._returns, 0.0)
        while True:  # With a message on its way, steps pass in which nobody acts.
            observations, rewards, _, _, infos = self.game.step(action_dict)
            earned = {agent: total + rewards[agent] for agent, total in earned.items()}
            active = [agent for agent, info in infos.items() if info["status"] == "active"]
            if active or not self.game.agents:
                break
            action_dict = {}
        self._returns = {agent: total + earned[agent] for agent, total in self._returns.items()}
        self.cpu_seconds += time.process_time() - started
        if active:
            seen = {agent: observations[agent] for agent in active}
            return seen, earned, {"__all__": False}, {"__all__": False}, {}
        score = next(iter(infos.values()))["metrics"]["score"]
        self.finished.append(EpisodeFigures(score, statistics.mean(self._returns.values())))
        # Reaching a limit also counts as termination: the work is graded, and no reward is to come.
        ended = dict.fromkeys([*observations, "__all__"], True)
        return observations, earned, ended, {"__all__": False}, {}

    def close(self) -> None:
        """Stop the game's sandboxes."""
        self.game.close()
