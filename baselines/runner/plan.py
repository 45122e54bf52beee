"""From what a user asks for to the list of episodes to play."""

import dataclasses
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym import cache
from teamgym.baselines.llm import LLM
from teamgym.baselines.rollout import check_clock
from teamgym.envs.base import TeamEnv, players
from teamgym.envs.base.clock import Clock
from teamgym.envs.base.env import TaskName
from teamgym.envs.base.players import Player, Players
from teamgym.errors import TaskError, unknown
from teamgym.model import ChatModel
from teamgym.tasks.catalogue import Task

_CONNECTION = {"base_url", "api_key_env", "timeout", "max_retries", "max_connections"}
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
    clock: str


@dataclass(frozen=True)
class Plan:
    """All the episodes of a run, in the order in which they start."""

    env: type[TeamEnv]
    jobs: list[Job]
    config: dict[str, Any]
    """All that decides the results. A folder holds one configuration."""
    variables: frozenset[str]
    """The environment variables that its models are reached by."""
    models: list[ChatModel]
    """Those that play a seat or a role."""


def make(
    env: type[TeamEnv],
    tasks: Iterable[Task],
    policy: Players,
    model: ChatModel | Mapping[str, Any] | str | None,
    seeds: int | Iterable[int],
    options: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    token_budget: int | None,
    clock: str = "steps",
) -> Plan:
    """Plan every task with every seed, under each combination of the swept values.

    The arguments are those of `run`. No task is kept, so `tasks` may be of any length.

    Raises:
        TaskError: Something is wrong with the request.
    """
    seeds = list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(map(int, seeds)))
    if not seeds:
        raise TaskError("A run needs at least one seed.")
    parsed = Clock.parse(clock)
    variants = [_Variant(changes, options, policy, model) for changes in _combinations(sweep)]
    hashes: dict[str, str] = {}
    for task in tasks:
        hashes[task.name] = task.hash
        for variant in variants:
            variant.add(env, task, token_budget, parsed)
    seats = {agent for variant in variants for job in variant.jobs for agent in job.players}
    if strangers := {agent for variant in variants for agent in variant.team} - seats - {"*"}:
        raise TaskError(unknown("agent", min(strangers), {"*", *seats}))
    if model is not None and not any(variant.llm for variant in variants):
        raise TaskError("A model is given, but no seat has the policy llm.")
    models = [each for variant in variants for each in variant.models]
    for each in models:
        each.check()
    config = {
        "env": env.metadata["name"],
        "tasks": dict(sorted(hashes.items())),
        "seeds": seeds,
        "token_budget": token_budget,
        "variants": {
            each.name: {"policy": each.label, "llm": each.llm, "options": each.jobs[0].options}
            for each in variants
        },
    }
    if parsed.kind != "steps":  # Runs from before there were clocks keep their folders.
        config["clock"] = str(parsed)
    # Seed by seed, so that a run stopped early still compares like with like.
    jobs = [
        dataclasses.replace(job, id=f"{job.id}-seed{seed}", seed=seed)
        for seed in seeds
        for variant in variants
        for job in variant.jobs
    ]
    variables = {name for each in models for name in (each.api_key_env, "OPENAI_BASE_URL")}
    return Plan(env, jobs, config, frozenset(variables), models)


class _Variant:
    """One combination of the swept values, with a job for each task that still lacks its seed."""

    def __init__(
        self, swept: dict[str, Any], options: Mapping[str, Any], policy: Players, model: object
    ) -> None:
        self.name = ",".join(f"{key}={shown(value)}" for key, value in swept.items())
        self.team = _team(swept.pop("policy", policy), model)
        self.options = merged(options, swept)
        self.label, self.llm = _label(self.team), _settings(self.team)
        self.jobs: list[Job] = []
        self.models: list[ChatModel] = []

    def add(self, env: type[TeamEnv], task: Task, token_budget: int | None, clock: Clock) -> None:
        address = env.catalogue.address(task)
        unstarted = env(address, **self.options)
        options = unstarted.resolved_options()
        if not self.jobs:
            check_clock(unstarted, clock)
            values = (*self.team.values(), *vars(unstarted.options).values())
            self.models = [value for value in values if isinstance(value, ChatModel)]
        elif options == self.jobs[0].options:
            options = self.jobs[0].options  # Thousands of jobs then share one dict.
        job = Job(
            id="-".join(slug(part) for part in (task.name, self.name) if part),
            env=env,
            task=task.name,
            address=address,
            folder=task.folder,
            task_hash=task.hash,
            options=options,
            players=_seat(unstarted, self.team),
            policy=self.label,
            llm=self.llm,
            variant=self.name,
            seed=0,
            token_budget=token_budget,
            clock=str(clock),
        )
        self.jobs.append(job)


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
    """An option's value, or a policy, as it reads in a name or a table."""
    if isinstance(value, str):
        return value
    plain = value is None or isinstance(value, int | float | list | dict)
    return json.dumps(value, default=_name) if plain else _name(value)


def slug(text: str) -> str:
    """A file name that tells this text from any other."""
    safe = re.sub(r"[^A-Za-z0-9_=,.-]+", "_", text).lstrip(".")[:80]
    return safe if safe == text else f"{safe}-{cache.digest(text)[:6]}"


def choose_tasks(
    env: type[TeamEnv],
    tasks: TaskName | Sequence[TaskName] | None,
    split: str | None,
    catalogue: TaskName | None,
) -> Iterator[Task]:
    """Load the tasks that a run asks for, one at a time. The arguments are those of `run`.

    Raises:
        TaskError: A task is unknown, or two different ones have the same name.
    """
    source = env.catalogue.at(catalogue)
    names = [tasks] if isinstance(tasks, str | os.PathLike) else list(tasks or ())
    if names and split:
        raise TaskError("Give either tasks or a split, not both.")
    if not names:
        names = [*source.names(split)] if split or catalogue is not None else [env.default_task]
    seen: dict[str, tuple[Path, str]] = {}
    for name in names:
        task = source.load(name)
        if task.name not in seen:
            seen[task.name] = task.folder, task.hash
            yield task
        elif seen[task.name][1] != task.hash:
            raise TaskError(f"{seen[task.name][0]} and {task.folder} are both named {task.name!r}.")


def _combinations(sweep: Mapping[str, Sequence[Any]]) -> Iterable[dict[str, Any]]:
    for key, values in sweep.items():
        if (
            isinstance(values, str)
            or len(values) == 0
            or len(set(map(shown, values))) < len(values)
        ):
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
    if isinstance(player, str):
        return player
    if isinstance(player, LLM):
        return "llm"
    if isinstance(name := getattr(player, "policy_name", None), str):
        return name
    named = player if hasattr(player, "__qualname__") else type(player)
    return f"{named.__module__}:{named.__qualname__}"
