"""Parsing Python source from any thread.

Early releases of Python 3.11 and 3.12 count a tree's depth in one place for all threads (CPython's
gh-106905). `ast.parse` then raises `SystemError` if a finalizer lets another thread parse too.
"""

import ast
import contextlib
from typing import Any

_RETRIES = 5


def parse(source: str | bytes) -> ast.Module:
    """As `ast.parse`."""
    tree = _parse(source, "exec")
    assert isinstance(tree, ast.Module)
    return tree


def expression(source: str) -> ast.Expression:
    """As `ast.parse` with the mode `eval`."""
    tree = _parse(source, "eval")
    assert isinstance(tree, ast.Expression)
    return tree


def literal(source: str) -> Any:
    """As `ast.literal_eval`."""
    return ast.literal_eval(expression(source))


def _parse(source: str | bytes, mode: str) -> ast.AST:
    for _ in range(_RETRIES):
        with contextlib.suppress(SystemError):
            return ast.parse(source, mode=mode)
    return ast.parse(source, mode=mode)
