"""Playing one episode."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from teamgym.envs.base import players
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.wrappers.base import AnyTeamEnv, unwrap


@dataclass(frozen=True)
class Rollout:
    returns: dict[str, float]
    """By agent. They differ only by each one's own costs."""
    metrics: dict[str, Any]


def rollout(
    env: AnyTeamEnv,
    policy: Players,
    seed: int | None = None,
    *,
    on_step: Callable[[Outcome], object] | None = None,
) -> Rollout:
    """Reset `env` and play to the end.

    `policy` is a name, a `factory(env, agent)`, a `Policy`, or a dict of those by agent id.
    """
    players.check(unwrap(env), policy)
    observations, infos = env.reset(seed=seed)
    team = Team(players.seat(unwrap(env), policy, env.agents), observations, infos)
    returns = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        outcome = team.step(env)
        returns = {agent: total + outcome[1][agent] for agent, total in returns.items()}
        if on_step:
            on_step(outcome)
    return Rollout(returns, env.metrics())
