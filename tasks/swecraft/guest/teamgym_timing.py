"""Runs a package's tests once, and reports which are quick and likely to repeat."""

import collections
import importlib
import json
import os
import signal
import sys
import time
from typing import Any

_REPORT = 3
# The CPU time after which a test, the rest of its function or file, or all the rest is passed over.
_TEST_SECONDS, _FUNCTION_SECONDS, _FILE_SECONDS, _ALL_SECONDS = 0.1, 0.15, 1.5, 8.0
_WAIT_SECONDS = 0.4
"""The same for time on the clock, so that a test which waits on a socket is passed over."""


def time_tests(argument: bytes) -> None:
    """Report a line for every test that pytest collects."""
    job = json.loads(argument)
    sys.path[:0] = job["path"]
    pytest = importlib.import_module("pytest")
    options = ["-qq", "--tb=no", "--assert=plain", "-o", "addopts=", "-p", "no:cacheprovider"]
    options += ["--rootdir=.", "--continue-on-collection-errors", *job["options"]]
    pytest.main(options, plugins=[_Timer(pytest)])


class _Timer:
    """A plugin that stops a slow test, and passes over the rest of a slow function or file."""

    def __init__(self, pytest: Any) -> None:
        self._pytest = pytest
        self._spent: collections.defaultdict[str, float] = collections.defaultdict(float)
        self._usable, self._started = True, 0.0
        signal.signal(signal.SIGPROF, self._stop)
        signal.signal(signal.SIGALRM, self._stop)
        time.sleep = self._stop

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """In each file the functions with fewest cases go first, so none starves behind a table."""
        places = {item: _containers(item.nodeid) for item in items}
        cases = collections.Counter(function for _, function in places.values())
        items.sort(key=lambda item: (places[item][0], cases[places[item][1]]))

    def pytest_runtest_protocol(self, item: Any) -> bool | None:
        test = getattr(item, "obj", None)
        file, function = _containers(item.nodeid)
        slow = self._spent[file] > _FILE_SECONDS or self._spent[function] > _FUNCTION_SECONDS
        out_of_time = time.process_time() > _ALL_SECONDS
        if slow or out_of_time or getattr(test, "is_hypothesis_test", False):
            _report(item.nodeid, usable=False, seconds=0)
            return True
        self._usable, self._started = True, time.process_time()
        # The timers repeat, since a test may swallow the exception that they raise.
        signal.setitimer(signal.ITIMER_PROF, 3 * _TEST_SECONDS, _TEST_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _WAIT_SECONDS, _TEST_SECONDS)
        return None

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._usable &= report.passed and not hasattr(report, "wasxfail")
        if report.when == "teardown":
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)
            seconds = time.process_time() - self._started
            for container in _containers(report.nodeid):
                self._spent[container] += seconds
            _report(report.nodeid, usable=self._usable and seconds < _TEST_SECONDS, seconds=seconds)

    def _stop(self, *_: object) -> None:
        """Skip the test, if it is the test that is running and not pytest itself."""
        self._usable = False
        frame = sys._getframe().f_back
        while frame and frame.f_code.co_name not in ("pytest_runtest_call", "pytest_runtest_setup"):
            frame = frame.f_back
        if frame:
            self._pytest.skip("Too slow for a release's checks.")


def _containers(test: str) -> tuple[str, str]:
    return test.partition("::")[0], test.partition("[")[0]


def _report(test: str, *, usable: bool, seconds: float) -> None:
    line = json.dumps({"id": test, "usable": usable, "seconds": seconds})
    os.write(_REPORT, f"{line}\n".encode())
