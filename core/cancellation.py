"""Ends sandboxed work that another thread began, once nobody wants its result."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator

from teamgym.errors import InfrastructureError

Stop = Callable[[], object]

_current: contextvars.ContextVar["Cancellation | None"] = contextvars.ContextVar(
    "cancellation", default=None
)


class Cancellation:
    """Stops every `stoppable` block that runs under `covering`, and lets no more of them begin."""

    def __init__(self) -> None:
        self._requested = False
        self._stops: list[Stop] = []

    @contextlib.contextmanager
    def covering(self) -> Iterator[None]:
        """Put this thread's work under this cancellation.

        Raises:
            InfrastructureError: It has been requested already.
        """
        self._check()
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def request(self) -> None:
        """Let no more blocks begin. This never waits, so a finalizer may call it."""
        self._requested = True

    def cancel(self) -> None:
        """Also stop the blocks in progress, and wait until they have ended."""
        self.request()
        while stops := list(self._stops):  # A block may have been just about to start a process.
            for stop in stops:
                stop()
            time.sleep(0.01)

    def _check(self) -> None:
        if self._requested:
            raise InfrastructureError("The episode was interrupted: call reset() or restore().")


@contextlib.contextmanager
def stoppable(stop: Stop) -> Iterator[None]:
    """A block that `stop` can end from another thread.

    Raises:
        InfrastructureError: The work was cancelled. So nothing is made of a run that was stopped.
    """
    cancellation = _current.get()
    if cancellation is None:
        yield
        return
    cancellation._stops.append(stop)
    try:
        cancellation._check()
        yield
    finally:
        cancellation._stops.remove(stop)
    cancellation._check()  # After the removal: if this passes, `stop` will never be called.
