"""Runs pytest in a fork of the warm runner, and reports each test on descriptor 3.

Importing this module warms the parent. It has then run pytest, but has seen nothing of any task.
"""

import gc
import importlib
import json
import os
import site
import sys
import tempfile
import unittest
from collections.abc import Iterator
from typing import Any

import _pytest.outcomes
import _pytest.python
import _pytest.python_api
import _pytest.runner
import _pytest.unittest
import pluggy
import pytest

_REPORT = 3
_OPTIONS = [
    *("-qq", "--no-header", "--no-summary", "--tb=no", "--assert=plain", "-o", "addopts="),
    *("--continue-on-collection-errors", "-p", "no:cacheprovider", "-p", "no:faulthandler"),
]
_GUARDED: tuple[object, ...] = (
    *(pytest, _pytest.outcomes, _pytest.python, _pytest.runner, _pytest.python_api.RaisesContext),
    *(pytest.Function, pytest.TestReport, pytest.CallInfo, _pytest.unittest.TestCaseFunction),
    *(unittest.TestCase, pluggy.HookCaller, pluggy.PluginManager),
)


def report(*fields: object) -> None:
    os.write(_REPORT, json.dumps(fields).encode() + b"\n")


def _brief(excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
    """Stands in for pytest's traceback, which costs more than most tests do."""
    return excinfo.typename


class Reporter:
    def __init__(self, wanted: list[str], canary: str) -> None:
        self.wanted, self.canary = set(wanted), canary
        self.phases: list[bool] = []

    def is_wanted(self, test: str) -> bool:
        parts = test.partition("[")[0].split("::")
        prefixes = ["::".join(parts[: count + 1]) for count in range(len(parts))]
        return not self.wanted.isdisjoint([test, *prefixes]) or parts[0] == self.canary

    def pytest_collectreport(self) -> None:
        report("collecting")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # Canaries run last, after whatever the code under test has done to the runner.
        chosen = [item for item in items if self.is_wanted(item.nodeid)]
        items[:] = sorted(chosen, key=lambda item: item.nodeid.startswith(self.canary))
        for item in items:
            vars(item).update(repr_failure=_brief, _repr_failure_py=_brief)
        report("collected", [item.nodeid for item in items])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.phases = []
        report("started", nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.phases.append(report.passed and not hasattr(report, "wasxfail"))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        report("passed" if len(self.phases) >= 3 and all(self.phases) else "failed", nodeid)


def run(argument: bytes) -> None:
    request = json.loads(argument)
    sys.path[:0] = request["path"]
    sys.argv = ["pytest"]
    importlib.invalidate_caches()
    files = [path for path in request["files"] if os.path.exists(path)]
    pytest.main(
        [*_OPTIONS, "--rootdir=.", *request["options"], *files, request["canary"]],
        plugins=[Reporter(request["tests"], request["canary"])],
    )
    now = dict(_callables())
    report("ended", any(now.get(name) != known for name, known in _ORIGINAL.items()))


def _callables() -> Iterator[tuple[tuple[int, str], Any]]:
    for place, holder in enumerate(_GUARDED):
        for name, value in vars(holder).items():
            if callable(value) or isinstance(value, classmethod):
                yield (place, name), (value, getattr(value, "__code__", None))


def _warm_up() -> None:
    """Run pytest once on a test of our own, so that its lazy imports and patterns are ready."""
    for install in (site.setquit, site.setcopyright, site.sethelper):  # Python started with -S.
        install()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        with open(f"{folder}/test_warm_up.py", "w", encoding="utf-8") as test:
            test.write("import unittest\nclass T(unittest.TestCase):\n def test(self): pass\n")
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # A plugin could import the task.
        pytest.main([*_OPTIONS, "-s", "--import-mode=importlib", f"--rootdir={folder}", folder])
        del os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"]
    sys.modules.pop("test_warm_up", None)
    tempfile.tempdir = None
    gc.collect()
    gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of these pages.


_warm_up()
_ORIGINAL = dict(_callables())
