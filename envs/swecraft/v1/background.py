"""Work that goes on beside an episode's steps, and whose result a later step takes."""

import collections
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from teamgym import threads
from teamgym.cancellation import Cancellation

R = TypeVar("R")


class BackgroundQueue(Generic[R]):
    """Runs jobs in order. Dropping a queue that has had a job requests the `cancellation`.

    It holds no state of the episode's: a fork has an empty queue, and starts what it needs.

    Args:
        cancellation: The episode's, which ends the jobs.
        width: How many run at once. A job waits for the one that many places ahead of it.
    """

    def __init__(self, cancellation: Cancellation, width: int = 1) -> None:
        self._jobs: dict[Hashable, Future[R]] = {}
        self._ahead = collections.deque[Future[R] | None]([None] * width, maxlen=width)
        self._cancellation = cancellation

    def find(self, key: Hashable) -> Future[R] | None:
        """The job under `key`, if one has been started."""
        return self._jobs.get(key)

    def start(self, key: Hashable, prepare: Callable[[], Callable[[], R]]) -> Future[R]:
        """The job under `key`. If there is none, `prepare` makes it now, on the caller's thread."""
        if not self._jobs:
            weakref.finalize(self, self._cancellation.request)
        if key not in self._jobs:
            job = threads.start(_run_after, self._ahead[0], self._cancellation, prepare())
            self._ahead.append(job)
            self._jobs[key] = job
        return self._jobs[key]


def _run_after(previous: Future[R] | None, cancellation: Cancellation, job: Callable[[], R]) -> R:
    if previous:
        wait([previous])
    with cancellation.covering():
        return job()
