"""Between asyncio and the threads on which blocking work runs."""

import asyncio
import contextlib
import functools
import os
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from teamgym import threads

R = TypeVar("R")
_making_loop = threading.Lock()


async def any_done(futures: Collection[Future[Any]], timeout: float | None = None) -> None:
    """Wait until one of `futures` is done, or for `timeout` seconds. It cancels none of them."""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed since.
            loop.call_soon_threadsafe(woken.set)

    for future in futures:
        future.add_done_callback(wake)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await woken.wait()


async def in_thread(work: Callable[[], R], interrupt: Callable[[], object] | None = None) -> R:
    """Await `work`, which runs on a thread of its own.

    A thread can't be cancelled. So if the caller is, this calls `interrupt` until `work` has ended,
    and only then passes the cancellation on. Nothing is left running.
    """
    future = threads.start(work)
    try:
        await any_done([future])
    except asyncio.CancelledError:
        ended = threads.start(_interrupt_until_done, interrupt, future) if interrupt else future
        while not ended.done():
            with contextlib.suppress(asyncio.CancelledError):
                await any_done([ended])
        raise
    return future.result()


def background_loop() -> asyncio.AbstractEventLoop:
    """The event loop that runs coroutine policies for callers who have none.

    There is one for the whole process, since an async HTTP client belongs to a single loop.
    """
    with _making_loop:
        return _loop_of_process(os.getpid())


@functools.cache
def _loop_of_process(pid: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threads.start(loop.run_forever)
    return loop


def _interrupt_until_done(interrupt: Callable[[], object], future: Future[Any]) -> None:
    interrupt()
    while not wait([future], 0.05).done:  # The work may have started another command meanwhile.
        interrupt()
