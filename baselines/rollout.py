"""Playing one episode."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from teamgym.envs.base import players
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.policy import Metrics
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
    token_budget: int | None = None,
    on_step: Callable[[Outcome], object] | None = None,
) -> Rollout:
    """Reset `env` and play to the end.

    `policy` is a name, a `factory(env, agent)`, a `Policy`, or a dict of those by agent id.
    Once the team has spent `token_budget` tokens, its work is handed in and scored as it stands.
    """
    players.check(unwrap(env), policy)
    observations, infos = env.reset(seed=seed)
    team = Team(players.seat(unwrap(env), policy, env.agents), observations, infos)
    returns = dict.fromkeys(env.agents, 0.0)
    spent = False
    with contextlib.closing(team):
        while env.agents:
            spent = token_budget is not None and team.tokens >= token_budget
            outcome = env.end() if spent else team.step(env)
            returns = {agent: total + outcome[1][agent] for agent, total in returns.items()}
            if on_step:
                on_step(outcome)
    metrics = env.metrics()
    return Rollout(returns, metrics, "token_budget" if spent else metrics["end_reason"])
