"""A pytest plugin that reports whose code each test runs, and stops tests that won't repeat.

Its lines on descriptor 3 start with `probe`. The grader's own reports come between them.
"""

import contextlib
import importlib
import json
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from types import FrameType
from typing import Any

import pytest
import teamgym_session  # type: ignore[import-not-found]

_WORKSPACE = "/workspace/"
_MOST_CALLS = 150_000
"""Per test. Unlike a time, a count is the same on every machine."""
_MOST_CASES = 1500
_MOST_CPU_SECONDS, _MOST_SECONDS = 1.0, 20.0
_AFTER_A_WAIT = 2.0
"""The seconds that a test gets once another in its file has used all of its own. Tests that wait
for a missing server come by the dozen."""
_YIELD = 0.0005
"""Seconds. A sleep this short waits for nothing."""
_NETWORK, _CONCURRENT = "uses the network", "starts a thread or a process"
_EVENTS = {
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), _NETWORK),
    **dict.fromkeys(("socket.getaddrinfo", "socket.gethostbyname"), _NETWORK),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn"), _CONCURRENT),
    **dict.fromkeys(("os.fork", "os.forkpty", "os.exec"), _CONCURRENT),
}

FunctionId = tuple[str, str]


class UnusableTest(BaseException):
    """Ends a test early. It is no `Exception`, so that the code under test lets it through."""


class BuiltinReplacement:
    """Wraps a function of `time` so that, like a builtin, it is no method when put in a class."""

    __module__ = "time"  # pytest-benchmark looks its timer up again by module and name.

    def __init__(self, act: Callable[..., Any], name: str) -> None:
        self.act, self.__name__ = act, name

    def __call__(self, *arguments: Any) -> Any:
        return self.act(*arguments)


class Probe:
    """Traces which of the library's functions each test runs, and which calls cross modules."""

    def __init__(self, modules: dict[str, str], shuffled: bool, concurrent: bool) -> None:
        self.names, self.shuffled, self.allows_concurrency = modules, shuffled, concurrent
        self.is_concurrent = False
        self.numbers: dict[tuple[str, ...], int] = {}
        self.paths = {_WORKSPACE + path: path for path in modules}
        self.loading: list[str] = []
        self.loaded: set[tuple[str, str, str]] = set()
        self.ran: set[FunctionId] = set()
        self.calls: set[tuple[str, str, str, str]] = set()
        self.count, self.testing, self.unusable, self.lag = 0, False, "", 0
        self.file = ""
        self.files_that_wait: set[str] = set()

    def install(self) -> None:
        """Start tracing, and watch for what makes a test unrepeatable."""
        sleep, start = time.sleep, threading.Thread.start

        def guarded_sleep(seconds: float) -> None:
            # The standard library polls while it waits for a process, which is no guess at timing.
            is_own = sys._getframe(2).f_code.co_filename.startswith(_WORKSPACE)
            if seconds > _YIELD and (is_own or not self.is_concurrent):
                self.refuse("sleeps")
            sleep(seconds)

        def guarded_start(thread: threading.Thread) -> None:
            self.note_concurrency(_CONCURRENT)
            start(thread)

        time.sleep = BuiltinReplacement(guarded_sleep, "sleep")
        threading.Thread.start = guarded_start  # type: ignore[method-assign, assignment]
        sys.addaudithook(self.audit)
        if self.allows_concurrency:
            threading.settrace(self.trace)
        signal.signal(signal.SIGPROF, lambda *_: self.refuse("is slow"))
        signal.signal(signal.SIGALRM, lambda *_: self.stop_waiting())
        if self.shuffled:
            for name in ("time", "monotonic", "perf_counter"):
                setattr(time, name, BuiltinReplacement(self.lagging(getattr(time, name)), name))
            for name in ("perf_counter", "process_time", "thread_time"):
                setattr(
                    time, name, BuiltinReplacement(self.not_for_tests(getattr(time, name)), name)
                )
        sys.settrace(self.trace)

    def lagging(self, clock: Callable[[], float]) -> Callable[[], float]:
        """A clock as on a machine under heavy load, where a second passes between two readings."""

        def read() -> float:
            if self.testing:
                self.lag += 1
            return clock() + self.lag

        return read

    def not_for_tests(self, stopwatch: Callable[[], float]) -> Callable[[], float]:
        """A stopwatch that refuses a test which reads it. A ratio of times survives any lag."""

        def read() -> float:
            reader = sys._getframe(2).f_code.co_filename
            if reader.startswith(_WORKSPACE) and reader not in self.paths:
                self.refuse("measures time")
            return stopwatch()

        return read

    def audit(self, event: str, _arguments: object) -> None:
        """Hear of sockets and new processes."""
        if event in _EVENTS:
            self.note_concurrency(_EVENTS[event])

    def note_concurrency(self, reason: str) -> None:
        """Mark the running test as one that needs more proof, or refuse it if none may."""
        if self.allows_concurrency:
            self.is_concurrent = True
        else:
            self.refuse(reason)

    def stop_waiting(self) -> None:
        """End a test that has run out of time by the clock."""
        self.files_that_wait.add(self.file)
        self.refuse("is slow")

    def refuse(self, reason: str) -> None:
        """End the running test as unusable. Outside a test this does nothing."""
        if self.testing:
            self.unusable = self.unusable or reason
            raise UnusableTest(reason)

    def trace(self, frame: FrameType, event: str, argument: object) -> Any:
        """Record a call of one of the library's functions, or the start of a module's import."""
        code = frame.f_code
        if not code.co_filename.startswith(_WORKSPACE):
            return None
        if code.co_name == "<module>":
            self.loading.append(code.co_filename.removeprefix(_WORKSPACE))
            frame.f_trace_lines = False
            return self.trace_module
        path = self.paths.get(code.co_filename)
        if path and self.loading:
            self.loaded.add((self.loading[-1], path, code.co_qualname))
        elif path and not self.testing:
            self.loaded.add(("", path, code.co_qualname))
        elif path:
            self.ran.add((path, code.co_qualname))
            self.note_caller(frame.f_back, path, code.co_qualname)
            self.count += 1
            if self.count > _MOST_CALLS:
                self.refuse("is slow")
        return None

    def trace_module(self, frame: FrameType, event: str, argument: object) -> Any:
        """Notice the end of a module's import."""
        if event == "return":
            self.loading.pop()
        return self.trace_module

    def note_caller(self, frame: FrameType | None, path: str, name: str) -> None:
        """Record a call if it came from another of the library's modules."""
        for _ in range(4):  # Calls may pass through the standard library, as a mixin's do.
            if frame is None:
                return
            code = frame.f_code
            if code.co_filename.startswith(_WORKSPACE):
                if (caller := self.paths.get(code.co_filename, path)) != path:
                    self.calls.add((caller, code.co_qualname, path, name))
                return
            frame = frame.f_back

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        try:
            return (yield)
        except SystemExit:  # pytest would end, and run no other file.
            return pytest.CollectReport(collector.nodeid, "failed", "It calls sys.exit.", [])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            _report("uncollected", report.nodeid, str(report.longrepr).strip().splitlines()[-1])

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        cases = Counter(map(_function, items))
        while cases.total() > _MOST_CASES and (largest := cases.most_common(1)[0])[1] > 1:
            _report("unusable", largest[0], "has too many parameters")
            del cases[largest[0]]
        for item in items:
            if hasattr(getattr(item, "obj", None), "hypothesis"):
                _report("unusable", _function(item), "draws random examples")
                del cases[_function(item)]
        items[:] = [item for item in items if _function(item) in cases]
        if self.shuffled:
            items.reverse()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.ran, self.calls, self.count, self.unusable = set(), set(), 0, ""
        self.loading.clear()
        self.is_concurrent, self.file = False, item.nodeid.partition("::")[0]
        result = yield
        if self.unusable:
            _report("unusable", _function(item), self.unusable)
        if self.is_concurrent:
            _report("concurrent", _function(item))
        ran, calls = sorted(self.ran.copy()), sorted(self.calls.copy())  # Threads may still run.
        _report("ran", _function(item), self.numbered(ran), self.numbered(calls))
        return result

    def numbered(self, entries: Iterable[tuple[str, ...]]) -> list[int]:
        """A number for each function or call, which is defined at its first use to save space."""
        found = []
        for entry in entries:
            if entry not in self.numbers:
                self.numbers[entry] = len(self.numbers)
                _report("define", *entry)
            found.append(self.numbers[entry])
        return found

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS)
        seconds = _AFTER_A_WAIT if self.file in self.files_that_wait else _MOST_SECONDS
        signal.setitimer(signal.ITIMER_REAL, seconds)
        sys.settrace(self.trace)
        self.testing = True
        try:
            yield
        finally:
            self.testing = False
            sys.settrace(None)
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    def pytest_sessionfinish(self) -> None:
        """Modules that no test imports must import in the start state too."""
        sys.settrace(self.trace)
        for name in self.names.values():
            if not name.endswith("__main__"):
                with contextlib.suppress(BaseException):
                    importlib.import_module(name)
        sys.settrace(None)
        _report("loaded", sorted(self.loaded))


_probes: list[Probe] = []


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.register(_probes[0])


def run(argument: bytes) -> None:
    """Run the tests that a JSON request names, under a `Probe`."""
    request = json.loads(argument)
    _probes.append(Probe(request["modules"], request["shuffled"], request["concurrent"]))
    _probes[0].install()
    request["options"] = [*request["options"], "-p", __name__]
    sys.modules[request["runner"]].run(json.dumps(request).encode())


def _function(item: pytest.Item) -> str:
    return item.nodeid.partition("[")[0]


def _report(*fields: object) -> None:
    teamgym_session.report("probe", *fields)
