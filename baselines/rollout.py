"""Playing one episode."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from teamgym.envs.base import TeamEnv, players
from teamgym.envs.base.awaiting import in_thread
from teamgym.envs.base.clock import Clock
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.envs.base.timed_teams import TokenTeam, team_for
from teamgym.policy import Listening, Metrics
from teamgym.wrappers.base import AnyTeamEnv, unwrap


@dataclass(frozen=True)
class Rollout:
    """How an episode ended."""

    returns: dict[str, float]
    """By agent. They differ only by each one's own costs."""
    metrics: Metrics
    end_reason: str
    """The environment's, or `token_budget`."""


def rollout(
    env: AnyTeamEnv,
    policy: Players,
    seed: int | None = None,
    *,
    clock: str = "steps",
    token_budget: int | None = None,
    on_step: Callable[[Outcome], object] | None = None,
) -> Rollout:
    """Reset `env` and play to the end.

    Args:
        env: An environment in the parallel form.
        policy: A name, a `factory(env, agent)` or a `Policy`, or a dict of those by agent id, in
            which `*` stands for the rest.
        seed: For the reset.
        clock: `steps` for lock step, `wall` for real time, or `tokens` for a virtual time. The
            last may have costs, as in `tokens:rate=20,bash=2`.
        token_budget: Once the team has spent this, its work is handed in and scored as it stands.
        on_step: Called with the outcome of each step.

    Raises:
        TaskError: A policy, a seat or the clock is unknown.
        InfrastructureError: teamgym, the machine or a model's server failed.
    """
    team = _start(env, policy, seed, clock)
    progress = _Progress(env, team, token_budget, on_step)
    with contextlib.closing(team):
        while env.agents:
            progress.add(env.end() if progress.is_over_budget() else team.step(env))
        return progress.finish()


async def arollout(
    env: AnyTeamEnv,
    policy: Players,
    seed: int | None = None,
    *,
    clock: str = "steps",
    token_budget: int | None = None,
    on_step: Callable[[Outcome], object] | None = None,
) -> Rollout:
    """`rollout`, awaitable. Coroutine policies run on the caller's loop, and others on threads.

    Cancelling it cancels the coroutine policies, stops the commands and closes the policies. The
    environment stays open, and needs a `reset`.
    """
    teams: list[Team] = []  # A team that is made while this is being cancelled is closed too.
    try:
        await in_thread(lambda: teams.append(_start(env, policy, seed, clock)))
        team = teams[0]
        progress = _Progress(env, team, token_budget, on_step)
        while env.agents:
            if progress.is_over_budget():
                progress.add(await in_thread(env.end, unwrap(env).interrupt))
            else:
                progress.add(await team.astep(env))
        if isinstance(team, TokenTeam):
            await team.afinish_thinking()
        return await in_thread(progress.finish)
    except asyncio.CancelledError:
        await in_thread(unwrap(env).interrupt)
        raise
    finally:
        for team in teams:
            await team.aclose()


def _start(env: AnyTeamEnv, policy: Players, seed: int | None, clock: str) -> Team:
    bare, parsed = unwrap(env), Clock.parse(clock)
    players.check(bare, policy)
    check_clock(bare, parsed)
    if parsed.kind == "steps":
        observations, infos = env.reset(seed=seed)
    else:
        observations, infos = env.reset(seed=seed, options={"clock": clock})
    return team_for(env, players.seat(bare, policy, env.agents), observations, infos)


def check_clock(env: TeamEnv, clock: Clock) -> None:
    """Raise `TaskError` if `clock` has a cost for a tool that no agent of `env` has."""
    if clock.costs:
        tools = (tool for agent in env.possible_agents for tool in env.tools(agent))
        clock.check_tools(tool["function"]["name"] for tool in tools)


class _Progress:
    """The running totals of one rollout."""

    def __init__(
        self,
        env: AnyTeamEnv,
        team: Team,
        token_budget: int | None,
        on_step: Callable[[Outcome], object] | None,
    ) -> None:
        self._env, self._team, self._budget, self._on_step = env, team, token_budget, on_step
        self._returns = dict.fromkeys(env.agents, 0.0)
        self._over_budget = False
        self._listeners = {a: p for a, p in team.policies.items() if isinstance(p, Listening)}

    def is_over_budget(self) -> bool:
        self._over_budget = self._budget is not None and self._team.tokens >= self._budget
        return self._over_budget

    def add(self, outcome: Outcome) -> None:
        for agent in self._returns:
            self._returns[agent] += outcome[1][agent]
        for agent, policy in list(self._listeners.items()):
            observation, info = outcome[0][agent], outcome[4][agent]
            if info["status"] == "finished":
                del self._listeners[agent]
                policy.listen(observation, info)
            elif info["status"] == "waiting" and info["results"]:
                policy.listen(observation, info)
        if self._on_step:
            self._on_step(outcome)

    def finish(self) -> Rollout:
        if isinstance(self._team, TokenTeam):
            self._team.finish_thinking()  # Or the policies' usage would depend on real time.
        metrics = self._env.metrics()
        reason = "token_budget" if self._over_budget else metrics["end_reason"]
        return Rollout(self._returns, metrics, reason)
