"""The PettingZoo face of an episode."""

import contextlib
import copy
import logging
import math
import numbers
import os
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, cast

from teamgym import sandbox
from teamgym.envs.base import awaiting, loop, snapshot, timed_loop
from teamgym.envs.base.clock import Clock
from teamgym.envs.base.definition import Definition, T
from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.observations import observe
from teamgym.envs.base.options import MACHINE_OPTIONS, StoredOptions
from teamgym.envs.base.outcome import Outcome, Start
from teamgym.envs.base.panels import Panel
from teamgym.envs.base.runtime import Delta, Runtime
from teamgym.envs.base.snapshot import Snapshot
from teamgym.envs.base.state import SeatState
from teamgym.envs.base.tools import tools_of
from teamgym.envs.base.view import EpisodeView
from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.policy import Action, Metrics, Policy, ToolSchema
from teamgym.sandbox.pool import Pool
from teamgym.schema import check_format
from teamgym.tasks.catalogue import CatalogueName, TaskName

__all__ = ["Outcome", "PolicyFactory", "Start", "TaskName", "TeamEnv"]

logger = logging.getLogger(__name__)

PolicyFactory: TypeAlias = Callable[["TeamEnv", str], Policy]
"""Makes the player of one seat, given the environment after its reset."""


class TeamEnv(Definition[T]):
    """A team of agents at work on a task. Making one is cheap: sandboxes start at `reset`.

    A benchmark is a subclass that sets `policies` and the attributes of `Definition`.

    Args:
        task: A task's name or folder, or a list of them from which each episode's seed draws one.
            By default it is `default_task`, or every task of a given `catalogue`.
        catalogue: A folder or an installed package of tasks, to use in place of ours.
        **options: The fields of `options_type`.

    Raises:
        TaskError: A task or an option is wrong.
    """

    policies: ClassVar[Mapping[str, PolicyFactory]]
    """Its scripted policies, `oracle` among them."""

    def __init__(
        self,
        task: TaskName | Sequence[TaskName] | None = None,
        *,
        catalogue: CatalogueName | None = None,
        **options: object,
    ) -> None:
        super().__init__(task, catalogue=catalogue, **options)
        self._episode: AnyEpisode | None = None
        self._runtime: Runtime | None = None
        self._pool: Pool | None = None
        self._failed = False
        self._last_metrics: Metrics | None = None

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Start:  # type: ignore[override]
        """Start an episode.

        Args:
            seed: Decides all that is random in it. By default it follows from the last episode's.
            options: `task` chooses the task and `clock` the clock. The keys in the options'
                `per_episode` replace those options from now on. Other keys are ignored, as
                PettingZoo requires.

        Returns:
            Each agent's first observation, which opens with its brief, and its info.

        Raises:
            TaskError: The seed, the task or an option is wrong.
            InfrastructureError: A download or a sandbox failed.
        """
        if seed is None:
            last = f"after {self._episode.state.seed}" if self._episode else None
            seed = random.Random(last).getrandbits(31)
        if not isinstance(seed, numbers.Integral):
            raise TaskError(f"A seed is a whole number, not {seed!r:.80}.")
        seed, options = int(seed), options or {}
        clock = Clock.parse(options.get("clock", "steps"))
        if wanted := options.get("task"):
            task = self.tasks.find(cast(TaskName, wanted))
        else:
            task = random.Random(f"task {seed}").choice(self.tasks)
        if changes := {key: options[key] for key in self.options.per_episode if key in options}:
            self.options = self.options_type.parse(dict(self.options) | changes, "reset's options")
        logger.info("Starting %s on %s with seed %d", self.metadata["name"], task.name, seed)
        episode = self.new_episode(task)
        episode.state = episode.state_type(seed=seed, clock=str(clock))
        with self._changing():
            self._prepare_runtime(episode, None)
            heads = {repo: origin.commit for repo, origin in episode.runtime.origins.items()}
            episode.state.heads = heads
            episode.state.seats = {agent: SeatState(bases=dict(heads)) for agent in episode.team()}
            episode.begin()
            loop.show(episode)
            self._episode = episode
            return self._observe()

    def step(self, actions: Mapping[str, Action | None]) -> Outcome:  # type: ignore[override]
        """Play one turn for each active agent that has an action.

        An agent's mistake, such as a malformed call, is no error: it is told in its observation.

        Args:
            actions: By agent, a tool call or a list of them. An agent that is left out, or that
                is not active, does nothing and spends nothing.

        Returns:
            The observations, rewards, terminations, truncations and infos, each by agent.

        Raises:
            TaskError: No episode is running, or `actions` names an unknown agent.
            InfrastructureError: teamgym or the machine failed. Call `reset` or `restore` next.
        """
        episode = self._running()
        if not isinstance(actions, Mapping):
            raise TaskError("step takes a dict of actions by agent id.")
        for agent in actions:
            if agent not in self.action_spaces:
                raise TaskError(unknown("agent", agent, self.possible_agents))
        play = timed_loop.step if episode.state.is_timed else loop.step
        with self._changing():
            play(episode, actions, self.max_cycles)
            return self._outcome()

    async def areset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> Start:
        """`reset`, awaitable. If it is cancelled, it still runs to its end first."""
        return await awaiting.in_thread(lambda: self.reset(seed=seed, options=options))

    async def astep(self, actions: Mapping[str, Action | None]) -> Outcome:
        """`step`, awaitable. Cancelling it stops its commands, as `interrupt` does."""
        return await awaiting.in_thread(lambda: self.step(actions), self.interrupt)

    def interrupt(self) -> None:
        """Stop the running commands, from any thread. Call `reset` or `restore` to play again."""
        if runtime := self._runtime:
            runtime.interrupt()

    def set_time(self, seconds: float) -> None:
        """Set the time of the next step, under the clock `wall` or `tokens`.

        Raises:
            TaskError: The clock is `steps`, or the time would go back.
        """
        state = self._running().state
        if not state.is_timed:
            raise TaskError('The clock steps has no time: reset with options={"clock": "wall"}.')
        if not state.time <= seconds < math.inf:
            raise TaskError(f"The time is {state.time} seconds, and can't be set to {seconds}.")
        state.time = float(seconds)

    def end(self) -> Outcome:
        """End the episode now, handing all work in. It returns and raises as `step` does."""
        episode = self._running()
        with self._changing():
            loop.conclude(episode, "ended")
            loop.show(episode)
            return self._outcome()

    def charge(self, agent: str, *, tokens: int) -> None:
        """Record that the model of `agent` has spent `tokens` more.

        Raises:
            TaskError: The agent is unknown, or the count is negative.
        """
        seats = self.episode.state.seats
        if agent not in seats:
            raise TaskError(unknown("agent", agent, seats))
        if tokens < 0:
            raise TaskError(f"Cannot charge {tokens} tokens.")
        seats[agent].tokens += int(tokens)

    @property
    def episode(self) -> AnyEpisode:
        """The current episode's rules and state, for its own benchmark. Others use `view`."""
        if self._episode is None:
            raise TaskError("There is no episode: call reset() first.")
        return self._episode

    @property
    def view(self) -> EpisodeView:
        """The current episode, for wrappers and tools to read. It needs a `reset` first."""
        return EpisodeView(self.episode)

    @property
    def task(self) -> T:
        """The current episode's task, or the first one before any reset."""
        return cast(T, self._episode.task) if self._episode else self.tasks[0]

    def tools(self, agent: str) -> list[ToolSchema]:
        """The tools of `agent`, as OpenAI function schemas.

        Raises:
            TaskError: The agent is unknown.
        """
        playing = self._episode is not None and agent in self.agents
        for episode in [self.episode] if playing else self._example_episodes():
            if agent in episode.team():
                tools = tools_of(type(episode))
                return [tools[name].schema for name in episode.tool_names(agent)]
        raise TaskError(unknown("agent", agent, self.possible_agents))

    def metrics(self) -> Metrics:
        """The figures so far, of which `score` is the headline. Asking changes nothing.

        Raises:
            TaskError: There has been no `reset`.
        """
        if self._episode is None and self._last_metrics is not None:
            return copy.deepcopy(self._last_metrics)
        state = self.episode.state
        timing = {"seconds": state.time} if state.is_timed else {}
        return self.episode.metrics() | {
            **timing,
            "steps": state.step,
            "turns": {agent: seat.turns for agent, seat in state.seats.items()},
            "tokens": {agent: seat.tokens for agent, seat in state.seats.items()},
            "messages": sum(seat.messages for seat in state.seats.values()),
            "end_reason": state.end_reason,
        }

    def panels(self) -> Sequence[Panel]:
        """What the report shows of this finished episode, besides its turns and its diffs."""
        return list(type(self).report_panels(self.episode))

    def snapshot(self) -> Snapshot:
        """The running episode as plain data, which `restore` takes in any process.

        Raises:
            TaskError: There has been no `reset`.
            InfrastructureError: The last step failed, or a workspace is past its size limit.
        """
        self._check_sound()
        address = self.catalogue.address(self.episode.task)
        return snapshot.take(self.episode, self.metadata["name"], address, self.resolved_options())

    def restore(self, saved: Snapshot) -> Start:
        """Return to the snapshot `saved`, taking on the options that it was made under.

        Returns:
            The observations and infos that the agents had then.

        Raises:
            TaskError: It is of another environment or a newer release, or its task has changed.
        """
        if not isinstance(saved, Snapshot):
            raise TaskError(f"restore takes what snapshot() returns, not {type(saved).__name__}.")
        check_format(saved.format, snapshot.FORMAT, "The snapshot")
        if saved.env != self.metadata["name"]:
            raise TaskError(f"The snapshot is of {saved.env}, not of {self.metadata['name']}.")
        if self._episode and self._episode.task.hash == saved.task_hash:
            task = self._episode.task
        else:
            task = self.tasks.find_version(saved.task, saved.task_hash)
        here = {name: getattr(self.options, name) for name in MACHINE_OPTIONS}
        self.options = self.options_type.parse(saved.options | here, "The snapshot's options")
        self.max_cycles = saved.options["max_cycles"]
        episode = self.new_episode(task)
        episode.state = saved.read_state(episode.state_type)
        with self._changing():
            self._prepare_runtime(episode, saved.deltas())
            episode.runtime.store.load(saved.objects)
            self._episode = episode
            return self._observe(again=True)

    def fork(self) -> Self:
        """An independent copy of the running episode. It raises as `snapshot` does."""
        self._check_sound()
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        clone._runtime = self.episode.runtime.for_fork()
        clone.possible_agents, clone.observation_spaces, clone.action_spaces = [], {}, {}
        clone._admit(self.possible_agents)
        clone.restore(self.snapshot())
        return clone

    def export(self, folder: str | os.PathLike[str]) -> Path:
        """Write the integrated work into `folder` as ordinary git repositories, and return it.

        Raises:
            TaskError: The folder exists and is not empty.
        """
        episode, target = self.episode, Path(folder)
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise TaskError(f"Cannot export to {target}: it exists and is not an empty folder.")
        for repo, head in episode.state.heads.items():
            episode.runtime.store.export(episode.runtime.origins[repo], head, target / repo)
        return target

    def render(self) -> str | None:
        """The team and its progress as text, if `render_mode` is `ansi`."""
        return self.episode.render() if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Release the sandboxes. A finished episode's `metrics` stay available.

        A fork's sandboxes are kept for the next fork to reuse, until the original closes.
        """
        self._forget_inherited_runtime()
        if self._runtime and self._failed:
            self._runtime.close()
        elif self._runtime:
            self._runtime.release()
        self._runtime = self._episode = self._pool = None
        self.agents = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling and copying make a fork. Trainers send environments to their workers so."""
        options = self.resolved_options() | {"catalogue": self._catalogue_folder}
        saved = self.snapshot() if self._episode else None
        return _revive, (type(self), self.tasks.addresses(), options, saved)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await awaiting.in_thread(self.close)

    def _prepare_runtime(self, episode: AnyEpisode, deltas: Mapping[str, Delta] | None) -> None:
        self._forget_inherited_runtime()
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

    def _forget_inherited_runtime(self) -> None:
        """In a child of `os.fork`, leave the parent's sandboxes to the parent."""
        if self._runtime and self._runtime.is_inherited:
            self._runtime = None

    def _observe(self, *, again: bool = False) -> Start:
        state = self.episode.state
        self.agents = [] if state.end_reason else list(state.seats)
        seen = {agent: observe(self.episode, agent, again=again) for agent in state.seats}
        if state.end_reason:
            self._last_metrics = self.metrics()
            for _, info in seen.values():
                info["metrics"] = self.public_metrics(self._last_metrics)
        observations = {agent: text for agent, (text, _) in seen.items()}
        return Start(observations, {agent: info for agent, (_, info) in seen.items()})

    def _outcome(self) -> Outcome:
        observations, infos = self._observe()
        reason, weights = self.episode.state.end_reason, self.options.reward
        rewards = {
            agent: float(sum(w * info["reward_parts"][part] for part, w in weights.items()))
            for agent, info in infos.items()
        }
        terminations = dict.fromkeys(infos, reason == "finished")
        truncations = dict.fromkeys(infos, reason not in (None, "finished"))
        return Outcome(observations, rewards, terminations, truncations, infos)

    def _running(self) -> AnyEpisode:
        self._check_sound()
        if self.episode.state.end_reason:
            raise TaskError("The episode is over: call reset() to start another.")
        return self.episode

    def _check_sound(self) -> None:
        if self._failed:
            raise InfrastructureError("An earlier call failed partway: call reset() or restore().")
        if self._runtime and self._runtime.is_inherited:
            raise TaskError(
                "This episode's sandboxes belong to the parent process. In a child of os.fork(), "
                "call reset(), or restore() a snapshot that the parent took."
            )
        if self._runtime:
            self._runtime.check_not_interrupted()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Marks the episode as failed if the block raises: its later rewards could be wrong."""
        try:
            yield
        except BaseException as error:
            self._failed = True
            if isinstance(error, OSError):
                raise InfrastructureError(f"This machine failed the episode: {error}") from error
            raise
        self._failed = False


def _revive(
    env_type: type[TeamEnv], tasks: list[str], options: StoredOptions, saved: Snapshot | None
) -> TeamEnv:
    env = env_type(tasks, **options)
    if saved:
        env.restore(saved)
    return env
