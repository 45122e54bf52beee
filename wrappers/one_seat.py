"""One seat of a team as a Gymnasium environment."""

import copy
import os
from pathlib import Path
from typing import Any, Self

import gymnasium

from teamgym import registry
from teamgym.envs.base import players
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.errors import TaskError, unknown
from teamgym.policy import Info, ToolSchema
from teamgym.wrappers.base import AnyTeamEnv, unwrap

_Step = tuple[str, float, bool, bool, Info]


class OneSeat(gymnasium.Env[str, Any]):
    """The caller plays `agent`, and `teammates` play the rest.

    A step returns when the seat is active again. Once it has finished, the teammates run the
    episode out. Rewards and their parts are summed over the steps in between.
    """

    def __init__(
        self, env: AnyTeamEnv, agent: str = "dev_0", teammates: Players = "oracle"
    ) -> None:
        if agent not in env.possible_agents:
            raise TaskError(unknown("agent", agent, env.possible_agents))
        players.check(unwrap(env), teammates)
        self.env, self.agent, self.teammates = env, agent, teammates
        self.metadata = {"render_modes": env.metadata["render_modes"], "render_fps": 1}
        self.render_mode = env.render_mode
        self.observation_space = env.observation_space(agent)
        self.action_space = env.action_space(agent)
        self._team = Team({}, {}, {})
        self._early: _Step | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, Info]:
        super().reset(seed=seed)
        observations, infos = self.env.reset(seed=seed, options=options)
        if self.agent not in infos:
            raise TaskError(f"The task {unwrap(self.env).task.name} has no {self.agent}.")
        others = [agent for agent in infos if agent != self.agent]
        policies = players.seat(unwrap(self.env), self.teammates, others)
        self._team, self._early = Team(policies, observations, infos), None
        if infos[self.agent]["status"] == "active":
            return observations[self.agent], infos[self.agent]
        # The seat starts out waiting. What the team earns meanwhile comes with its first step.
        self._early = self._advance(self._team.step(self.env))
        return self._early[0], infos[self.agent] | self._early[4]

    def step(self, action: Any) -> _Step:
        if self._early and not self.env.agents:  # The episode ended before the seat's first turn.
            ending, self._early = self._early, None
            return ending
        return self._advance(self._team.step(self.env, {self.agent: action}))

    def end(self) -> _Step:
        return self._advance(self.env.end())

    def tools(self) -> list[ToolSchema]:
        return self.env.tools(self.agent)

    def metrics(self) -> dict[str, Any]:
        return self.env.metrics()

    def charge(self, *, tokens: int) -> None:
        self.env.charge(self.agent, tokens=tokens)

    def fork(self) -> Self:
        """An independent copy, with copies of the teammates."""
        clone = copy.copy(self)
        clone.env, clone._team = self.env.fork(), self._team.fork()
        return clone

    def export(self, folder: str | os.PathLike[str]) -> Path:
        return self.env.export(folder)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _own(self, outcome: Outcome) -> _Step:
        observations, rewards, terminations, truncations, infos = outcome
        me = self.agent
        return observations[me], rewards[me], terminations[me], truncations[me], infos[me]

    def _advance(self, outcome: Outcome) -> _Step:
        early, self._early = self._early, None
        reward = early[1] if early else 0.0
        parts = dict(early[4]["reward_parts"]) if early else {}
        texts: list[str] = []
        seen: dict[str, list[Any]] = {"results": [], "events": []}
        while True:
            observation, earned, terminated, truncated, info = self._own(outcome)
            reward += earned
            for name, value in info["reward_parts"].items():
                parts[name] = parts.get(name, 0.0) + value
            if info["status"] != "waiting":  # What a waiting seat sees, it sees again on waking.
                texts += filter(None, [observation])
                seen = {key: items + info[key] for key, items in seen.items()}
            if terminated or truncated or info["status"] == "active":
                info = info | seen | {"reward_parts": parts}
                return "\n\n".join(texts), reward, terminated, truncated, info
            outcome = self._team.step(self.env)


def make(env: str, agent: str = "dev_0", teammates: Players = "oracle", **options: Any) -> OneSeat:
    """What `gymnasium.make` calls."""
    return OneSeat(registry.environment(env)(**options), agent, teammates)


make.metadata = {"render_modes": ["ansi"]}  # type: ignore[attr-defined]
