"""The generated test that requires a renamed interface's old name to be gone."""

import posixpath
from collections.abc import Iterable, Sequence

from teamgym.folders import File
from teamgym.tasks.asyncode.drift import Rename

PATH = "test_renamed_interfaces.py"

_HELPERS = '''\
"""Each renamed interface answers to its new name, and no longer to its old one."""

import ast
import functools
import importlib
import inspect

import pytest


def find(module, names):
    return functools.reduce(getattr, names, importlib.import_module(module))


def answers(holder, name):
    try:
        getattr(holder, name)
    except Exception:
        return False
    return True


def check_function(module, symbol, old, new):
    assert hasattr(find(module, []), new), f"{new} is missing"
    assert not hasattr(find(module, []), old), f"{old} is still there"


def check_method(module, symbol, old, new):
    holder = find(module, symbol.split(".")[:-1])
    assert hasattr(holder, new), f"{new} is missing"
    family = [holder]
    for member in family:
        assert not hasattr(member, old), f"{member.__name__} still has {old}"
        family += [c for c in type.__subclasses__(member) if c.__module__ == module]
        if hasattr(member, "__getattr__") and not inspect.isabstract(member):
            bare = object.__new__(member) if member.__new__ is object.__new__ else None
            forwards_all = answers(bare, f"{old}_or_any_other_name")
            assert forwards_all or not answers(bare, old), f"{old} is still answered"
    for node in ast.walk(ast.parse(inspect.getsource(find(module, [])))):
        if isinstance(node, ast.Assign | ast.Call):
            named = [(part, getattr(part, "attr", None)) for part in ast.walk(node)]
            stored = any(name == old and isinstance(p.ctx, ast.Store) for p, name in named)
            spelt = any(isinstance(p, ast.Constant) and p.value == old for p, _ in named)
            stored |= spelt and getattr(getattr(node, "func", None), "id", "") == "setattr"
            assert not (stored and any(name == new for _, name in named)), f"{old} is an alias"


def check_keyword(module, symbol, old, new):
    function = find(module, symbol.split("."))
    assert new in inspect.signature(function).parameters, f"{new} is missing"
    with pytest.raises(TypeError, match=f"unexpected keyword argument '{old}'"):
        function(**{old: None})
'''


def check_id(rename: Rename) -> str:
    """The pytest id of the test for one rename."""
    return f"{PATH}::test_{rename.new}_replaces_the_old_name"


def check_file(renames: Iterable[Rename], import_roots: Sequence[str]) -> File:
    """The file at `PATH`, with one test for each rename."""
    lines = [_HELPERS]
    for rename in renames:
        interface = rename.interface
        lines.append(f"\ndef {check_id(rename).partition('::')[2]}():")
        for path, _, symbol in (each.partition("::") for each in interface.definitions):
            arguments = (_module(path, import_roots), symbol, interface.name, rename.new)
            lines.append(f"    check_{interface.kind}{arguments!r}")
        lines.append("")
    return File("\n".join(lines).encode())


def _module(path: str, import_roots: Sequence[str]) -> str:
    inside = [posixpath.relpath(f"/{path}", f"/{root}") for root in import_roots]
    shortest = min((each for each in inside if not each.startswith("../")), key=len, default=path)
    return shortest.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
