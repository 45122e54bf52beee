"""Choosing who plays each seat."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias, cast

from teamgym import registry
from teamgym.envs.base.env import PolicyFactory, TeamEnv
from teamgym.errors import TaskError, unknown
from teamgym.policy import AsyncPolicy, Policy

AsyncPolicyFactory: TypeAlias = Callable[[TeamEnv, str], AsyncPolicy]

Player: TypeAlias = str | PolicyFactory | Policy | AsyncPolicyFactory | AsyncPolicy
"""A policy's name, `module:factory`, a factory, or a policy that each seat gets a fork of."""

Players: TypeAlias = Player | Mapping[str, Player]
"""One player for all seats, or one for each agent id, with `*` standing for the rest."""


def factory(env: type[TeamEnv], player: Player) -> PolicyFactory:
    """What makes the policy that `player` stands for. Raises `TaskError` if it is none."""
    if isinstance(player, str):
        if player in env.policies:
            return env.policies[player]
        kind, colon, argument = player.partition(":")
        if colon and kind in registry.SAVED_POLICIES:
            return factory(env, registry.load("policy", registry.SAVED_POLICIES[kind])(argument))
        if player not in registry.POLICIES and ":" not in player:
            raise TaskError(unknown("policy", player, {*env.policies, *registry.POLICIES}))
        return factory(env, registry.load("policy", registry.POLICIES.get(player, player)))
    if isinstance(player, Policy) and not isinstance(player, type):
        return lambda _env, _agent: player.fork()
    if not callable(player) and hasattr(player, "act"):
        raise TaskError(
            f"{type(player).__name__} has `act` but no `fork`, and a policy needs both."
        )
    if not callable(player):
        raise TaskError(f"{player!r:.80} is neither a policy nor a factory(env, agent).")
    return cast(PolicyFactory, player)  # A team tells a coroutine policy apart as it asks it.


def check(env: TeamEnv, players: Players) -> Mapping[str, Player]:
    """The players by seat. Raises `TaskError` for an unknown seat or name, and starts nothing."""
    chosen = players if isinstance(players, Mapping) else {"*": players}
    for agent, player in chosen.items():
        if agent not in ("*", *env.possible_agents):
            raise TaskError(unknown("agent", agent, env.possible_agents))
        factory(type(env), player)
    return chosen


def seat(env: TeamEnv, players: Players, agents: Iterable[str]) -> dict[str, Policy]:
    """A policy for each of `agents`, in an environment that has been reset."""
    chosen = check(env, players)
    policies: dict[str, Policy] = {}
    for agent in agents:
        player = chosen.get(agent, chosen.get("*"))
        if player is None:
            raise TaskError(f"No policy is given for {agent}. Name one, or add a default as '*'.")
        if agent in chosen and isinstance(player, Policy) and not isinstance(player, type):
            policies[agent] = player
        else:
            policies[agent] = factory(type(env), player)(env, agent)
    return policies
