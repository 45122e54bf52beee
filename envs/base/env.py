"""The PettingZoo face of an episode."""

import contextlib
import copy
import numbers
import os
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias

from pettingzoo import ParallelEnv

from teamgym import sandbox
from teamgym.envs.base import loop, snapshot
from teamgym.envs.base.expectations import Expectation, scores
from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.observations import observe
from teamgym.envs.base.options import MACHINE_OPTIONS, Options
from teamgym.envs.base.panels import Panel
from teamgym.envs.base.runtime import Delta, Runtime
from teamgym.envs.base.snapshot import Snapshot
from teamgym.envs.base.spaces import MAX_OBSERVATION, UnicodeText
from teamgym.envs.base.state import SeatState
from teamgym.envs.base.tools import tools_of
from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.policy import Info, Policy, ToolSchema
from teamgym.sandbox.pool import Pool
from teamgym.schema import check_format
from teamgym.tasks.catalogue import Catalogue, Check

TaskName: TypeAlias = str | os.PathLike[str]
Start: TypeAlias = tuple[dict[str, str], dict[str, Info]]
Outcome: TypeAlias = tuple[
    dict[str, str], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
]
PolicyFactory: TypeAlias = Callable[["TeamEnv", str], Policy]
"""Makes the player of one seat, given the environment after its reset."""


class TeamEnv(ParallelEnv[str, str, Any]):
    """A benchmark is a subclass that sets the class attributes below."""

    metadata: dict[str, Any]
    episode_type: ClassVar[type[AnyEpisode]]
    options_type: ClassVar[type[Options]] = Options
    catalogue: ClassVar[Catalogue[Any]]
    default_task: ClassVar[str]
    policies: ClassVar[Mapping[str, PolicyFactory]]
    """Its scripted policies, `oracle` among them."""
    expectations: ClassVar[Sequence[Expectation]] = (scores("oracle", 1), scores("noop", 0))
    """The episodes that are played when a task is validated, and what must come of each."""
    validation_options: ClassVar[Mapping[str, Any]] = {}
    """Options for those episodes, such as one that spares work which their scores don't need."""
    report_columns: ClassVar[Mapping[str, str]] = {"score": "Score"}
    """The metrics that reports average, with headings. The first two are plotted together."""
    report_panels: ClassVar[Callable[[Any], Iterable[Panel]]] = lambda episode: ()
    """A function from a finished episode to its `panels`."""

    def __init__(self, task: TaskName | Sequence[TaskName] | None = None, **options: Any) -> None:
        self.options = self.options_type.parse(options, f"{self.metadata['name']} options")
        parts = (*self.episode_type.potential_names, *loop.COSTS)
        for part in self.options.reward.keys() - parts:
            raise TaskError(unknown("reward part", part, parts))
        names: Sequence[Any] = task if isinstance(task, list | tuple) else [task]
        if not names:
            raise TaskError("The list of tasks is empty.")
        self.tasks = [self.catalogue.load(self.default_task if n is None else n) for n in names]
        teams = [self.new_episode(task).team() for task in self.tasks]
        self.possible_agents = list(dict.fromkeys(a for team in teams for a in team))
        self.agents = []
        self.max_cycles: int = self.options.max_cycles or 20 * self.options.max_turns
        self.render_mode = self.options.render_mode
        self.observation_spaces = {}
        self.action_spaces = {}
        self._admit(self.possible_agents)
        self._episode: AnyEpisode | None = None
        self._runtime: Runtime | None = None
        self._pool: Pool | None = None
        self._failed = False
        self._last_metrics: dict[str, Any] | None = None

    def checks(self, backend: sandbox.Backend) -> Iterable[Check]:
        """What `teamgym tasks validate` proves of `self.task`, besides its `expectations`."""
        return ()

    def new_episode(self, task: Any) -> AnyEpisode:
        """Override this where an option chooses among episode types."""
        return self.episode_type(task, self.options)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        """Start an episode. Without a seed, the next one follows from the last episode's."""
        if seed is None:
            last = f"after {self._episode.state.seed}" if self._episode else None
            seed = random.Random(last).getrandbits(31)
        if not isinstance(seed, numbers.Integral):
            raise TaskError(f"A seed is a whole number, not {seed!r:.80}.")
        seed = int(seed)
        wanted = (options or {}).get("task")
        task = self._find(wanted) if wanted else random.Random(f"task {seed}").choice(self.tasks)
        episode = self.new_episode(task)
        with self._changing():
            self._prepare_runtime(episode, None)
            heads = {repo: origin.commit for repo, origin in episode.runtime.origins.items()}
            seats = {agent: SeatState(bases=dict(heads)) for agent in episode.team()}
            episode.state = episode.state_type(seed=seed, seats=seats, heads=heads)
            episode.begin()
            loop.show(episode)
            self._episode = episode
            return self._observe()

    def step(self, actions: Mapping[str, Any]) -> Outcome:
        episode = self._running()
        if not isinstance(actions, Mapping):
            raise TaskError("step takes a dict of actions by agent id.")
        for agent in actions.keys() - self.possible_agents:
            raise TaskError(unknown("agent", agent, self.possible_agents))
        with self._changing():
            loop.step(episode, actions, self.max_cycles)
            return self._outcome()

    def end(self) -> Outcome:
        """End the episode now, handing all work in. Returns what `step` returns."""
        episode = self._running()
        with self._changing():
            loop.conclude(episode, "ended")
            loop.show(episode)
            return self._outcome()

    def charge(self, agent: str, *, tokens: int) -> None:
        """Record what an agent's model has spent."""
        seats = self.episode.state.seats
        if agent not in seats:
            raise TaskError(unknown("agent", agent, seats))
        if tokens < 0:
            raise TaskError(f"Cannot charge {tokens} tokens.")
        seats[agent].tokens += int(tokens)

    @property
    def episode(self) -> AnyEpisode:
        """The current episode, hidden parts and all. It is for tools, not for agents."""
        if self._episode is None:
            raise TaskError("There is no episode: call reset() first.")
        return self._episode

    @property
    def task(self) -> Any:
        """The current episode's task, or the first one before any reset."""
        return self._episode.task if self._episode else self.tasks[0]

    def tools(self, agent: str) -> list[ToolSchema]:
        """An agent's tools, as OpenAI function schemas."""
        idle = (self.new_episode(task) for task in self.tasks)
        for episode in [self._episode] if self._episode and agent in self.agents else idle:
            if agent in episode.team():
                tools = tools_of(type(episode))
                return [tools[name].schema for name in episode.tool_names(agent)]
        raise TaskError(unknown("agent", agent, self.possible_agents))

    def metrics(self) -> dict[str, Any]:
        """The figures so far. `score` is the headline one."""
        if self._episode is None and self._last_metrics is not None:
            return copy.deepcopy(self._last_metrics)
        state = self.episode.state
        return self.episode.metrics() | {
            "steps": state.step,
            "turns": {agent: seat.turns for agent, seat in state.seats.items()},
            "tokens": {agent: seat.tokens for agent, seat in state.seats.items()},
            "messages": sum(seat.messages for seat in state.seats.values()),
            "end_reason": state.end_reason,
        }

    def panels(self) -> Sequence[Panel]:
        """What the report shows of this finished episode, besides its turns and its diffs."""
        return list(type(self).report_panels(self.episode))

    def resolved_options(self) -> dict[str, Any]:
        """Every option's value, ready for JSON and for the constructor."""
        return self.options.model_dump(mode="json") | {"max_cycles": self.max_cycles}

    def snapshot(self) -> Snapshot:
        self._check_sound()
        address = self.catalogue.address(self.episode.task)
        return snapshot.take(self.episode, self.metadata["name"], address, self.resolved_options())

    def restore(self, saved: Snapshot) -> Start:
        """Return to a snapshot, taking on the options that it was made under."""
        if not isinstance(saved, Snapshot):
            raise TaskError(f"restore takes what snapshot() returns, not {type(saved).__name__}.")
        check_format(saved.format, snapshot.FORMAT, "The snapshot")
        if saved.env != self.metadata["name"]:
            raise TaskError(f"The snapshot is of {saved.env}, not of {self.metadata['name']}.")
        task = next((t for t in self.tasks if t.hash == saved.task_hash), None)
        if (task := task or self.catalogue.load(saved.task)).hash != saved.task_hash:
            raise TaskError(f"The task {saved.task} has changed since the snapshot was taken.")
        here = {name: getattr(self.options, name) for name in MACHINE_OPTIONS}
        self.options = self.options_type.parse(saved.options | here, "The snapshot's options")
        self.max_cycles = saved.options["max_cycles"]
        episode = self.new_episode(task)
        with self._changing():
            self._prepare_runtime(episode, saved.deltas())
            episode.runtime.store.load(saved.objects)
            episode.state = saved.read_state(episode.state_type)
            self._episode = episode
            return self._observe()

    def fork(self) -> Self:
        """An independent copy of the running episode."""
        self._check_sound()
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        clone._runtime, clone.tasks = self.episode.runtime.twin(), [*self.tasks]
        clone.possible_agents = [*self.possible_agents]
        clone.observation_spaces, clone.action_spaces = {}, {}
        clone._admit(clone.possible_agents)
        clone.restore(self.snapshot())
        return clone

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write the integrated work as ordinary git repositories, into a new or empty folder."""
        episode, target = self.episode, Path(folder)
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise TaskError(f"Cannot export to {target}: it exists and is not an empty folder.")
        for repo, head in episode.state.heads.items():
            episode.runtime.store.export(episode.runtime.origins[repo], head, target / repo)
        return target

    def render(self) -> str | None:
        return self.episode.render() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Release the sandboxes. A finished episode's `metrics` stay available.

        A fork leaves them to the next fork of its original, and they end when that closes.
        """
        if self._runtime:
            (self._runtime.close if self._failed else self._runtime.release)()
        self._runtime = self._episode = self._pool = None
        self.agents = []

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling and copying make a fork. Trainers send environments to their workers so."""
        tasks = [self.catalogue.address(task) for task in self.tasks]
        saved = self.snapshot() if self._episode else None
        return _revive, (type(self), tasks, self.resolved_options(), saved)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, wanted: TaskName) -> Any:
        listed = next((task for task in self.tasks if task.name == wanted), None)
        return listed or self.catalogue.load(wanted)

    def _admit(self, agents: Iterable[str]) -> None:
        for agent in agents:
            if agent not in self.possible_agents:
                self.possible_agents.append(agent)
            if agent not in self.action_spaces:
                self.observation_spaces[agent] = UnicodeText(MAX_OBSERVATION)
                self.action_spaces[agent] = UnicodeText(self.options.limits.action_bytes)

    def _prepare_runtime(self, episode: AnyEpisode, deltas: Mapping[str, Delta] | None) -> None:
        self._last_metrics, self._pool = None, Pool.shared()
        if self._runtime and self._failed:  # Whatever failed may be one of its parts.
            self._runtime.close()
        self._runtime = self._runtime or Runtime(
            sandbox.backend(self.options.sandbox, self.options.image)
        )
        episode.runtime = self._runtime
        self._admit(episode.team())
        self._runtime.start({agent: episode.spec(agent) for agent in episode.team()})
        self._runtime.set(episode.origins(), deltas)

    def _observe(self) -> Start:
        state = self.episode.state
        self.agents = [] if state.end_reason else list(state.seats)
        seen = {agent: observe(self.episode, agent) for agent in state.seats}
        if state.end_reason:
            self._last_metrics = self.metrics()
            for _, info in seen.values():
                info["metrics"] = copy.deepcopy(self._last_metrics)
        return {a: text for a, (text, _) in seen.items()}, {a: i for a, (_, i) in seen.items()}

    def _outcome(self) -> Outcome:
        observations, infos = self._observe()
        reason, weights = self.episode.state.end_reason, self.options.reward
        rewards = {
            agent: float(sum(w * info["reward_parts"][part] for part, w in weights.items()))
            for agent, info in infos.items()
        }
        terminations = dict.fromkeys(infos, reason == "finished")
        truncations = dict.fromkeys(infos, reason not in (None, "finished"))
        return observations, rewards, terminations, truncations, infos

    def _running(self) -> AnyEpisode:
        self._check_sound()
        if self.episode.state.end_reason:
            raise TaskError("The episode is over: call reset() to start another.")
        return self.episode

    def _check_sound(self) -> None:
        if self._failed:
            raise InfrastructureError("An earlier call failed partway: call reset() or restore().")

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """A step that fails partway must not be built on, or its reward would be wrong."""
        try:
            yield
        except BaseException as error:
            self._failed = True
            if isinstance(error, OSError):
                raise InfrastructureError(f"This machine failed the episode: {error}") from error
            raise
        self._failed = False


def _revive(
    env_type: type[TeamEnv], tasks: list[str], options: dict[str, Any], saved: Snapshot | None
) -> TeamEnv:
    env = env_type(tasks, **options)
    if saved:
        env.restore(saved)
    return env
