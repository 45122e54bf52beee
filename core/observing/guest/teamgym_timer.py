"""Limits on the CPU time of observed code. They tighten after a hang, so that many cost little."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

LOADING = ""
"""Stands in for a test's name while a file is imported."""
_LEAST_TO_LOAD = 3.0
_TIMES_ITS_OWN = 20
_AFTER_A_HANG = (0.5, _TIMES_ITS_OWN)
_MANY_HANGS, _AFTER_MANY = 5, (0.05, 5)
"""These pairs are the least seconds, and a multiple of what the reference takes on that test."""


class OutOfTime(BaseException):
    """Ends a test that has used its CPU time. The code under test doesn't catch it by accident."""


class Timer:
    """Stops code that takes too long.

    Args:
        timing: `seconds` is what any test may take. `usual` has the reference's seconds by test, if
            it has been run. With `impatient`, the process ends at the first hang.
    """

    def __init__(self, timing: dict[str, Any]) -> None:
        self._timing = timing
        self.timeouts, self.longest_loading = 0, 0.0
        self._stuck_imports: list[str] = []
        signal.signal(signal.SIGPROF, self._out_of_time)

    @contextlib.contextmanager
    def limit(self, test: str) -> Iterator[None]:
        """Raise `OutOfTime` inside the block if it takes longer than `test` may."""
        seconds, started = self._seconds(test), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            if test == LOADING:
                self.longest_loading = max(self.longest_loading, time.process_time() - started)
            for module in self._stuck_imports:
                if self._stuck_imports.count(module) > 1:  # Importing it again fails at once.
                    sys.modules[module] = None  # type: ignore[assignment]

    def _seconds(self, test: str) -> float:
        first: float = self._timing["seconds"]
        usual: dict[str, float] = self._timing.get("usual", {})
        if self._timing.get("impatient") or not usual:
            return first
        own = usual.get(test, 0.0)
        if not self.timeouts:
            return max(first, _TIMES_ITS_OWN * own, _LEAST_TO_LOAD if test == LOADING else 0)
        least, times = _AFTER_A_HANG if self.timeouts < _MANY_HANGS else _AFTER_MANY
        return max(least, times * own)

    def _out_of_time(self, _signal: int, frame: FrameType | None) -> None:
        if self._timing.get("impatient"):
            os._exit(1)
        self.timeouts += 1
        while frame and not _is_import(frame):
            frame = frame.f_back
        if frame:
            self._stuck_imports.append(frame.f_globals.get("__name__", ""))
        raise OutOfTime("It used far more CPU time than the reference does.")


def _is_import(frame: FrameType) -> bool:
    code = frame.f_code
    return code.co_name == "<module>" and code.co_filename.startswith("/workspace/")
