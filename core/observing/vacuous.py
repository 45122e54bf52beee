"""Telling a variant whose result any code would give."""

import ast
import functools
import re
import warnings

from teamgym import syntax
from teamgym.observing.plans import Variant
from teamgym.observing.rewrite import place_of

_EXPECTING = re.compile("raises|warns|deprecated_call", re.IGNORECASE)


def is_vacuous(variant: Variant, source: bytes) -> bool:
    """Whether it repeats or leaves out a statement that must raise or warn, in this test file.

    What the test's claim then does follows from its text alone.
    """
    return not variant.old and variant.place in _places_under_a_claim(source)


@functools.lru_cache(maxsize=64)
def _places_under_a_claim(source: bytes) -> set[int]:
    with warnings.catch_warnings(action="ignore"):  # Old releases have invalid escapes.
        tree = syntax.parse(source)
    return {
        place_of(statement)
        for block in ast.walk(tree)
        if isinstance(block, ast.With)
        and any(_EXPECTING.search(ast.unparse(item)) for item in block.items)
        for statement in ast.walk(block)
        if isinstance(statement, ast.Expr)
    }
