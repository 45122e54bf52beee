"""Spares pytest the work that only serves a person who reads its output.

Nothing here changes which tests run, in what order, or what they see.
"""

import functools
import inspect
import os
import unittest
from typing import Any

import _pytest.capture
import _pytest.fixtures
import _pytest.main
import pytest

UNUSED_PLUGINS = ("cacheprovider", "faulthandler", "freeze_support", "pastebin", "setupplan")

_collect = _pytest.main.Session._collect_one_node
_hooks = _pytest.main.Session.gethookproxy
_find_fixtures = _pytest.fixtures.FixtureManager.parsefactories
_read_capture = _pytest.capture.CaptureManager.read_global_capture
_NOTHING_PRINTED = _pytest.capture.CaptureResult("", "")
_NO_FIXTURES = {n for n in dir(unittest.TestCase) if n.startswith(("__", "assert", "fail"))}
_without_fixtures: set[int] = set()


def install() -> None:
    _pytest.main.Session._collect_one_node = _collect_once
    _pytest.main.Session.gethookproxy = _hooks_for
    _pytest.fixtures.FixtureManager.parsefactories = _find_any_fixtures
    vars(_pytest.fixtures)["dir"] = lambda holder: [n for n in dir(holder) if n not in _NO_FIXTURES]
    _pytest.capture.CaptureManager.read_global_capture = _read_if_printed


def prepare(config: pytest.Config) -> None:
    """Do for a configuration that has pytest's own plugins what every run would."""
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


def trim(item: pytest.Item) -> None:
    """A traceback costs more than most tests do, and a test's line takes reading its source."""
    place = (item.nodeid, None, item.name)
    vars(item).update(repr_failure=_brief, _repr_failure_py=_brief, location=place)


def _brief(excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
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
    if id(holder) not in _without_fixtures:
        _find_fixtures(manager, holder, *place, **named)


def _read_if_printed(manager: Any) -> Any:
    captures = manager._global_capturing
    for capture in (captures.out, captures.err):
        by_descriptor = isinstance(capture, _pytest.capture.FDCapture)
        if not by_descriptor or os.lseek(capture.tmpfile.fileno(), 0, os.SEEK_CUR):
            return _read_capture(manager)
    return _NOTHING_PRINTED
