"""Which other releases a package's release relies on.

It is first checked with those alone, so an unrelated release does not make that check run again.
"""

import ast
import functools
import warnings
from collections.abc import Callable, Iterator

from teamgym import syntax
from teamgym.folders import Files
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1.world import WorldV1

_Finder = Callable[[list[ast.AST]], Iterator[str]]


def relied_on(world: WorldV1, name: str, releases: Releases) -> dict[str, Files]:
    """The release of `name`, and each release below it that adds a name which it newly mentions.

    The other packages below it are held to their starting behaviour by their own checks.
    """
    found = {name: releases[name]}
    users = [name]
    for user in users:
        mentioned = _new_names(world.package(user).starting_library(), releases[user], _mentioned)
        for other in world.imported_by(user, releases):
            if other in releases and other not in found:
                defined = _new_names(
                    world.package(other).starting_library(), releases[other], _defined
                )
                if mentioned & defined:
                    found[other] = releases[other]
                    users.append(other)
    return found


def _new_names(start: Files, released: Files, find: _Finder) -> set[str]:
    names: set[str] = set()
    for path, file in released.items():
        if path.endswith(".py") and file != start.get(path):
            old = _names(start[path].data, find) if path in start else frozenset()
            names |= _names(file.data, find) - old
    return names


@functools.lru_cache(maxsize=256)
def _names(source: bytes, find: _Finder) -> frozenset[str]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Old releases have invalid escapes.
            module = syntax.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return frozenset()
    return frozenset(find(list(ast.walk(module))))


def _defined(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
                yield name
            case ast.arg(arg=name):
                yield name


def _mentioned(nodes: list[ast.AST]) -> Iterator[str]:
    """The names by which a module could reach into another, strings for `getattr` included."""
    for node in nodes:
        match node:
            case ast.Attribute(attr=name) | ast.alias(name=name):
                yield name
            case ast.keyword(arg=str(name)) | ast.Constant(value=str(name)):
                yield name
