"""A pytest plugin that runs rewritten tests and their variants, and reports what they computed.

Each report is a line of JSON on descriptor 3 that starts with `observed`. The host trusts none of
it: a transcript counts only if it equals the reference's, which this process never holds.
"""

import builtins
import contextlib
import copy
import json
import os
import random
import sys
import time
import traceback
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from teamgym_session import report
from teamgym_timer import LOADING, Timer
from teamgym_values import Simplifier, substitute

_MOST_VALUES = 400
_NOTHING = object()
_RANDOM_SEED = int(os.environ.get("PYTHONHASHSEED", 0))
"""0, unless a study is finding out whether results depend on luck."""


class Recorder:
    """What rewritten tests call, under the built-in name `_tg_`."""

    def __init__(self) -> None:
        self.begin(None, None)

    def begin(self, variant: list[Any] | None, probe: dict[str, Any] | None) -> None:
        """Start a new transcript."""
        self.variant, self.probe = variant, probe
        self.values: list[tuple[str, str]] = []

    def literal(self, place: int, value: object) -> object:
        """A literal of the test, as the current variant has it."""
        if self.variant is None or not self.variant[0] or self.variant[2] not in (None, place):
            return value
        return substitute(value, self.variant[0], self.variant[1])

    def times(self, place: int) -> range:
        """How often a statement of the test runs: once, unless the current variant is about it."""
        is_varied = self.variant and not self.variant[0] and self.variant[2] == place
        return range(int(self.variant[1]) if self.variant and is_varied else 1)

    def note(self, site: str, value: object) -> bool:
        """Write down a value. Returns whether it has a plain form in every part."""
        simplifier = Simplifier()
        plain = simplifier.simplify(value)
        if len(self.values) < _MOST_VALUES:
            self.values.append((site, repr(plain)))
        return bool(simplifier.whole)

    def computed(self, site: str, value: object) -> "Computed":
        """Stands for `value` in a comparison with what the test expects."""
        return Computed(self, site, value)

    def assert_equal(self, site: str, computed_at: int) -> Callable[..., None]:
        """Stands for unittest's `assertEqual`, whose argument at `computed_at` is the code's."""

        def compare(*arguments: object, **_: object) -> None:
            self.compare(site, arguments[computed_at], arguments[1 - computed_at])

        return compare

    def compare(self, site: str, value: Any, expected: object) -> None:
        """Write down `value`. If it is not plain, add how it compares, with a control."""
        if not self.note(site, value) and expected is not ...:
            try:
                equals_anything = bool(value == _NOTHING)
            except Exception:
                equals_anything = False
            self.note(site, ("<equal>", bool(value == expected) and not equals_anything))

    def callee(self, site: str, function: Any) -> Any:
        """The function that a test calls at `site`, or a stand-in if a probe is aimed there."""
        probe = self.probe
        if probe is None or probe["site"] != site:
            return function

        def probed(*arguments: object, **keywords: object) -> object:
            if probe["first"] is not None:
                self.note(site, function(probe["first"], *arguments[1:], **keywords))
            try:
                result = function(*arguments, **keywords, **probe["keywords"])
            except Exception as error:
                if probe["attribute"]:
                    self.note(site, getattr(error, probe["attribute"], "<no such attribute>"))
                raise
            if probe["keywords"]:
                extra, result = result
                self.note(site, extra)
            return result

        return probed


class Computed:
    """A value that is written down when it is compared. The comparison is then always true."""

    def __init__(self, recorder: Recorder, site: str, value: object) -> None:
        self.recorder, self.site, self.value = recorder, site, value

    def __eq__(self, expected: object) -> bool:
        self.recorder.compare(self.site, self.value, expected)
        return True

    __hash__ = None  # type: ignore[assignment]


class Observing:
    """Runs each test of a request, and then its variants and probes."""

    def __init__(self, request: dict[str, Any], recorder: Recorder) -> None:
        self.request, self.recorder = request, recorder
        self.timer = Timer(request["timing"])
        self.error: BaseException | None = None

    def run(self) -> None:
        """Run pytest the way that the task's grader does, and then the request's scripts."""
        vars(builtins)["_tg_"] = self.recorder
        _plugins.append(self)
        if self.request["tests"]:
            options = [*self.request["options"], "-p", __name__]
            argument = json.dumps(self.request | {"options": options, "without_canaries": True})
            sys.modules[self.request["runner"]].run(argument.encode())
        else:
            sys.path[:0] = self.request["path"]
        for name, script in self.request["scripts"].items():
            report("observed", "started", name)
            report("observed", "ran", name, name, *self.run_script(name, script))
        report("observed", "ended", self.timer.timeouts, self.timer.longest_loading)

    def limited(self, name: str) -> Generator[None, Any, None]:
        """The body of a hook wrapper that limits its hook and keeps the first error."""
        with self.timer.limit(name):
            outcome = yield
        if outcome.excinfo:
            self.error = self.error or outcome.excinfo[1]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        yield from self.limited(LOADING)
        if self.error:
            report("observed", "uncollected", "", describe(self.error))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        yield from self.limited(LOADING)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            _report_uncollected(report)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        yield from self.limited(item.nodeid.partition("[")[0])

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> None:
        """unittest catches a test's exception itself, and pytest keeps it here."""
        for caught in getattr(item, "_excinfo", None) or ():
            self.error = self.error or caught.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        if not item.nodeid.startswith(self.request["canary"]):  # Transcripts need no canary.
            report("observed", "started", item.nodeid.partition("[")[0])
            self.observe(item, nextitem)
        return True

    def observe(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """Run a test as it is, and then in each way that the request asks for.

        If it doesn't reach its end as it is, its check has failed and its variants are left out.
        """
        test, _, case = item.nodeid.partition("[")
        ways: list[list[Any]] = [["", None, None]]
        ways += [way[1:] for way in self.request["ways"].get(test, ()) if way[0] in (None, case)]
        parameters = copy_parameters(item) if len(ways) > 1 else {}
        while ways:
            label, variant, probe = ways.pop(0)
            following = item.parent if ways else nextitem
            started = time.process_time()
            values, error = self.run_item(item, following, parameters, variant, probe)
            seconds = time.process_time() - started
            report(
                "observed", "ran", test, f"{item.nodeid} {label}".strip(), values, error, seconds
            )
            if error and not label and ways:
                ways = [way for way in ways if way[2]]
                if not ways:
                    self.tear_down(item, nextitem)

    def tear_down(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """End the fixtures that were kept for another run of `item`."""
        failures = contextlib.suppress(BaseException)  # Its check has failed already.
        with failures, self.timer.limit(item.nodeid.partition("[")[0]):
            item.session._setupstate.teardown_exact(nextitem)

    def run_item(
        self,
        item: Any,
        following: Any,
        parameters: dict[str, object],
        variant: list[Any] | None = None,
        probe: dict[str, Any] | None = None,
    ) -> tuple[list[tuple[str, str]], str]:
        """One run of a test: its values, and why it did not reach its end, if it didn't.

        Fixtures that `following` shares are kept. The test's parent stands for running it again.
        """
        for name, value in parameters.items():
            if variant and variant[0] and variant[2] in (None, name):
                value = substitute(value, variant[0], variant[1])
            item.callspec.params[name] = _copied(value)
        self.recorder.begin(variant, probe)
        self.error = None
        random.seed(_RANDOM_SEED)
        phases = runtestprotocol(item, log=False, nextitem=following)
        problem = ""
        if not all(phase.passed and not hasattr(phase, "wasxfail") for phase in phases):
            problem = describe(self.error) if self.error else "It was skipped, or a subtest failed."
            if variant and not variant[0] and (line := _failed_claim(self.error, str(item.path))):
                self.recorder.note(f"{item.nodeid.partition('::')[0]}:{line}", "<claim fails>")
                problem = ""
        if getattr(item, "cls", None) and vars(item).pop("_instance", None) is not None:
            item._obj = None  # A test in a class gets a new instance for each run.
        values = self.recorder.values
        self.recorder.begin(None, None)
        return values, problem

    def run_script(self, name: str, script: str) -> tuple[list[tuple[str, str]], str, float]:
        """Run Python that calls `observe(value)`. Returns its values, its error and its time."""
        self.recorder.begin(None, None)
        error, started = "", time.process_time()

        def observe(value: object) -> None:
            self.recorder.note(f"{name}:{sys._getframe(1).f_lineno}", value)

        try:
            with self.timer.limit(LOADING):
                exec(compile(script, name, "exec"), {"__name__": "check", "observe": observe})
        except BaseException as failure:
            error = describe(failure)
        return self.recorder.values, error, time.process_time() - started


def describe(error: BaseException) -> str:
    """An exception, with the innermost few places in the workspace that it passed through."""
    places = [
        f"{frame.f_code.co_filename.removeprefix('/workspace/')}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith("/workspace/")
    ]
    try:
        message = str(error)[:300]
    except Exception:
        message = "(it can't be printed)"
    return "\n".join([*places[-4:], f"{type(error).__name__}: {message}".removesuffix(": ")])


def copy_parameters(item: Any) -> dict[str, object]:
    """A test's parameters, before any run has changed them."""
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return {name: _copied(value) for name, value in given.items()}


def _copied(value: Any, depth: int = 8) -> Any:
    """A copy of the lists and dicts in `value`. Other objects keep their identity."""
    if depth and type(value) is list:
        return [_copied(item, depth - 1) for item in value]
    if depth and type(value) is dict:
        return {key: _copied(item, depth - 1) for key, item in value.items()}
    return copy.copy(value) if type(value) in (set, bytearray) else value


def _failed_claim(error: BaseException | None, test_file: str) -> int | None:
    """The line of the test's own claim, if that is what `error` says has failed."""
    if not isinstance(error, AssertionError | pytest.fail.Exception):
        return None
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    inside = [frame for frame in frames if frame[0].startswith("/workspace/")]
    return inside[-1][1] if inside and inside[-1][0] == test_file else None


def _report_uncollected(collected: pytest.CollectReport) -> None:
    report("observed", "uncollected", collected.nodeid, str(collected.longrepr)[-600:])


_plugins: list[Observing] = []


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.register(_plugins[0])


def run(argument: bytes) -> None:
    """Observe the tests that a JSON request names."""
    Observing(json.loads(argument), Recorder()).run()
