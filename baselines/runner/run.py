"""Many episodes, into a folder: what `teamgym run` does."""

import contextlib
import itertools
import logging
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

from teamgym import cache, extras, registry, threads
from teamgym.baselines.llm import LLM
from teamgym.baselines.runner import plan
from teamgym.baselines.runner.event_files import RunEvents
from teamgym.baselines.runner.plan import Job
from teamgym.baselines.runner.play import Played, play
from teamgym.baselines.runner.results import EpisodeResult, RunFolder
from teamgym.envs.base.env import TaskName
from teamgym.envs.base.players import Players
from teamgym.errors import NotInstalledError, TaskError
from teamgym.model import ChatModel
from teamgym.sandbox.pool import Pool

logger = logging.getLogger(__name__)

_MOST_SECONDS_BETWEEN_STARTS = 0.1
"""An episode starts when the one before has been reset, or after this long.

Hundreds that started together would also step and end together, and leave the machine idle between.
"""


@dataclass(frozen=True)
class Run:
    """A run's folder and its results so far."""

    folder: Path
    results: list[EpisodeResult]
    planned: int
    """How many episodes the whole run has."""
    resumed: int
    """How many of the results were there before."""

    @property
    def errors(self) -> list[EpisodeResult]:
        """The results of the episodes that failed."""
        return [result for result in self.results if result.status == "error"]


def run(
    env: str,
    task: TaskName | Sequence[TaskName] | None = None,
    *,
    policy: Players = "llm",
    model: ChatModel | Mapping[str, object] | str | None = None,
    split: str | None = None,
    catalogue: TaskName | None = None,
    seeds: int | Iterable[int] = 1,
    clock: str = "steps",
    out: str | os.PathLike[str] | None = None,
    sweep: Mapping[str, Sequence[object]] | None = None,
    options: Mapping[str, object] | None = None,
    workers: int | None = None,
    address: str | None = None,
    concurrency: int = 8,
    token_budget: int | None = None,
    total_tokens: int | None = None,
    check: bool = True,
    on_progress: Callable[[Run], object] | None = None,
    **more_options: object,
) -> Run:
    """Play every task with every seed, under each combination of the swept values.

    The same call resumes the run in `out`, and plays again the episodes that had an error.

    Args:
        env: An environment's name, or `module:Class`.
        task: Tasks' names or folders. By default the environment's default task.
        policy: Who plays, in any form that `rollout` takes.
        model: For the seats whose policy is `"llm"`.
        split: Play every task of this split.
        catalogue: A folder or an installed package whose tasks are used in place of the
            environment's own. Without `task` or `split`, all of them are played.
        seeds: The seeds, or how many to play from 0.
        clock: When agents act, as for `rollout`.
        out: The run's folder. By default one under `runs/`, named after the configuration.
        sweep: The values to compare, by option or under `"policy"`.
        options: The environment's options. Other keywords are options too.
        workers: How many processes play, on Ray. By default this one does.
        address: A Ray cluster to join.
        concurrency: How many episodes each process holds at once.
        token_budget: An episode ends once its team has spent this.
        total_tokens: No episode starts once the run has spent this.
        check: Before anything is played, see that this machine has what the environment needs,
            and try each model with one short call. A run on a cluster does neither.
        on_progress: Called at the start and after each episode.

    Returns:
        The run. An episode that failed is a result with `status="error"`, not an exception.

    Raises:
        TaskError: The request is wrong, or `out` holds another run.
        InfrastructureError: The machine lacks something, or `out` can't be written.
    """
    counts = {"workers": workers, "concurrency": concurrency}
    counts |= {"token_budget": token_budget, "total_tokens": total_tokens}
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and count >= 1):
            raise TaskError(f"{name} must be a whole number from 1, not {count!r}.")
    if workers or address:
        extras.require("ray", "Running on workers")
    options = {**(options or {}), **more_options}
    env_type = registry.environment(env)
    tasks = plan.choose_tasks(env_type, task, split, catalogue)
    planned = plan.make(
        env_type, tasks, policy, model, seeds, options, sweep or {}, token_budget, clock
    )
    name = f"{planned.config['env']}-{cache.digest(planned.config)[:8]}"
    path = Path("runs", name) if out is None else Path(out).expanduser()
    if check and not address and not RunFolder(path, planned).is_finished():
        _check_before_playing(planned)
    with RunFolder(path, planned) as folder, RunEvents(path, planned) as events:
        resumed, spent = len(folder.results), 0
        logger.info("%s: %d episodes, of which %d are done", path, len(planned.jobs), resumed)

        def so_far() -> Run:
            return Run(path, list(folder.results.values()), len(planned.jobs), resumed)

        for result in folder.results.values():
            events.add(result)
            spent += result.tokens
        if on_progress:
            on_progress(so_far())
        left = [job for job in planned.jobs if job.id not in folder.results]
        jobs = itertools.takewhile(lambda _: total_tokens is None or spent < total_tokens, left)
        if left and (workers or address):
            from teamgym.baselines.runner.workers import on_ray

            outcomes = on_ray(planned, jobs, workers, address, concurrency, path)
        else:
            outcomes = _in_threads(jobs, min(concurrency, len(left)), path)
        with contextlib.closing(outcomes):
            for played in outcomes:
                folder.add(played.result, played.files)
                events.add(played.result)
                spent += played.result.tokens
                if on_progress:
                    on_progress(so_far())
        return Run(path, folder.in_order(), len(planned.jobs), resumed)


def _check_before_playing(planned: plan.Plan) -> None:
    """Raise now what every episode would otherwise fail with."""
    first = planned.jobs[0]
    with first.env(first.address, **first.options) as env:
        tools = env.tools(env.possible_agents[0])
        try:
            env.reset(seed=first.seed)
        except NotInstalledError:
            raise
        except Exception as error:  # It may be this task's alone, and its episode will report it.
            logger.info("A trial reset of %s failed: %s", first.task, error)
    for model in {repr(model): model for model in planned.models}.values():
        logger.info("Trying the model %s", model.name)
        model.probe(tools if isinstance(model, LLM) else ())


def _in_threads(jobs: Iterator[Job], concurrency: int, out: Path) -> Generator[Played, None, None]:
    _graders = Pool.shared()  # Holding the pool keeps its graders warm between episodes.
    stop = threading.Event()
    running: set[Future[Played]] = set()
    try:
        with threads.room_for(concurrency):
            while True:
                for job in itertools.islice(jobs, concurrency - len(running)):
                    has_begun = threading.Event()
                    running.add(threads.start(play, job, stop=stop, out=out, has_begun=has_begun))
                    has_begun.wait(_MOST_SECONDS_BETWEEN_STARTS)
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
    finally:
        stop.set()
