"""Work that mostly waits, on threads that never hold up Ctrl-C."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_WAKINGS_A_SECOND = 5000


def start(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> Future[R]:
    """Run `work` on a daemon thread. Python would wait for an executor's threads at exit."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work(*args, **kwargs))
        except BaseException as failure:
            future.set_exception(failure)

    threading.Thread(target=run, daemon=True).start()
    return future


def side_by_side(jobs: Iterable[Callable[[], object]]) -> None:
    """Run `jobs` on a thread each, wait for all of them, and then raise the first failure."""
    futures = []
    for job in jobs:
        try:
            futures.append(start(job))
        except RuntimeError:  # Python starts no thread once it is shutting down.
            job()
    wait(futures)
    for future in futures:
        future.result()


@contextlib.contextmanager
def room_for(count: int) -> Iterator[None]:
    """Let `count` threads wait for Python's global lock without starving the one that holds it.

    Each waiting thread wakes once in every switch interval, which is 5 ms by default. With a
    thousand, that takes whole cores, so the queue never clears. Within the block it is longer.
    """
    before = sys.getswitchinterval()
    sys.setswitchinterval(max(before, count / _MOST_WAKINGS_A_SECOND))
    try:
        yield
    finally:
        sys.setswitchinterval(before)


class Turns:
    """Lets a few threads work at once, while the rest queue.

    Args:
        width: How many may work at once, long turns aside.
        long_seconds: A turn that has lasted this long no longer keeps the next one waiting.
        most: How many may work at once, long turns included.
    """

    def __init__(self, width: int, long_seconds: float, most: int = sys.maxsize) -> None:
        self._width, self._long_seconds, self._most = width, long_seconds, most
        self._queue, self._ended = threading.Lock(), threading.Condition()
        self._began_at: list[float] = []
        """When each current turn began, oldest first."""

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        """Wait for a turn, which lasts as long as the block."""
        with self._queue, self._ended:
            while (seconds := self._seconds_to_wait()) != 0:
                self._ended.wait(seconds)
            began = time.monotonic()
            self._began_at.append(began)
        try:
            yield
        finally:
            with self._ended:
                self._began_at.remove(began)
                self._ended.notify()

    def _seconds_to_wait(self) -> float | None:
        """Until another turn may begin, if none ends first. None means that one must end."""
        if len(self._began_at) >= self._most:
            return None
        if len(self._began_at) < self._width:
            return 0
        return max(0, self._began_at[-self._width] + self._long_seconds - time.monotonic())
