"""Applying renames to Python source. Every other byte stays, and so does each line's number.

It goes by syntax and knows no types, so a rename is offered only once tests have proved it.
"""

import ast
import functools
import io
import re
import tokenize
from collections.abc import Iterable, Iterator

from teamgym.folders import File
from teamgym.tasks.asyncode import stubs
from teamgym.tasks.asyncode.drift import Interface, Rename

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Position = tuple[int, int]
"""Where a name starts: a line from 1, and an offset in its UTF-8 bytes."""

_BY_NAME = {"getattr", "hasattr", "setattr", "delattr", "patch", "object", "spy"}
"""Functions that take an attribute's name as text. `object` is `patch.object`."""


def renamed(path: str, file: File, renames: Iterable[Rename]) -> File:
    """`file` as it is after the renames."""
    edits = {
        site: rename for rename in renames for site in sites(path, file.data, rename.interface)
    }
    if not edits:
        return file
    lines = _lines(file.data)
    for (number, start), rename in sorted(edits.items(), reverse=True):
        line, end = lines[number - 1], start + len(rename.interface.name.encode())
        lines[number - 1] = line[:start] + rename.new.encode() + line[end:]
    return file._replace(data=b"".join(lines).decode().encode(_encoding(file.data)))


@functools.lru_cache(maxsize=1024)
def sites(path: str, source: bytes, interface: Interface) -> tuple[Position, ...]:
    """Every place in a file that defines or uses the interface's name."""
    name = interface.name
    if not path.endswith(".py") or name.encode() not in source or not parse(source).body:
        return ()
    lines = _lines(source)
    find = _keyword_nodes if interface.kind == "keyword" else _callable_nodes
    found = (_locate(node, name, lines) for node in find(path, source, interface))
    return tuple(sorted({site for site in found if site}))


def parse(source: bytes) -> ast.Module:
    """A file's syntax tree, which is empty if it is not Python, as a template among tests isn't."""
    try:
        return stubs.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def definitions(source: bytes) -> list[tuple[str, FunctionNode]]:
    """The functions and methods that can be reached from outside, by qualified name."""
    found = stubs.functions(source) if parse(source).body else ()
    return [(function.name, function.node) for function in found if not function.enclosing]


def keywords(node: ast.AST, bases: tuple[str, ...] = ()) -> Iterator[tuple[str, ast.keyword]]:
    """Each keyword argument with its callee's last name. A constructor goes by its class's."""
    if isinstance(node, ast.ClassDef):
        bases = tuple(map(last_name, node.bases))
    if isinstance(node, ast.Call):
        callees: tuple[str, ...] = (last_name(node.func),)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "__init__":
            owner = node.func.value
            callees = bases if isinstance(owner, ast.Call) else (last_name(owner),)
        yield from ((callee, keyword) for callee in callees for keyword in node.keywords)
    for child in ast.iter_child_nodes(node):
        yield from keywords(child, bases)


def parameters(function: FunctionNode | ast.Lambda) -> dict[str, ast.arg]:
    """The parameters that can be passed by keyword."""
    return {each.arg: each for each in (*function.args.args, *function.args.kwonlyargs)}


def last_name(node: ast.AST) -> str:
    """The final name in an expression such as `a.b.c` or `a.b[T]`, or an empty string."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=generic):
            return last_name(generic)
    return ""


def _callable_nodes(path: str, source: bytes, interface: Interface) -> Iterator[ast.AST]:
    tree, name, free = parse(source), interface.name, interface.kind == "function"
    in_class = [
        each for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for each in node.body
    ]
    imported = any(isinstance(n, ast.alias) and n.name in (name, "*") for n in ast.walk(tree))
    if free and (imported or f"{path}::{name}" in interface.definitions):
        members = set(in_class)
        yield from (n for n in ast.walk(tree) if _binds(n, name) and n not in members)
    elif not free:
        for member in in_class:  # Overrides, and uses such as `__call__ = name` or `@name.setter`.
            outside = [member]
            if isinstance(member, FunctionNode):
                if member.name == name:
                    yield member
                outside = [*map(ast.Expr, member.decorator_list)]
            walked = (node for part in outside for node in ast.walk(part))
            yield from (node for node in walked if isinstance(node, ast.Name) and node.id == name)
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=attribute) if attribute == name:
                yield node
            case ast.Call(func=callee, args=arguments) if last_name(callee) in _BY_NAME:
                yield from _strings(arguments[:2], name)
            case ast.Assign(targets=[ast.Name(id="__all__")], value=exported) if free:
                yield from _strings(ast.walk(exported), name)


def _binds(node: ast.AST, name: str) -> bool:
    if isinstance(node, ast.alias | ast.FunctionDef | ast.AsyncFunctionDef):
        return node.name == name
    return isinstance(node, ast.Name) and node.id == name


def _strings(nodes: Iterable[ast.AST], name: str) -> Iterator[ast.AST]:
    for node in nodes:
        if isinstance(node, ast.Constant) and str(node.value).rpartition(".")[2] == name:
            yield node


def _keyword_nodes(path: str, source: bytes, interface: Interface) -> Iterator[ast.AST]:
    name = interface.name
    methods = {each.rpartition(".")[2] for each in interface.definitions if "." in _symbol(each)}
    for symbol, function in definitions(source):
        overrides = "." in symbol and function.name in methods - {"__init__"}
        chosen = overrides or f"{path}::{symbol}" in interface.definitions
        if chosen and name in parameters(function):
            yield parameters(function)[name]
            for statement in function.body:
                yield from _reads(statement, name)
    for callee, keyword in keywords(parse(source)):
        if keyword.arg == name and callee in interface.callees:
            yield keyword


def _symbol(definition: str) -> str:
    return definition.partition("::")[2]


def _reads(node: ast.AST, name: str) -> Iterator[ast.AST]:
    """The uses of a local variable, except where an inner function has its own."""
    if isinstance(node, ast.Name) and node.id == name:
        yield node
    shadowed = isinstance(node, FunctionNode | ast.Lambda) and name in parameters(node)
    for child in ast.iter_child_nodes(node):
        if not shadowed or isinstance(child, ast.arguments):
            yield from _reads(child, name)


def _locate(node: ast.AST, name: str, lines: list[bytes]) -> Position | None:
    """Python 3.11 misplaces some nodes in f-strings, so the text there is checked."""
    word, place = name.encode(), vars(node)
    number, start = place["lineno"], place["col_offset"]
    if isinstance(node, ast.Attribute | ast.Constant):
        quote = 1 if isinstance(node, ast.Constant) else 0
        number, start = place["end_lineno"], place["end_col_offset"] - len(word) - quote
    elif isinstance(node, FunctionNode) and (head := re.search(rb"def\s+", lines[number - 1])):
        start = head.end()
    return (number, start) if lines[number - 1].startswith(word, start) else None


def _lines(source: bytes) -> list[bytes]:
    return source.decode(_encoding(source), "replace").encode().splitlines(keepends=True)


def _encoding(source: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(source).readline)[0]
