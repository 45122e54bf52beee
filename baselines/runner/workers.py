"""Episodes on Ray: long-lived workers that each hold many at once."""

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

ATTEMPTS = 3
"""How many workers an episode may lose before it counts as an error."""

_PATIENCE = 600
"""Seconds to wait while no worker is up, as when a cluster is full or is growing."""


class Worker:
    def prepare(self, code: shipping.Parcel | list[str], variables: Mapping[str, str]) -> None:
        """Keys come by this call rather than in a `runtime_env`, which Ray writes to its logs."""
        os.environ.update(variables)
        if isinstance(code, list):
            sys.path[:0] = code
        elif code.files:
            sys.path.insert(0, str(code.unpack()))
        self._warm_graders = Pool.shared()

    def play(self, job: Job, task: shipping.Parcel | None) -> Played:
        return play(job, str(task.unpack()) if task else None)


def on_ray(
    plan: Plan, jobs: Iterator[Job], workers: int | None, address: str | None, concurrency: int
) -> Generator[Played, None, None]:
    """Results as they finish. On a cluster, the default is a worker for each CPU."""
    variables = {name: os.environ[name] for name in plan.variables if name in os.environ}
    with cluster.connect(address, **({} if address else {"num_cpus": workers})) as private:
        if private:  # Its workers see this machine's files, but were started under another HOME.
            variables["HOME"] = os.path.expanduser("~")
        code = list(map(os.path.abspath, sys.path)) if private else shipping.code()
        folders = set() if private else {job.folder for job in plan.jobs if not _is_built_in(job)}
        tasks = {folder: ray.put(shipping.task(folder)) for folder in folders}
        size = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        crew = _Crew(concurrency, (code, variables), tasks)
        try:
            yield from crew.work(jobs, min(size, len(plan.jobs)))
        finally:
            for member in crew.members:
                ray.kill(member.actor)


def _is_built_in(job: Job) -> bool:
    return job.env.__module__.startswith("teamgym.") and not os.path.isabs(job.address)


@dataclass(eq=False)
class _Member:
    actor: Any
    ready: bool = False
    calls: dict[Any, Job | None] = field(default_factory=dict)
    """What it is doing: jobs, or `prepare`."""


class _Crew:
    """Hands out jobs, and replaces a worker that dies."""

    def __init__(self, concurrency: int, setup: tuple[Any, ...], tasks: Mapping[Path, Any]) -> None:
        self.members: list[_Member] = []
        self._concurrency, self._setup, self._tasks = concurrency, setup, tasks
        self._again: deque[Job] = deque()
        self._losses: Counter[str] = Counter()
        self._failed_starts = 0

    def work(self, jobs: Iterator[Job], size: int) -> Iterator[Played]:
        for _ in range(size):
            self._hire()
        last_up, exhausted = time.monotonic(), False
        while True:
            while member := self._with_room(self._again[0] if self._again else None):
                job = self._again.popleft() if self._again else next(jobs, None)
                if job is None:
                    exhausted = True
                    break
                member.calls[member.actor.play.remote(job, self._tasks.get(job.folder))] = job
            owners = {call: member for member in self.members for call in member.calls}
            playing = any(member.ready and member.calls for member in self.members)
            if exhausted and not (playing or self._again):
                return
            if playing:
                last_up = time.monotonic()
            elif time.monotonic() - last_up > _PATIENCE:
                raise InfrastructureError(f"Ray has had no CPU for a worker in {_PATIENCE} s.")
            for call in ray.wait(list(owners), timeout=5)[0]:
                yield from self._collect(owners[call], call)

    def _hire(self) -> None:
        kind: Any = ray.remote(Worker)
        actor = kind.options(
            num_cpus=1, max_concurrency=self._concurrency, scheduling_strategy="SPREAD"
        ).remote()
        self.members.append(_Member(actor, calls={actor.prepare.remote(*self._setup): None}))

    def _with_room(self, job: Job | None) -> _Member | None:
        loads = {m: sum(map(self._weight, m.calls.values())) for m in self.members if m.ready}
        roomy = (m for m, load in loads.items() if load + self._weight(job) <= self._concurrency)
        return min(roomy, key=loads.__getitem__, default=None)

    def _weight(self, job: Job | None) -> int:
        """A last attempt has a worker to itself, so an episode that kills workers fails alone."""
        return self._concurrency if job and self._losses[job.id] >= ATTEMPTS - 1 else 1

    def _collect(self, member: _Member, call: Any) -> Iterator[Played]:
        job = member.calls.pop(call)
        try:
            played = ray.get(call)
        except RayError as error:
            lost = not isinstance(error, RayTaskError)
            if job is None:
                self._failed_starts += 1
                if self._failed_starts > ATTEMPTS * len(self.members):
                    raise InfrastructureError(f"Ray's workers fail to start: {error}") from None
            elif lost and self._losses[job.id] + 1 < ATTEMPTS:
                self._losses[job.id] += 1
                self._again.append(job)
            else:
                cause = f"It lost {ATTEMPTS} workers. " * lost + str(error)[-2000:]
                yield Played(result_of(job, {"status": "error", "error": cause}))
            if lost or job is None:
                self._replace(member)
        else:
            member.ready, self._failed_starts = True, 0
            if job:
                yield played

    def _replace(self, member: _Member) -> None:
        """Its other episodes went with it."""
        jobs = [job for job in member.calls.values() if job]
        self._losses.update(job.id for job in jobs)
        self._again.extend(jobs)
        self.members.remove(member)
        ray.kill(member.actor)
        self._hire()
