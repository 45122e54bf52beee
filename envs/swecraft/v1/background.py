"""Work that goes on beside an episode's steps, and whose result a later step takes."""

import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from teamgym import threads
from teamgym.cancellation import Cancellation

R = TypeVar("R")


class BackgroundQueue(Generic[R]):
    """Runs jobs one at a time, in order, until `cancellation` ends them or the queue is dropped.

    It holds no state of the episode's: a fork has an empty queue, and starts what it needs.
    """

    def __init__(self, cancellation: Cancellation) -> None:
        self._jobs: dict[Hashable, Future[R]] = {}
        self._last: Future[R] | None = None
        self._cancellation = cancellation
        weakref.finalize(self, cancellation.request)

    def start(self, key: Hashable, prepare: Callable[[], Callable[[], R]]) -> Future[R]:
        """The job under `key`. If there is none, `prepare` makes it now, on the caller's thread."""
        if key not in self._jobs:
            self._last = threads.start(_run_after, self._last, self._cancellation, prepare())
            self._jobs[key] = self._last
        return self._jobs[key]


def _run_after(previous: Future[R] | None, cancellation: Cancellation, job: Callable[[], R]) -> R:
    if previous:
        wait([previous])
    with cancellation.covering():
        return job()
