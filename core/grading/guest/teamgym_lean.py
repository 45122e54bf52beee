"""Spares pytest the work that only serves a person who reads its output.

Nothing here may change which tests run, in what order, or whether they pass.
"""

import functools
import inspect
import itertools
import os
import sys
import threading
import types
import unittest
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import _pytest.capture
import _pytest.fixtures
import _pytest.logging
import _pytest.main
import _pytest.runner
import pytest

UNUSED_PLUGINS = ("cacheprovider", "faulthandler", "freeze_support", "pastebin", "setupplan")
_UNCAUGHT_PLUGINS = ("threadexception", "unraisableexception")
"""They warn of exceptions that nothing can catch, which fails a test if warnings are errors."""

_collect = _pytest.main.Session._collect_one_node
_hooks = _pytest.main.Session.gethookproxy
_find_fixtures = _pytest.fixtures.FixtureManager.parsefactories
_read_capture = _pytest.capture.CaptureManager.read_global_capture
_NOTHING_PRINTED = _pytest.capture.CaptureResult("", "")
_NO_FIXTURES = {n for n in dir(unittest.TestCase) if n.startswith(("__", "assert"))}
_PASSED = types.SimpleNamespace(passed=True)
_without_fixtures: set[int] = set()
_reads = itertools.count()
_replaced: list[str] = []


def install() -> None:
    """Replace pytest's slow internal functions with the ones below."""
    _pytest.main.Session._collect_one_node = _collect_once
    _pytest.main.Session.gethookproxy = _hooks_for
    _pytest.fixtures.FixtureManager.parsefactories = _find_any_fixtures
    vars(_pytest.fixtures)["dir"] = lambda holder: [n for n in dir(holder) if n not in _NO_FIXTURES]
    _pytest.capture.CaptureManager.read_global_capture = _read_now_and_then
    _pytest.logging.LoggingPlugin._runtest_for = _log_for_caplog
    _pytest.runner.call_and_report = _run_phase


def prepare(config: pytest.Config) -> None:
    """Do once, on a configuration with only pytest's own plugins, what every run would repeat."""
    for plugin in filter(inspect.ismodule, config.pluginmanager.get_plugins()):
        if not any(map(_pytest.fixtures.getfixturemarker, vars(plugin).values())):
            _without_fixtures.add(id(plugin))
    # pytest builds its argument parser five times a run. This one does when options are added.
    parser: Any = config._parser
    build = functools.cache(lambda _count, build=parser._getparser: build())
    parser._getparser = lambda: build(
        sum(len(group.options) for group in (*parser._groups, parser._anonymous))
    )
    parser._getparser()


def trim(session: pytest.Session) -> None:
    """Get the collected tests ready to run."""
    for item in session.items:
        # A traceback costs more than most tests do, and a test's line takes reading its source.
        place = (item.nodeid, None, item.name)
        vars(item).update(
            repr_failure=_exception_name, _repr_failure_py=_exception_name, location=place
        )
    plugins = session.config.pluginmanager
    _replaced[:] = [name for name in _UNCAUGHT_PLUGINS if plugins.unregister(name=name)]
    # Between phases pytest points descriptors 1 and 2 back at a terminal, and there is none.
    captures = getattr(plugins.get_plugin("capturemanager"), "_global_capturing", None)
    for capture in (captures.out, captures.err) if captures else ():
        if isinstance(capture, _pytest.capture.FDCapture):
            vars(capture)["suspend"] = functools.partial(_suspend_streams, capture)


def _run_phase(item: pytest.Item, when: Any, _log: bool, **arguments: Any) -> Any:
    """A set-up or tear-down that goes well gets no report, unless a plugin would look at it."""
    hooks = item.ihook
    phase = functools.partial(getattr(hooks, f"pytest_runtest_{when}"), item=item, **arguments)
    stops = (pytest.exit.Exception, KeyboardInterrupt)
    call = pytest.CallInfo.from_call(lambda: _warn_of_uncaught(phase), when, stops)
    if when != "call" and not (call.excinfo or getattr(item, "_excinfo", None)):
        readers = hooks.pytest_runtest_makereport.get_hookimpls()
        if all(reader.function.__module__.startswith("_pytest.") for reader in readers):
            return _PASSED
    return hooks.pytest_runtest_makereport(item=item, call=call)


def _warn_of_uncaught(phase: Callable[[], object]) -> None:
    """What the `_UNCAUGHT_PLUGINS` do, without two more wrappers around every hook."""
    in_threads: list[Any] = []
    unraisable: list[Any] = []
    usual = threading.excepthook, sys.unraisablehook
    if "threadexception" in _replaced:
        threading.excepthook = in_threads.append
    if "unraisableexception" in _replaced:
        sys.unraisablehook = unraisable.append
    try:
        phase()
    finally:
        threading.excepthook, sys.unraisablehook = usual
    if in_threads:
        text = f"Exception in thread {getattr(in_threads[-1].thread, 'name', '<unknown>')}"
        warnings.warn(text, pytest.PytestUnhandledThreadExceptionWarning, stacklevel=1)
    if unraisable:
        text = f"{unraisable[-1].err_msg or 'Exception ignored in'}: {unraisable[-1].object!r}"
        warnings.warn(text, pytest.PytestUnraisableExceptionWarning, stacklevel=1)


def _log_for_caplog(plugin: Any, item: pytest.Item, when: str) -> Iterator[None]:
    """pytest captures each record twice: for `caplog`, and for a failure's report."""
    with _pytest.logging.catching_logs(plugin.caplog_handler, plugin.log_level) as handler:
        handler.reset()
        item.stash[_pytest.logging.caplog_records_key][when] = handler.records
        item.stash[_pytest.logging.caplog_handler_key] = handler
        yield


def _exception_name(excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
    return excinfo.typename


def _collect_once(session: pytest.Session, node: pytest.Collector, _dupes: bool = True) -> Any:
    """pytest lists a folder again for each file that is named in it, in case one is named twice."""
    return _collect(session, node, True)


def _hooks_for(session: pytest.Session, path: os.PathLike[str]) -> Any:
    """pytest works out ten times a test which conftest files apply. It changes as they load."""
    known = vars(session).setdefault("_hooks_by_path", {})
    plugins = session.config.pluginmanager
    key = (path, len(plugins._conftest_plugins), len(plugins._dirpath2confmods))
    if (hooks := known.get(key)) is None:
        hooks = known[key] = _hooks(session, path)
    return hooks


def _find_any_fixtures(manager: Any, holder: Any, *place: Any, **named: Any) -> None:
    """Skip the search for fixtures in those of pytest's own plugins that have none."""
    is_own = id(holder) in _without_fixtures or type(holder).__module__.startswith("_pytest.")
    if not is_own or isinstance(holder, pytest.File):
        _find_fixtures(manager, holder, *place, **named)


def _suspend_streams(capture: Any) -> None:
    capture.syscapture.suspend()
    capture._state = "suspended"


def _read_now_and_then(manager: Any) -> Any:
    """Nobody sees what tests print. Reading it empties its file, which must not grow for ever."""
    return _NOTHING_PRINTED if next(_reads) % 12 else _read_capture(manager)
