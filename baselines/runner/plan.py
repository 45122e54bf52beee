"""From what a user asks for to the list of episodes to play."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym import cache, registry
from teamgym.baselines.llm import LLM
from teamgym.envs.base import TeamEnv, players
from teamgym.envs.base.env import TaskName
from teamgym.envs.base.players import Player, Players
from teamgym.errors import TaskError, unknown
from teamgym.model import ChatModel

_CONNECTION = {"base_url", "api_key_env", "timeout", "max_retries"}
"""These say how a model is reached, so they may change when a run resumes."""


@dataclass(frozen=True)
class Job:
    """One episode to play."""

    id: str
    env: type[TeamEnv]
    task: str
    address: str
    """The task's name in the catalogue, or its folder."""
    folder: Path
    task_hash: str
    options: dict[str, Any]
    players: dict[str, Player]
    """For each seat of the task's team."""
    policy: str
    llm: dict[str, dict[str, Any]]
    variant: str
    """Its values of the swept options."""
    seed: int
    token_budget: int | None


@dataclass(frozen=True)
class Plan:
    env: type[TeamEnv]
    jobs: list[Job]
    config: dict[str, Any]
    """All that decides the results. A folder holds one configuration."""
    variables: frozenset[str]
    """The environment variables that its models are reached by."""


def make(
    env: str,
    tasks: TaskName | Sequence[TaskName] | None,
    split: str | None,
    policy: Players,
    model: ChatModel | Mapping[str, Any] | str | None,
    seeds: int | Iterable[int],
    options: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    token_budget: int | None,
) -> Plan:
    """Refuses whatever is wrong before any episode starts."""
    env_type: type[TeamEnv] = registry.environment(env)
    chosen = _tasks(env_type, tasks, split)
    seeds = list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(map(int, seeds)))
    if not seeds:
        raise TaskError("A run needs at least one seed.")
    groups: list[list[Job]] = []
    variants: dict[str, dict[str, Any]] = {}
    models: list[ChatModel] = []
    named, seats = {"*"}, {"*"}
    for changes in _variants(sweep):
        variant = ",".join(f"{key}={shown(value)}" for key, value in changes.items())
        team = _team(changes.pop("policy", policy), model)
        label, llm = _label(team), _settings(team)
        named |= team.keys()
        for task in chosen:
            address = env_type.catalogue.address(task)
            idle = env_type(address, **merged(options, changes))
            seats.update(idle.possible_agents)
            seated, resolved = _seat(idle, team), idle.resolved_options()
            values = (*team.values(), *vars(idle.options).values())
            models += [value for value in values if isinstance(value, ChatModel)]
            variants.setdefault(variant, {"policy": label, "llm": llm, "options": resolved})
            shared = (env_type, task.name, address, task.folder, task.hash, resolved, seated)
            stem = "-".join(filter(None, [slug(task.name), slug(variant)]))
            groups.append(
                [
                    Job(f"{stem}-seed{n}", *shared, label, llm, variant, n, token_budget)
                    for n in seeds
                ]
            )
    for agent in named - seats:
        raise TaskError(unknown("agent", agent, seats))
    if model is not None and not any(variant["llm"] for variant in variants.values()):
        raise TaskError("A model is given, but no seat has the policy llm.")
    for each in models:
        each.check()
    config = {
        "env": env_type.metadata["name"],
        "tasks": {task.name: task.hash for task in sorted(chosen, key=lambda task: task.name)},
        "seeds": seeds,
        "token_budget": token_budget,
        "variants": variants,
    }
    # Seed by seed, so that a run stopped early still compares like with like.
    jobs = [job for same_seed in zip(*groups, strict=True) for job in same_seed]
    variables = {name for each in models for name in (each.api_key_env, "OPENAI_BASE_URL")}
    return Plan(env_type, jobs, config, frozenset(variables))


def merged(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`options` with `changes`, in whose keys a dot reaches inside an option."""
    result = dict(options)
    for key, value in changes.items():
        outer, dot, inner = key.partition(".")
        held = result.get(outer)
        inside = held if isinstance(held, Mapping) else {}
        result[outer] = merged(inside, {inner: value}) if dot else value
    return result


def flat(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested values under dotted keys."""
    found: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}.{key}".strip(".")
        found |= flat(value, name) if isinstance(value, Mapping) else {name: value}
    return found


def shown(value: object) -> str:
    if isinstance(value, str):
        return value
    plain = value is None or isinstance(value, int | float | list | dict)
    return json.dumps(value, default=_name) if plain else _name(value)


def slug(text: str) -> str:
    """A file name that tells this text from any other."""
    safe = re.sub(r"[^A-Za-z0-9_=,.-]+", "_", text).lstrip(".")[:80]
    return safe if safe == text else f"{safe}-{cache.digest(text)[:6]}"


def _tasks(
    env: type[TeamEnv], tasks: TaskName | Sequence[TaskName] | None, split: str | None
) -> list[Any]:
    names = [tasks] if isinstance(tasks, str | os.PathLike) else list(tasks or ())
    if names and split:
        raise TaskError("Give either tasks or a split, not both.")
    found: dict[str, Any] = {}
    for name in names or (env.catalogue.names(split) if split else [env.default_task]):
        task = env.catalogue.load(name)
        if (other := found.setdefault(task.name, task)).hash != task.hash:
            raise TaskError(f"{other.folder} and {task.folder} are both named {task.name!r}.")
    return list(found.values())


def _variants(sweep: Mapping[str, Sequence[Any]]) -> Iterable[dict[str, Any]]:
    for key, values in sweep.items():
        if isinstance(values, str) or not 0 < len(values) == len(set(map(shown, values))):
            raise TaskError(f"The sweep of {key} needs a list of different values, not {values!r}.")
    return (dict(zip(sweep, each, strict=True)) for each in itertools.product(*sweep.values()))


def _team(policy: Players, model: object) -> dict[str, Player]:
    team = dict(policy) if isinstance(policy, Mapping) else {"*": policy}
    for agent in [agent for agent, player in team.items() if player == "llm"]:
        if model is None:
            raise TaskError("The llm policy needs a model: name one with --model, or `model=`.")
        team[agent] = LLM.parse(dict(model) if isinstance(model, ChatModel) else model, "The model")
    return dict(sorted(team.items()))


def _seat(env: TeamEnv, team: Mapping[str, Player]) -> dict[str, Player]:
    seated = {}
    for agent in env.possible_agents:
        if (player := team.get(agent, team.get("*"))) is None:
            raise TaskError(f"No policy is given for {agent}. Name one, or add one for all seats.")
        seated[agent] = player
    players.check(env, seated)
    return seated


def _settings(team: Mapping[str, Player]) -> dict[str, dict[str, Any]]:
    return {
        agent: player.model_dump(mode="json", exclude=_CONNECTION, exclude_defaults=True)
        for agent, player in team.items()
        if isinstance(player, LLM)
    }


def _label(team: Mapping[str, Player]) -> str:
    return ",".join(
        _name(player) if agent == "*" else f"{agent}={_name(player)}"
        for agent, player in team.items()
    )


def _name(player: Any) -> str:
    if isinstance(player, str | LLM):
        return player if isinstance(player, str) else "llm"
    named = player if hasattr(player, "__qualname__") else type(player)
    return f"{named.__module__}:{named.__qualname__}"
