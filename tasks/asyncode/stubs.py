"""Removing function bodies. Signatures, docstrings, encodings and line ends stay."""

import ast
import functools
import io
import tokenize
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from teamgym import syntax

LOCALS = ".<locals>."
_UNFINISHED = b"raise NotImplementedError"


@dataclass(frozen=True)
class Function:
    """A function or method in a module's source."""

    name: str
    """As Python qualifies it: `Class.method`, `outer.<locals>.inner`. Variants share a name."""
    node: ast.FunctionDef | ast.AsyncFunctionDef
    bases: tuple[str, ...]
    """The names of its class's bases."""

    @property
    def statements(self) -> list[ast.stmt]:
        """The body, less its docstring."""
        has_docstring = ast.get_docstring(self.node, clean=False) is not None
        return self.node.body[1:] if has_docstring else self.node.body

    @property
    def lines(self) -> range:
        """Where its statements are, counted from 0."""
        if not self.statements:
            return range(0)
        return range(_first_line(self.statements[0]), self.node.end_lineno or 0)

    @property
    def enclosing(self) -> list[str]:
        """The functions that it lies within, outermost first."""
        return nesting(self.name)[:-1]


def nesting(name: str) -> list[str]:
    """The functions around a qualified name, outermost first, and then the name itself."""
    parts = name.split(LOCALS)
    return [LOCALS.join(parts[: count + 1]) for count in range(len(parts))]


@functools.lru_cache(maxsize=256)
def parse(source: bytes) -> ast.Module:
    """A module's syntax tree. It is cached and shared, so don't change it.

    Raises:
        SyntaxError: The source is not Python.
    """
    with warnings.catch_warnings(action="ignore"):  # Old releases have invalid escapes.
        return syntax.parse(source)


@functools.lru_cache(maxsize=256)
def functions(source: bytes) -> tuple[Function, ...]:
    """Every function and method, nested ones too, in the order written."""
    return tuple(_functions(parse(source), "", ()))


def removed(source: bytes, keep: Collection[str] = ()) -> list[Function]:
    """The functions that lose their bodies. Those nested in one of them go with it."""
    return [
        function
        for function in functions(source)
        if function.name not in keep
        and all(outer in keep for outer in function.enclosing)
        and not all(map(_is_placeholder, function.statements))
    ]


def stub(source: bytes, keep: Collection[str] = ()) -> bytes:
    """`source` with the body of each function and method removed, except the qualified `keep`."""
    encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
    lines = source.decode(encoding).encode().splitlines(keepends=True)  # Columns count UTF-8.
    for function in reversed(removed(source, keep)):
        _cut(lines, function)
    return b"".join(lines).decode().encode(encoding)


def _cut(lines: list[bytes], function: Function) -> None:
    """Comments before, among and after the statements would describe them, so they go too."""
    first, start, end = function.statements[0], function.lines.start, function.lines.stop
    last = lines[end - 1]
    ending = last[len(last.rstrip(b"\r\n")) :]
    lead = lines[start][: first.col_offset]
    if not lead.strip():
        while _is_blank_or_comment(lines[start - 1]) and start > _docstring_end(function):
            start -= 1
    for after in range(end, len(lines)):
        if not _is_blank_or_comment(lines[after]):
            break
        if lines[after].strip():
            if _indent(lines[after]) <= function.node.col_offset:
                break
            end = after + 1
    lines[start:end] = [lead + _UNFINISHED + ending]


def _docstring_end(function: Function) -> int:
    head = function.node.body[0]
    return function.node.lineno if head is function.statements[0] else head.end_lineno or 0


def _is_blank_or_comment(line: bytes) -> bool:
    return line.lstrip()[:1] in (b"", b"#")


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return min([statement.lineno, *(decorator.lineno for decorator in decorators)]) - 1


def _functions(node: ast.AST, prefix: str, bases: tuple[str, ...]) -> Iterator[Function]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield Function(prefix + child.name, child, bases)
            yield from _functions(child, prefix + child.name + LOCALS, ())
        elif isinstance(child, ast.ClassDef):
            names = (ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in child.bases)
            yield from _functions(child, f"{prefix}{child.name}.", tuple(names))
        elif not isinstance(child, ast.expr):
            yield from _functions(child, prefix, bases)


def _is_placeholder(statement: ast.stmt) -> bool:
    """Overloads, abstract methods and hooks have nothing to implement."""
    match statement:
        case ast.Pass():
            return True
        case ast.Expr(value=ast.Constant(value=value)):
            return value is Ellipsis
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "NotImplementedError"
    return False
