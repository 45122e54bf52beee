"""Episodes on Ray: long-lived workers that each hold many at once."""

import logging
import os
import sys
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from teamgym.baselines.runner import cluster, shipping
from teamgym.baselines.runner.plan import Job, Plan
from teamgym.baselines.runner.play import Played, play, result_of
from teamgym.errors import InfrastructureError
from teamgym.sandbox.pool import Pool

logger = logging.getLogger(__name__)

ATTEMPTS = 3
"""How many workers an episode may lose before it counts as an error."""

_SECONDS_WITHOUT_WORKERS = 600
"""Seconds to wait while no worker is up, as when a cluster is full or is growing."""


class Worker:
    """A Ray actor that plays episodes, each on a thread."""

    def prepare(
        self, code: shipping.PackedFolder | list[str], variables: Mapping[str, str]
    ) -> None:
        """Make the user's code importable, and set the models' environment variables.

        API keys come by this call rather than in a `runtime_env`, which Ray writes to its logs.

        Args:
            code: The user's modules, or their folders if the worker shares the driver's files.
            variables: Environment variables to set.
        """
        os.environ.update(variables)
        if isinstance(code, list):
            sys.path[:0] = code
        elif code.files:
            sys.path.insert(0, str(code.unpack()))
        self._warm_graders = Pool.shared()

    def play(self, job: Job, task: shipping.PackedFolder | None, out: Path | None) -> Played:
        """Play a job, on the task's files if they were sent with it."""
        return play(job, str(task.unpack()) if task else None, out=out)


def on_ray(
    plan: Plan,
    jobs: Iterator[Job],
    workers: int | None,
    address: str | None,
    concurrency: int,
    out: Path,
) -> Generator[Played, None, None]:
    """Results as they finish. On a cluster, the default is a worker for each CPU."""
    variables = {name: os.environ[name] for name in plan.variables if name in os.environ}
    options = {} if address else {"num_cpus": workers}
    with cluster.connect(address, **options) as private:
        if private:  # Its workers see this machine's files, but were started under another HOME.
            variables["HOME"] = os.path.expanduser("~")
        code = list(map(os.path.abspath, sys.path)) if private else shipping.pack_code()
        size = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        pool = _WorkerPool(concurrency, (code, variables), out.resolve() if private else None)
        try:
            yield from pool.work(jobs, min(size, len(plan.jobs)))
        finally:
            for worker in pool.workers:
                ray.kill(worker.actor)


def _is_built_in(job: Job) -> bool:
    return job.env.__module__.startswith("teamgym.") and not os.path.isabs(job.address)


@dataclass(eq=False)
class _WorkerHandle:
    """The driver's record of one `Worker`."""

    actor: Any
    ready: bool = False
    calls: dict[Any, Job | None] = field(default_factory=dict)
    """The job of each call in progress, by Ray's reference. None stands for `prepare`."""


class _WorkerPool:
    """Hands out jobs, and replaces a worker that dies."""

    def __init__(self, concurrency: int, setup: tuple[Any, ...], out: Path | None) -> None:
        self.workers: list[_WorkerHandle] = []
        self._concurrency, self._setup = concurrency, setup
        self._shared_out = out
        """The run's folder, or None if the workers share no files with the driver."""
        self._to_retry: deque[Job] = deque()
        self._workers_lost: Counter[str] = Counter()
        self._failed_starts = 0

    def work(self, jobs: Iterator[Job], size: int) -> Iterator[Played]:
        """Play `jobs` on `size` workers, and yield each result as it comes."""
        for _ in range(size):
            self._start_worker()
        last_up, exhausted = time.monotonic(), False
        while True:
            while worker := self._least_busy(self._to_retry[0] if self._to_retry else None):
                job = self._to_retry.popleft() if self._to_retry else next(jobs, None)
                if job is None:
                    exhausted = True
                    break
                call = worker.actor.play.remote(job, self._task_files(job), self._shared_out)
                worker.calls[call] = job
            owners = {call: worker for worker in self.workers for call in worker.calls}
            playing = any(worker.ready and worker.calls for worker in self.workers)
            if exhausted and not (playing or self._to_retry):
                return
            if playing:
                last_up = time.monotonic()
            elif time.monotonic() - last_up > _SECONDS_WITHOUT_WORKERS:
                raise InfrastructureError(
                    f"Ray has had no CPU for a worker in {_SECONDS_WITHOUT_WORKERS} s."
                )
            for call in ray.wait(list(owners), timeout=5)[0]:
                yield from self._collect(owners[call], call)

    def _task_files(self, job: Job) -> shipping.PackedFolder | None:
        """Packed as each job starts, so that a large catalogue is never in memory at once."""
        if self._shared_out is None and not _is_built_in(job):
            return shipping.pack_task(job.folder)
        return None

    def _start_worker(self) -> None:
        kind: Any = ray.remote(Worker)
        actor = kind.options(
            num_cpus=1, max_concurrency=self._concurrency, scheduling_strategy="SPREAD"
        ).remote()
        self.workers.append(_WorkerHandle(actor, calls={actor.prepare.remote(*self._setup): None}))

    def _least_busy(self, job: Job | None) -> _WorkerHandle | None:
        """The least busy worker that has room for the job."""
        loads = {m: sum(map(self._weight, m.calls.values())) for m in self.workers if m.ready}
        roomy = (m for m, load in loads.items() if load + self._weight(job) <= self._concurrency)
        return min(roomy, key=loads.__getitem__, default=None)

    def _weight(self, job: Job | None) -> int:
        """A last attempt has a worker to itself, so an episode that kills workers fails alone."""
        return self._concurrency if job and self._workers_lost[job.id] >= ATTEMPTS - 1 else 1

    def _collect(self, worker: _WorkerHandle, call: Any) -> Iterator[Played]:
        job = worker.calls.pop(call)
        try:
            played = ray.get(call)
        except RayError as error:
            lost = not isinstance(error, RayTaskError)
            if job is None:
                self._failed_starts += 1
                if self._failed_starts > ATTEMPTS * len(self.workers):
                    raise InfrastructureError(f"Ray's workers fail to start: {error}") from None
            elif lost and self._workers_lost[job.id] + 1 < ATTEMPTS:
                self._workers_lost[job.id] += 1
                self._to_retry.append(job)
            else:
                cause = str(error)[-2000:]
                if lost:
                    cause = f"It lost {ATTEMPTS} workers. {cause}"
                yield Played(result_of(job, {"status": "error", "error": cause}))
            if lost or job is None:
                self._replace(worker)
        else:
            worker.ready, self._failed_starts = True, 0
            if job:
                yield played

    def _replace(self, worker: _WorkerHandle) -> None:
        """Start a worker in place of a dead one, and queue its episodes again."""
        jobs = [job for job in worker.calls.values() if job]
        logger.info("Replacing a worker that died, with %d more episodes on it", len(jobs))
        self._workers_lost.update(job.id for job in jobs)
        self._to_retry.extend(jobs)
        self.workers.remove(worker)
        ray.kill(worker.actor)
        self._start_worker()
