"""One seat of a team as a Gymnasium environment."""

import copy
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, cast

import gymnasium

from teamgym import registry
from teamgym.envs.base import awaiting, players
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.errors import TaskError, unknown
from teamgym.policy import Action, EventInfo, Info, Metrics, ResultInfo, ToolSchema
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper, unwrap
from teamgym.wrappers.credit import Credit

Step = tuple[str, float, bool, bool, Info]
"""Gymnasium's observation, reward, terminated, truncated and info."""


class OneSeat(gymnasium.Env[str, Action | None]):
    """A Gymnasium environment in which the caller plays one agent, and policies play the rest.

    A step returns when the seat is active again. Once it has finished, the teammates run the
    episode out. Rewards and their parts are summed over the steps in between.

    Args:
        env: An environment in the parallel form.
        agent: The caller's seat.
        teammates: Who plays the other seats, in any form that `rollout` takes.

    Raises:
        TaskError: The agent or a policy is unknown.
    """

    def __init__(
        self, env: AnyTeamEnv, agent: str = "dev_0", teammates: Players = "oracle"
    ) -> None:
        if agent not in env.possible_agents:
            raise TaskError(unknown("agent", agent, env.possible_agents))
        players.check(unwrap(env), teammates)
        if unwrap(env).pays_lone_seat_by_difference(agent) and not _divides_reward(env):
            env = Credit(env, "difference", only=agent)
        self.env, self.agent, self.teammates = env, agent, teammates
        self.metadata = {"render_modes": env.metadata["render_modes"], "render_fps": 1}
        self.render_mode = env.render_mode
        self.observation_space = env.observation_space(agent)
        self.action_space = env.action_space(agent)
        self._team = Team({}, {}, {})
        self._before_first_turn: Step | None = None
        """What happened while a seat that starts out waiting had not yet acted."""

    def reset(  # type: ignore[override]
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[str, Info]:
        """Start an episode with new teammates, and return the seat's first observation and info.

        Raises:
            TaskError: The task that was drawn has no such seat.
        """
        super().reset(seed=seed)
        self._dismiss_teammates()
        observations, infos = self.env.reset(seed=seed, options=options)
        if unwrap(self.env).view.clock.kind != "steps":
            raise TaskError("The one-seat form has only the clock steps: use Seat and rollout.")
        if self.agent not in infos:
            raise TaskError(f"The task {unwrap(self.env).task.name} has no {self.agent}.")
        others = [agent for agent in infos if agent != self.agent]
        policies = players.seat(unwrap(self.env), self.teammates, others)
        self._team = Team(policies, observations, infos)
        self._before_first_turn = None
        if infos[self.agent]["status"] == "active":
            return observations[self.agent], infos[self.agent]
        # The seat starts out waiting. What the team earns meanwhile comes with its first step.
        self._before_first_turn = self._advance(self._team.step(self.env))
        observation, _, _, _, info = self._before_first_turn
        return observation, infos[self.agent] | info

    def step(self, action: Action | None) -> Step:  # type: ignore[override]
        """Play one turn, and then the teammates' turns until the seat is active again."""
        if self._before_first_turn and not self.env.agents:  # The seat never got a turn.
            ending, self._before_first_turn = self._before_first_turn, None
            return ending
        return self._advance(self._team.step(self.env, {self.agent: action}))

    async def areset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[str, Info]:
        """`reset`, awaitable."""
        return await awaiting.in_thread(lambda: self.reset(seed=seed, options=options))

    async def astep(self, action: Action | None) -> Step:
        """`step`, awaitable. Cancelling it stops the commands, and the episode needs a `reset`."""
        return await awaiting.in_thread(lambda: self.step(action), unwrap(self.env).interrupt)

    def end(self) -> Step:
        """End the episode now, handing all work in. Returns what `step` returns."""
        return self._advance(self.env.end())

    def tools(self) -> list[ToolSchema]:
        """The seat's tools, as OpenAI function schemas."""
        return self.env.tools(self.agent)

    def metrics(self) -> Metrics:
        """The team's figures so far."""
        return self.env.metrics()

    def charge(self, *, tokens: int) -> None:
        """Record tokens that the seat's model has spent."""
        self.env.charge(self.agent, tokens=tokens)

    def fork(self) -> Self:
        """An independent copy, with copies of the teammates."""
        clone = copy.copy(self)
        clone.env, clone._team = self.env.fork(), self._team.fork()
        return clone

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write the integrated work as git repositories into a new folder, and return its path."""
        return self.env.export(folder)

    def render(self) -> str | None:  # type: ignore[override]
        """The team's progress as text, under `render_mode="ansi"`."""
        return cast(str | None, self.env.render())

    def close(self) -> None:
        """Close the teammates that have a `close`, and release the sandboxes."""
        try:
            self._dismiss_teammates()
        finally:
            self.env.close()

    def _dismiss_teammates(self) -> None:
        team, self._team = self._team, Team({}, {}, {})
        team.close()

    def _own(self, outcome: Outcome) -> Step:
        observations, rewards, terminations, truncations, infos = outcome
        me = self.agent
        return observations[me], rewards[me], terminations[me], truncations[me], infos[me]

    def _advance(self, outcome: Outcome) -> Step:
        """Step the teammates until the seat is active or the episode ends, and sum what it got."""
        early, self._before_first_turn = self._before_first_turn, None
        reward = early[1] if early else 0.0
        parts = dict(early[4]["reward_parts"]) if early else {}
        texts: list[str] = []
        results: list[ResultInfo] = []
        events: list[EventInfo] = []
        while True:
            observation, earned, terminated, truncated, info = self._own(outcome)
            reward += earned
            for name, value in info["reward_parts"].items():
                parts[name] = parts.get(name, 0.0) + value
            if info["status"] != "waiting":  # What a waiting seat sees, it sees again on waking.
                if observation:
                    texts.append(observation)
                results += info["results"]
                events += info["events"]
            if terminated or truncated:
                self._dismiss_teammates()
            if terminated or truncated or info["status"] == "active":
                info = info | {"results": results, "events": events, "reward_parts": parts}
                return "\n\n".join(texts), reward, terminated, truncated, info
            outcome = self._team.step(self.env)


def _divides_reward(env: AnyTeamEnv) -> bool:
    """Whether one of its wrappers is `Credit`."""
    return isinstance(env, Credit) or (isinstance(env, TeamWrapper) and _divides_reward(env.env))


def make(
    env: str, agent: str = "dev_0", teammates: Players = "oracle", **options: object
) -> OneSeat:
    """What `gymnasium.make` calls."""
    build: Callable[..., AnyTeamEnv] = registry.environment(env)
    return OneSeat(build(**options), agent, teammates)


make.metadata = {"render_modes": ["ansi"]}  # type: ignore[attr-defined]
