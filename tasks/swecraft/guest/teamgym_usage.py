"""Finds how workloads call the maintained packages, and where the time goes under those calls."""

import collections
import functools
import importlib
import inspect
import json
import reprlib
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

from teamgym_parent import inputs  # type: ignore[import-not-found]
from teamgym_profiling import forked, top_module  # type: ignore[import-not-found]

_REPORT = 3
_INTERVAL_SECONDS = 0.00005
_BATCHES, _EXAMPLES = 20, 3


def report_usage(argument: bytes) -> None:
    """Report, for each workload, what `_Usage.of` gives."""
    job = json.loads(argument)
    sys.path[:0] = job["path"]
    module = importlib.import_module(job["module"])
    usage = _Usage(job["path"], job["packages"])
    report = {}
    for name in job["workloads"]:
        workload = getattr(module, f"workload_{name}")
        report[name] = forked(functools.partial(usage.of, workload, name, job["seed"]))
    with open(_REPORT, "w") as stream:
        json.dump(report, stream)


class _Arguments(reprlib.Repr):
    """Shows built-in values in brief. An object shows only its class, and only a maintained one."""

    def __init__(self, packages: dict[str, str]) -> None:
        super().__init__()
        self.maxstring, self.maxother, self.maxlevel = 160, 160, 3
        self._packages = packages

    def repr_instance(self, x: object, level: int) -> str:
        top = type(x).__module__.partition(".")[0]
        if isinstance(x, bytes | bytearray | float | bool | None) or top in ("datetime", "decimal"):
            return super().repr_instance(x, level)
        known = top in self._packages or top in sys.stdlib_module_names
        return f"<{type(x).__name__ if known else 'object'}>"


class _Usage:
    """`packages` gives the maintained package of each top-level module."""

    def __init__(self, path: list[str], packages: dict[str, str]) -> None:
        self._packages, self._arguments = packages, _Arguments(packages)
        self._module = functools.cache(functools.partial(top_module, path))

    def of(self, workload: Callable[[object], object], name: str, seed: str) -> dict[str, Any]:
        """The direct calls of one batch, and the CPU time of several."""
        workload(inputs(seed, name, -1))
        calls = self._direct_calls(lambda: workload(inputs(seed, name)))
        seconds, total = self._time(
            lambda: [workload(inputs(seed, name, batch + 1)) for batch in range(_BATCHES)]
        )
        return {"calls": calls, "seconds": seconds, "total": total}

    def _direct_calls(self, work: Callable[[], object]) -> dict[str, dict[str, Any]]:
        """By package and function: how often outside code called it, and with what."""
        calls: dict[str, dict[str, Any]] = collections.defaultdict(dict)

        def on_event(frame: FrameType, event: str, _: object) -> None:
            package = self._package(frame)
            if event != "call" or not package or self._package(self._outside(frame.f_back)):
                return
            entry = calls[package].setdefault(_name(frame), {"count": 0, "examples": []})
            entry["count"] += 1
            if entry["count"] < 100 and len(entry["examples"]) < _EXAMPLES:
                example = self._example(frame)
                if example not in entry["examples"]:
                    entry["examples"].append(example)

        sys.setprofile(on_event)
        try:
            work()
        finally:
            sys.setprofile(None)
        return calls

    def _time(self, work: Callable[[], object]) -> tuple[dict[str, dict[str, float]], float]:
        """Seconds by the package that outside code called and the function that ran; and in all."""
        seconds: dict[str, dict[str, float]] = collections.defaultdict(dict)
        total, since, running = 0.0, time.thread_time(), True

        def sample(_: int, frame: FrameType | None) -> None:
            nonlocal total, since
            spent = time.thread_time() - since
            total += spent
            innermost = frame = self._outside(frame)
            called = ""
            while frame and (package := self._package(frame)):
                called, frame = package, self._outside(frame.f_back)
            if called and innermost:
                function = f"{self._package(innermost)} {_name(innermost)}"
                seconds[called][function] = seconds[called].get(function, 0) + spent
            if running:
                since = time.thread_time()
                signal.setitimer(signal.ITIMER_REAL, _INTERVAL_SECONDS)

        signal.signal(signal.SIGALRM, sample)
        signal.setitimer(signal.ITIMER_REAL, _INTERVAL_SECONDS)
        try:
            work()
        finally:
            running = False
            signal.signal(signal.SIGALRM, signal.SIG_IGN)
        return seconds, total

    def _package(self, frame: FrameType | None) -> str:
        return self._packages.get(self._module(frame.f_code.co_filename), "") if frame else ""

    def _outside(self, frame: FrameType | None) -> FrameType | None:
        """The nearest frame, from this one outwards, that is not the standard library's."""
        while frame and not self._module(frame.f_code.co_filename):
            frame = frame.f_back
        return frame

    def _example(self, frame: FrameType) -> str:
        found = inspect.getargvalues(frame)
        names = [*found.args, found.varargs, found.keywords]
        return ", ".join(
            f"{name}={self._arguments.repr(found.locals[name])}"
            for name in names
            if name in found.locals and name not in ("self", "cls")
        )


def _name(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
