"""Spares pytest the work that it would repeat. Nothing here may change what it prints.

To show a failure, pytest parses and walks the whole of each file in the traceback, every time. And
with no bytecode on disk, it rewrites every test's asserts at each run. These are private parts of
pytest, so they are replaced only in the version that they were read in.

Run as a program, this rewrites the asserts of the workspace's files, ahead of any run.
"""

import ast
import contextlib
import functools
import importlib.util
import marshal
import sys
import types
import warnings
from pathlib import Path
from typing import Any

import pytest
from _pytest._code import code, source
from _pytest.assertion import rewrite

_APPLIES = pytest.__version__ == "8.3.5"
_REWRITTEN = Path(__file__).with_name("rewritten")
_READ_ONLY = ("/opt/", "/usr/")
_statement_range = source.getstatementrange_ast
_code_path, _read_pyc = vars(code.Code)["path"].fget, rewrite._read_pyc
_trees: dict[str, ast.AST] = {}
_ranges: dict[tuple[str, int], tuple[ast.AST, int, int]] = {}
_paths: dict[str, Path | str] = {}


def install() -> None:
    """Replace pytest's functions with the ones below."""
    if _APPLIES:
        vars(source)["getstatementrange_ast"] = _known_statement_range
        vars(code)["getstatementrange_ast"] = _known_statement_range
        vars(source)["ast"] = types.SimpleNamespace(**vars(ast) | {"walk": _statements})
        vars(rewrite)["_read_pyc"] = _read_rewritten
        code.Code.path = property(_known_path)  # type: ignore[method-assign, assignment]


def _known_statement_range(
    lineno: int, text: source.Source, assertion: bool = False, astnode: ast.AST | None = None
) -> tuple[ast.AST, int, int]:
    content = str(text)
    if (content, lineno) not in _ranges:
        found = _statement_range(lineno, text, assertion, _trees.get(content))
        _ranges[content, lineno], _trees[content] = found, found[0]
    return _ranges[content, lineno]


@functools.cache
def _statements(tree: ast.AST) -> list[ast.AST]:
    """Stands for `ast.walk` where only statements are wanted. No expression holds one."""
    found = [tree]
    for node in found:  # The list grows as it is read.
        found += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return found


def _known_path(wrapped: code.Code) -> Path | str:
    """Finding it asks whether the file exists, which can't change where nobody can write."""
    name = wrapped.raw.co_filename
    if name not in _paths:
        path: Path | str = _code_path(wrapped)
        if not name.startswith(_READ_ONLY) or ".." in name:
            return path
        _paths[name] = path
    return _paths[name]


def _read_rewritten(path: Path, *others: Any) -> types.CodeType | None:
    """The code of a test file, if it was rewritten ahead and has not changed since."""
    if (own := _read_pyc(path, *others)) is not None:
        return own
    hooks = (hook for hook in sys.meta_path if isinstance(hook, rewrite.AssertionRewritingHook))
    if any(hook.config.getini("enable_assertion_pass_hook") for hook in hooks):
        return None
    try:
        rewritten: types.CodeType = marshal.loads(_place(path, path.read_bytes()).read_bytes())
    except OSError:
        return None
    return rewritten


def _place(path: Path, text: bytes) -> Path:
    return _REWRITTEN / importlib.util.source_hash(bytes(path) + b"\0" + text).hex()


def _rewrite_workspace() -> None:
    """A file that gives an error or a warning is left out, so that each run reports that."""
    _REWRITTEN.mkdir()
    for path in Path.cwd().rglob("*.py"):
        with warnings.catch_warnings(record=True) as caught, contextlib.suppress(Exception):
            warnings.simplefilter("always")
            rewritten = rewrite._rewrite_test(path, None)[1]  # type: ignore[arg-type]
            if not caught:
                _place(path, path.read_bytes()).write_bytes(marshal.dumps(rewritten))


if __name__ == "__main__" and _APPLIES:
    _rewrite_workspace()
