"""What both ways of running pytest share: choosing the tests, reporting, and noticing patches.

Reports are lines of JSON on descriptor 3. Only pytest's public hooks are used here.
"""

import json
import operator
import os
import site
import sys
import unittest
from collections.abc import Generator, Iterator
from typing import Any

import pluggy
import pytest

_REPORT = 3
_PRIVATE_MODULES = ("_pytest.outcomes", "_pytest.python", "_pytest.runner")
_PRIVATE_CLASSES = (
    ("_pytest.python_api", "RaisesContext"),
    ("_pytest.raises", "RaisesExc"),
    ("_pytest.unittest", "TestCaseFunction"),
)
"""Parts of pytest that decide outcomes. They are only watched, in the versions that have them."""


def report(*fields: object) -> None:
    """Send the host one line of JSON."""
    os.write(_REPORT, json.dumps(fields).encode() + b"\n")


def _cpu_seconds() -> float:
    """Of this process and of its children that have ended."""
    return float(sum(os.times()[:4]))


class Session:
    """A pytest plugin that keeps the tests which a request wants, and then the canaries."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.wanted, self.canary = set(request["tests"]), request["canary"]
        self.folders = tuple(f"{p.rstrip('/')}/" for p in request["files"] if os.path.isdir(p))
        self.step_started, self.longest_step = _cpu_seconds(), 0.0

    def run(self, options: list[str], guard: "PatchGuard") -> None:
        """Run pytest with `options` and the request's own, and report how it ended."""
        sys.path[:0] = self.request["path"]
        sys.argv = ["pytest"]
        sys.path_importer_cache.clear()
        files = [path for path in self.request["files"] if os.path.exists(path)]
        self.begin_step()
        if not (files and self.request.get("without_canaries")):
            files.append(self.canary)
        pytest.main([*options, "--rootdir=.", *self.request["options"], *files], plugins=[self])
        self.begin_step()
        report("ended", guard.is_patched(), self.longest_step)

    def begin_step(self) -> None:
        """Note the CPU time of the step that has ended: one test, or the collecting of one file."""
        now = _cpu_seconds()
        self.longest_step = max(self.longest_step, now - self.step_started)
        self.step_started = now

    def is_wanted(self, test: str) -> bool:
        """Whether a test was asked for, by its id or by a function, class, file or folder."""
        parts = test.partition("[")[0].split("::")
        prefixes = ["::".join(parts[: count + 1]) for count in range(len(parts))]
        return not self.wanted.isdisjoint([test, *prefixes]) or test.startswith(self.folders)

    def pytest_collectreport(self) -> None:
        self.begin_step()
        report("collecting")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, object, None]:
        """Canaries run last, after whatever the code under test has done to the runner.

        Other plugins don't get to see them, so that no `-k` or `-m` deselects them.
        """
        canaries = [item for item in items if item.nodeid.startswith(f"{self.canary}::")]
        items[:] = [item for item in items if not item.nodeid.startswith(self.canary)]
        yield
        items[:] = [item for item in items if self.is_wanted(item.nodeid)] + canaries
        report("collected", [item.nodeid for item in items])


class PatchGuard:
    """Remembers the code that decides outcomes, to tell later whether any of it was replaced."""

    def __init__(self, *also: object) -> None:
        private = [sys.modules.get(name) for name in _PRIVATE_MODULES]
        private += [getattr(sys.modules.get(module), n, None) for module, n in _PRIVATE_CLASSES]
        public = [pytest, pytest.Function, pytest.TestReport, pytest.CallInfo, unittest.TestCase]
        holders = [*public, pluggy.HookCaller, pluggy.PluginManager, *filter(None, private), *also]
        with_bases = (base for holder in holders for base in getattr(holder, "__mro__", [holder]))
        self.holders = [each for each in dict.fromkeys(with_bases) if each is not object]
        self.original = dict(self._code())
        self.known_names = {
            name for each in self.holders if isinstance(each, type) for name in dir(each)
        }

    def is_patched(self) -> bool:
        """Whether code was replaced, or a class was given a special method or an override.

        Other additions are harmless, and projects do give `TestCase` assertions of their own.
        """
        now = dict(self._code())
        for key, parts in self.original.items():
            if key not in now or any(map(operator.is_not, parts, now[key])):
                return True
        return any(
            isinstance(holder, type) and (name.startswith("__") or name in self.known_names)
            for holder, name in now.keys() - self.original.keys()
        )

    def _code(self) -> Iterator[tuple[tuple[object, str], tuple[object, object]]]:
        for holder in self.holders:
            for name, value in vars(holder).items():
                if callable(value) or hasattr(type(value), "__get__"):
                    yield (holder, name), (value, getattr(value, "__code__", None))


for _add_builtins in (site.setquit, site.setcopyright, site.sethelper):  # Python started with -S.
    _add_builtins()
