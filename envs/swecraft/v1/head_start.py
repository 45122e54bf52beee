"""Uses the time before an episode's first release to read what it will be compared with."""

import functools
import threading
import time
from collections.abc import Callable, Sequence

from teamgym.cancellation import Cancellation
from teamgym.envs.swecraft.v1.background import BackgroundQueue

SLOW_SECONDS = 4.0
"""An episode that is over sooner, as a script's often is, starts nothing that it may not need."""

Job = Callable[[], object]


class HeadStart:
    """Runs lists of jobs side by side, each list in order, until it is stopped.

    The jobs only fill caches. One that fails, or is never run, is done when its result is needed.
    """

    def __init__(self, cancellation: Cancellation, *lists: Sequence[Job]) -> None:
        self._lists, self._queue = lists, BackgroundQueue[None](cancellation, width=len(lists))
        self._made_at, self._stopped = time.monotonic(), threading.Event()

    def begin_if_slow(self) -> None:
        """Begin, once, if `SLOW_SECONDS` have passed since this was made."""
        if time.monotonic() - self._made_at >= SLOW_SECONDS:
            for index in range(len(self._lists)):
                self._queue.start(index, functools.partial(self._prepare, index))

    def stop(self) -> None:
        """Start no more jobs. Those in progress run to their end."""
        self._stopped.set()

    def _prepare(self, index: int) -> Callable[[], None]:
        return functools.partial(_run_until, self._stopped, self._lists[index])


def _run_until(stopped: threading.Event, jobs: Sequence[Job]) -> None:
    for job in jobs:
        if stopped.is_set():
            return
        job()
