"""What a project's code is made of, read with tree-sitter. Nothing here runs the code."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tree_sitter import Node, Parser

from teamgym.envs.icae.grammars import SCRIPTS, Grammar
from teamgym.folders import SYMLINK, Files

MAX_SOURCE_BYTES = 1_000_000
"""How much of a project is read, in path order. It bounds the host's work on an agent's files."""
MAX_SCANNED_BYTES = 20 * MAX_SOURCE_BYTES
"""How much the parsers may scan in all. Some text makes a grammar go over it again and again, as
a long run of comments does Python's. The files that this limit cuts short count as broken."""

_CHUNK_BYTES = 256
_MAX_NAME_BYTES = 200
_MAX_STUB_NODES = 500
_TEST_PATH = re.compile(r"(^|/)(tests?/|__tests__/|node_modules/|test_|conftest\.)|[._]test\.")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_COMMENTS = {"comment", "line_comment", "block_comment"}
_THROWS = {"raise_statement", "throw_statement", "throw_expression"}
_OPERATORS = {"&&", "||", "??", "and", "or"}
_NAMING_FIELDS = {"variable_declarator": "name", "assignment_expression": "left", "pair": "key"}

_NodeTest = Callable[[Node, Node], bool]
"""A question about a node, given it and its parent."""


@dataclass(frozen=True)
class FunctionShape:
    """A named function or method. Unnamed ones count as part of what holds them."""

    name: str
    parameters: int
    lines: int
    branches: int
    depth: int
    documented: bool


@dataclass
class Outline:
    """A project's source files, without its tests."""

    files: int = 0
    broken_files: int = 0
    lines: list[str] = field(default_factory=list)
    """Each line that holds code, stripped. Blank lines, comments and docstrings are left out."""
    classes: list[str] = field(default_factory=list)
    functions: list[FunctionShape] = field(default_factory=list)
    words: Counter[str] = field(default_factory=Counter)
    """The lower-case words that identifiers are made of."""


def is_test(path: str) -> bool:
    """Whether a file is taken for part of a project's tests, which the diagnostics don't read."""
    return bool(_TEST_PATH.search(path))


def source_files(files: Files, grammars: Mapping[str, Grammar] = SCRIPTS) -> dict[str, bytes]:
    """The files that count as a project's code."""
    chosen, room = {}, MAX_SOURCE_BYTES
    for path, file in sorted(files.items()):
        wanted = PurePosixPath(path).suffix in grammars and not is_test(path)
        if wanted and file.mode != SYMLINK and file.data.strip() and len(file.data) <= room:
            chosen[path] = file.data
            room -= len(file.data)
    return chosen


def outline(
    files: Files,
    grammars: Mapping[str, Grammar] = SCRIPTS,
    lines_run: Mapping[str, Collection[int]] | None = None,
    *,
    stubs: bool = True,
) -> Outline:
    """Parse a project's source files, and measure their lines, classes and functions.

    Args:
        grammars: The languages to read, by suffix.
        lines_run: If given, only these lines of each file count, numbered from 1, and only the
            classes and functions that hold one.
        stubs: Whether functions and classes that do nothing count, and files of nothing else.
    """
    if lines_run is not None:
        files = {path: file for path, file in files.items() if path in lines_run}
    found, allowance = Outline(), MAX_SCANNED_BYTES
    for path, source in source_files(files, grammars).items():
        file = _SourceFile(source, grammars[PurePosixPath(path).suffix], allowance)
        allowance = file.allowance
        rows_run = None if lines_run is None else {n - 1 for n in lines_run[path]}
        file.add_to(found, rows_run, stubs=stubs)
    return found


class _Reader:
    """Gives a parser its source, until `allowance` bytes have been scanned.

    A tree keeps its reader, where the garbage collector can't see it. So a reader must not refer
    to its tree, or neither would ever be freed.
    """

    def __init__(self, source: bytes, allowance: int) -> None:
        self._source, self.allowance = source, allowance

    def __call__(self, offset: int, _point: object) -> bytes:
        self.allowance -= min(_CHUNK_BYTES, len(self._source) - offset)
        return self._source[offset : offset + _CHUNK_BYTES] if self.allowance >= 0 else b""


class _SourceFile:
    """A parsed file. `allowance` is how many bytes may still be scanned."""

    def __init__(self, source: bytes, grammar: Grammar, allowance: int) -> None:
        reader = _Reader(source, allowance)
        self._root = Parser(grammar.language).parse(reader).root_node
        self._source, self._grammar, self.allowance = source, grammar, reader.allowance

    def add_to(self, found: Outline, rows_run: set[int] | None, *, stubs: bool) -> None:
        def was_run(node: Node) -> bool:
            if rows_run is None:
                return True
            return not rows_run.isdisjoint(range(node.start_point[0], node.end_point[0] + 1))

        def is_left_out(node: Node, parent: Node) -> bool:
            return not stubs and self._is_stub(node, parent)

        rows: set[int] = set()
        comment_ends: set[int] = set()
        for node, parent in _walk(self._root, is_left_out):
            if _is_prose(node):
                # A Rust comment takes in its line break, and so ends at the start of the next row.
                comment_ends.add(node.end_point[0] - (node.end_point[1] == 0))
                continue
            if not was_run(node):
                continue
            if node.child_count == 0 and node.end_byte > node.start_byte:
                rows.update(range(node.start_point[0], node.end_point[0] + 1))
                if self._is_name(node):
                    found.words.update(word.lower() for word in _WORD.findall(self._text(node)))
            elif node.type in self._grammar.classes:
                found.classes.append(self._text(node.child_by_field_name("name")))
            elif name := self._function_name(node, parent):
                documented = node.start_point[0] - 1 in comment_ends or _has_docstring(node)
                found.functions.append(self._function(name, node, documented))
        text = self._source.decode(errors="replace").split("\n")
        found.lines += [line for row in sorted(rows) if (line := text[row].strip())]
        is_broken = self._root.has_error or self.allowance < 0
        found.files += bool(stubs or rows or is_broken)
        found.broken_files += is_broken

    def _is_name(self, node: Node) -> bool:
        return node.type.endswith("identifier") or node.type in self._grammar.names

    def _is_stub(self, node: Node, parent: Node) -> bool:
        """Whether it is a function that uses no name, or a class that has only its own."""
        if node.type in self._grammar.classes:
            return self._has_few_names(node, most=1, without=self._is_stub_function)
        return self._is_stub_function(node, parent)

    def _is_stub_function(self, node: Node, parent: Node) -> bool:
        if not self._function_name(node, parent):
            return False
        body = node.child_by_field_name("body")
        return body is None or self._has_few_names(body, most=0, without=_throws)

    def _has_few_names(self, root: Node, most: int, without: _NodeTest) -> bool:
        names = 0
        for seen, (node, _) in enumerate(_walk(root, without)):
            names += self._is_name(node)
            if names > most or seen > _MAX_STUB_NODES:
                return False
        return True

    def _text(self, node: Node | None) -> str:
        """A name's text. Of a long expression, only the end is taken."""
        if node is None:
            return ""
        start = max(node.start_byte, node.end_byte - _MAX_NAME_BYTES)
        return self._source[start : node.end_byte].decode(errors="replace")

    def _function_name(self, node: Node, parent: Node) -> str:
        """A function's own name, or that of the variable or property that it is assigned to."""
        if node.type not in self._grammar.functions:
            return ""
        name = node.child_by_field_name("name")
        if name is None and parent.type in _NAMING_FIELDS:
            name = parent.child_by_field_name(_NAMING_FIELDS[parent.type])
        if name is None:
            name = _signature(node).child_by_field_name("declarator")
        return re.split(r"\.|::", self._text(name))[-1].strip("'\"")

    def _function(self, name: str, node: Node, documented: bool) -> FunctionShape:
        branches = depth = 0
        rows = {node.start_point[0]}
        stack = [(child, node, 0) for child in node.children]
        while stack:
            child, parent, level = stack.pop()
            if _is_prose(child) or self._function_name(child, parent):
                continue
            if child.child_count == 0:
                rows.add(child.start_point[0])
            branches += child.type in (self._grammar.branches if child.is_named else _OPERATORS)
            if child.is_named and child.type in self._grammar.blocks:
                level += not _is_else_if(child, parent)
            depth = max(depth, level)
            stack.extend((grandchild, child, level) for grandchild in child.children)
        return FunctionShape(name, self._parameters(node), len(rows), branches, depth, documented)

    def _parameters(self, function: Node) -> int:
        listed = _signature(function).child_by_field_name("parameters")
        if listed is None:
            return int(function.child_by_field_name("parameter") is not None)
        return sum(
            max(1, len(child.children_by_field_name("name")))  # Go writes `a, b int`.
            for child in listed.named_children
            if not child.type.endswith(("separator", "comment", "self_parameter"))
            and self._text(child) not in ("self", "cls")
        )


def _walk(root: Node, without: _NodeTest) -> Iterator[tuple[Node, Node]]:
    """Every node and its parent in source order, without the insides of comments and docstrings.

    A node for which `without` holds is left out, with all that is in it.
    """
    # A stack, because an agent's file may nest deeper than Python can recurse.
    stack = [(root, root)]
    while stack:
        node, parent = stack.pop()
        if without(node, parent):
            continue
        yield node, parent
        if not _is_prose(node):
            stack.extend((child, node) for child in reversed(node.children))


def _throws(node: Node, _parent: Node) -> bool:
    return node.type in _THROWS


def _signature(function: Node) -> Node:
    """The node that holds a function's parameters. C++ nests it inside `*` and `&`."""
    node = function.child_by_field_name("declarator")
    while node is not None and node.type != "function_declarator":
        node = node.named_children[-1] if node.named_child_count else None
    return node or function


def _is_else_if(node: Node, parent: Node) -> bool:
    if not node.type.startswith("if_"):
        return False
    if parent.type == "else_clause":
        return True
    return parent.type == node.type and parent.child_by_field_name("alternative") == node


def _is_prose(node: Node) -> bool:
    bare = node.type == "expression_statement" and node.named_child_count == 1
    return node.type in _COMMENTS or (bare and node.named_children[0].type == "string")


def _has_docstring(node: Node) -> bool:
    body = node.child_by_field_name("body")
    return body is not None and any(map(_is_prose, body.named_children[:1]))
