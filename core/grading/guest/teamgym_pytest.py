"""Runs pytest in a fork of the warm runner, and reports each test on descriptor 3.

Importing this module runs pytest once on a dummy test, so that forks start with it all loaded.
It and `teamgym_lean` use private parts of pytest, whose version every lock therefore pins.
"""

import contextlib
import gc
import importlib
import json
import os
import random
import site
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import _pytest.config
import _pytest.outcomes
import _pytest.python
import _pytest.python_api
import _pytest.runner
import _pytest.unittest
import pluggy
import pytest
import teamgym_lean as lean

_REPORT = 3
_OPTIONS = [
    *("-qq", "--no-header", "--no-summary", "--tb=no", "--assert=plain", "-o", "addopts="),
    "--continue-on-collection-errors",
    *(f"-pno:{plugin}" for plugin in lean.UNUSED_PLUGINS),
]
_COMMON = ("asyncio", "decimal", "pickle", "tomllib", "unittest.mock", "urllib.request", "uuid")
"""Parts of the standard library that are slow to import and that most projects use."""
_GUARDED: tuple[object, ...] = (
    *(pytest, _pytest.outcomes, _pytest.python, _pytest.runner, _pytest.python_api.RaisesContext),
    *(pytest.Function, pytest.TestReport, pytest.CallInfo, _pytest.unittest.TestCaseFunction),
    *(unittest.TestCase, pluggy.HookCaller, pluggy.PluginManager, lean),
)


def report(*fields: object) -> None:
    """Send the host one line of JSON."""
    os.write(_REPORT, json.dumps(fields).encode() + b"\n")


class Reporter:
    """The pytest plugin that runs the wanted tests, then the canaries, and reports each."""

    def __init__(self, wanted: list[str], canary: str) -> None:
        self.wanted, self.canary = set(wanted), canary
        self.subtest_failed = False

    def is_wanted(self, test: str) -> bool:
        """Whether a test was asked for, by its own id or its function's, class's or file's."""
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
        report("collected", [item.nodeid for item in items])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        lean.trim(session)
        gc.freeze()
        gc.enable()

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """pytest's own protocol, less the hooks that only show progress."""
        report("started", item.nodeid)
        random.seed(0)  # So that a verdict depends neither on luck nor on the tests before it.
        self.subtest_failed = False
        phases = _pytest.runner.runtestprotocol(item, log=False, nextitem=nextitem)
        clean = [phase.passed and not hasattr(phase, "wasxfail") for phase in phases]
        passed = clean == [True] * 3 and not self.subtest_failed
        report("passed" if passed else "failed", item.nodeid)
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.subtest_failed |= report.failed


def run(argument: bytes) -> None:
    """Run the tests that a JSON request names, and report whether pytest was patched meanwhile."""
    gc.disable()  # Nearly all that is made before the first test stays in use.
    request = json.loads(argument)
    sys.path[:0] = request["path"]
    sys.argv = ["pytest"]
    sys.path_importer_cache.clear()
    files = [path for path in request["files"] if os.path.exists(path)]
    _pytest.config.get_config = _prepared_config
    pytest.main(
        [*_OPTIONS, "--rootdir=.", *request["options"], *files, request["canary"]],
        plugins=[Reporter(request["tests"], request["canary"])],
    )
    now = dict(_callables())
    report("ended", any(now.get(name) != known for name, known in _ORIGINAL.items()))


def _prepared_config(args: Any = None, plugins: Any = None) -> pytest.Config:
    """The configuration that the parent made, with pytest's own plugins already registered."""
    _pytest.config.get_config = _get_config
    invocation = pytest.Config.InvocationParams(args=args, plugins=plugins, dir=Path.cwd())
    _CONFIG.invocation_params = invocation
    return _CONFIG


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
    for module in _COMMON:
        with contextlib.suppress(ImportError):
            importlib.import_module(module)


lean.install()
_warm_up()
_get_config = _pytest.config.get_config
_CONFIG = _get_config(_OPTIONS)
lean.prepare(_CONFIG)
_ORIGINAL = dict(_callables())
gc.collect()
gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of these pages.
