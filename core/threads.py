"""Work that mostly waits, on threads that never hold up Ctrl-C."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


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
