"""Telling, from a test's source, which side of a comparison the test itself supplies.

Only a value that is compared with such a side is specified by the test. In `hash(a) == hash(b)`
neither is, so that claim stays as it is.
"""

import ast
import builtins
import sys
from collections.abc import Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_UNSPECIFIED = {"hash", "id", "repr", "getattr", "next", "open", "vars", "dir", "type", "object"}
_UNREPEATABLE_MODULES = {"os", "random", "sys", "tempfile", "time", "unittest"}


def is_literal(node: ast.AST) -> bool:
    """Whether an expression is made of constants alone."""
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return True


class Names:
    """The names of one scope whose values come from the test, and not from the code under test.

    Args:
        scope: A module or a function.
        outer: Those of the scope around it.
    """

    def __init__(self, scope: ast.AST, outer: "Names | None" = None) -> None:
        self._given: set[str] = set(outer._given) if outer else set(dir(builtins)) - _UNSPECIFIED
        self.data: set[str] = set(outer.data) if outer else set()
        """The module's constants: names that are bound once, to a literal."""
        bindings = list(_bindings(scope))
        bound = {name for name, _ in bindings}
        self.data -= bound
        self._given |= bound
        if outer is None:
            once = [name for name, _ in bindings]
            self.data = {n for n, v in bindings if once.count(n) == 1 and v and is_literal(v)}
        for _ in range(4):  # A name can depend on another that is found to be computed.
            self._given -= {n for n, value in bindings if not (value and self.is_given(value))}

    def is_given(self, node: ast.AST) -> bool:
        """Whether the test supplies an expression's value."""
        match node:
            case ast.Name(id=name):
                return name in self._given
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _is_class(name):
                return all(map(self.is_given, [*node.args, *node.keywords]))
            case ast.Call(func=ast.Name(id=name), args=[argument]) if name in dir(builtins):
                # A bare argument may be a fixture, as in `len(cache)`.
                return name in self._given and not _is_path(argument) and self.is_given(argument)
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name))) if name not in _MODULES:
                return False
            case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                if name not in _MODULES and name not in self.data:
                    return False
            case ast.Lambda() | ast.Await() | ast.Yield() | ast.NamedExpr():
                return False
        return all(map(self.is_given, ast.iter_child_nodes(node)))


_MODULES = set(sys.stdlib_module_names) - _UNREPEATABLE_MODULES
_SUPPLIED = ast.Name("str")
"""Stands for a value that is given but is no literal: a parameter, or a standard module."""


def _is_class(name: str) -> bool:
    return name[0].isupper() and not name.isupper()


def _is_path(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute)


def _bindings(scope: ast.AST) -> Iterator[tuple[str, ast.AST | None]]:
    """Each name that a scope binds, with what it is bound to if that is an expression."""
    if isinstance(scope, _FUNCTIONS):
        for argument in ast.walk(scope.args):
            if isinstance(argument, ast.arg):
                supplied = argument.arg not in ("self", "cls")
                yield argument.arg, _SUPPLIED if supplied else None
    for node in _own_nodes(scope):
        match node:
            case ast.Assign(targets=targets, value=value):
                yield from ((name, value) for target in targets for name in _names(target))
            case (
                ast.AnnAssign(target=target, value=value)
                | ast.AugAssign(target=target, value=value)
                | ast.NamedExpr(target=target, value=value)
            ):
                yield from ((name, value) for name in _names(target))
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                yield from ((name, ast.Tuple([value, _SUPPLIED])) for name in _names(target))
            case ast.withitem(optional_vars=ast.expr() as target):
                yield from ((name, None) for name in _names(target))
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                for alias in aliases:
                    module = getattr(node, "module", alias.name) or ""
                    standard = module.partition(".")[0] in _MODULES and not getattr(
                        node, "level", 0
                    )
                    name = (alias.asname or alias.name).partition(".")[0]
                    yield name, _SUPPLIED if standard else None
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name, None
            case ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)):
                yield name, None
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)):
                if method in ("append", "add", "extend", "update", "insert", "write"):
                    yield name, None  # It gathers what the code computes.


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """A module's nodes outside its functions, or all of a function's."""
    if isinstance(scope, _FUNCTIONS):
        for statement in scope.body:
            yield from ast.walk(statement)
        return
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, (*_FUNCTIONS, ast.ClassDef)):
            yield from _own_nodes(child)


def _names(target: ast.AST) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]
