"""The fast way to run pytest, in a fork of the warm runner.

Importing this module runs pytest once on a dummy test, so that forks start with it all loaded.
It and `teamgym_lean` use private parts of pytest, so they need one exact version of it.
"""

import contextlib
import gc
import importlib
import json
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import _pytest.config
import _pytest.runner
import pytest
import teamgym_lean as lean
from teamgym_session import PatchGuard, Session, report

_OPTIONS = [
    *("-qq", "--no-header", "--no-summary", "--tb=no", "--assert=plain", "-o", "addopts="),
    "--continue-on-collection-errors",
    *(f"-pno:{plugin}" for plugin in lean.UNUSED_PLUGINS),
]
_COMMON = ("asyncio", "decimal", "pickle", "tomllib", "unittest.mock", "urllib.request", "uuid")
"""Parts of the standard library that are slow to import and that most projects use."""


class TrimmedSession(Session):  # type: ignore[misc]
    """Runs each test itself, and reports it."""

    subtest_failed = False

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        lean.trim(session)
        gc.freeze()
        gc.enable()

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        """pytest's own protocol, less the hooks that only show progress."""
        self.begin_step()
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
    """Run the tests that a JSON request names."""
    gc.disable()  # Nearly all that is made before the first test stays in use.
    _pytest.config.get_config = _prepared_config
    TrimmedSession(json.loads(argument)).run(_OPTIONS, _GUARD)


def _prepared_config(args: Any = None, plugins: Any = None) -> pytest.Config:
    """The configuration that the parent made, with pytest's own plugins already registered."""
    _pytest.config.get_config = _get_config
    invocation = pytest.Config.InvocationParams(args=args, plugins=plugins, dir=Path.cwd())
    _CONFIG.invocation_params = invocation
    return _CONFIG


def _warm_up() -> None:
    """Run pytest once on a test of our own, so that its lazy imports and patterns are ready."""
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
_GUARD = PatchGuard(lean)
gc.collect()
gc.freeze()  # Otherwise each fork's collector would touch, and so copy, all of these pages.
