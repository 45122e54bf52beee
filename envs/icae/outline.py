"""What a project's code is made of, read with tree-sitter. Nothing here runs the code."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import tree_sitter_javascript
import tree_sitter_python
from tree_sitter import Language, Node, Parser

from teamgym.folders import SYMLINK, Files

MAX_SOURCE_BYTES = 1_000_000
"""How much of a project is read, in path order. It bounds the host's work on an agent's files."""

_GRAMMARS = {
    ".py": tree_sitter_python.language,
    **dict.fromkeys((".js", ".cjs", ".mjs"), tree_sitter_javascript.language),
}
_TEST_PATH = re.compile(r"(^|/)(tests?/|__tests__/|node_modules/|test_|conftest\.)|[._]test\.")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CLASSES = {"class_definition", "class_declaration"}
_FUNCTIONS = {
    "arrow_function",
    "function_declaration",
    "function_definition",
    "function_expression",
    "generator_function_declaration",
    "method_definition",
}
_BLOCKS = {
    "do_statement",
    "for_in_statement",
    "for_statement",
    "if_statement",
    "match_statement",
    "switch_statement",
    "try_statement",
    "while_statement",
}
_BRANCHES = (_BLOCKS - {"match_statement", "switch_statement", "try_statement"}) | {
    *("&&", "||", "??", "and", "or"),
    *("case_clause", "catch_clause", "elif_clause", "except_clause", "switch_case"),
    *("conditional_expression", "for_in_clause", "if_clause", "ternary_expression"),
}


@dataclass(frozen=True)
class FunctionShape:
    """A named function or method. Unnamed ones count as part of what holds them."""

    name: str
    parameters: int
    lines: int
    branches: int
    depth: int
    documented: bool


@dataclass(frozen=True)
class Outline:
    """A project's Python and JavaScript files, without its tests."""

    files: int
    broken_files: int
    lines: tuple[str, ...]
    """Each line that holds code, stripped. Blank lines, comments and docstrings are left out."""
    classes: tuple[str, ...]
    functions: tuple[FunctionShape, ...]
    words: Counter[str]
    """The lower-case words that identifiers are made of."""


def source_files(files: Files) -> dict[str, bytes]:
    """The files that count as a project's code."""
    chosen, room = {}, MAX_SOURCE_BYTES
    for path, file in sorted(files.items()):
        wanted = PurePosixPath(path).suffix in _GRAMMARS and not _TEST_PATH.search(path)
        if wanted and file.mode != SYMLINK and file.data.strip() and len(file.data) <= room:
            chosen[path] = file.data
            room -= len(file.data)
    return chosen


def outline(files: Files) -> Outline:
    """Parse a project's source files, and measure their lines, classes and functions."""
    sources = source_files(files)
    broken = 0
    lines: list[str] = []
    classes: list[str] = []
    functions: list[FunctionShape] = []
    words: Counter[str] = Counter()
    for path, source in sources.items():
        root = Parser(_language(PurePosixPath(path).suffix)).parse(source).root_node
        broken += root.has_error
        rows: set[int] = set()
        comment_ends: set[int] = set()
        for node in _walk(root):
            if _is_prose(node):
                comment_ends.add(node.end_point[0])
                continue
            if node.child_count == 0 and node.end_byte > node.start_byte:
                rows.update(range(node.start_point[0], node.end_point[0] + 1))
            if node.type.endswith("identifier"):
                words.update(word.lower() for word in _WORD.findall(_text(node)))
            elif node.type in _CLASSES:
                classes.append(_text(node.child_by_field_name("name")))
            elif name := _function_name(node):
                commented = node.start_point[0] - 1 in comment_ends
                functions.append(_function(name, node, commented or _has_docstring(node)))
        text = source.decode(errors="replace").split("\n")
        lines += [line for row in sorted(rows) if (line := text[row].strip())]
    return Outline(len(sources), broken, tuple(lines), tuple(classes), tuple(functions), words)


@cache
def _language(suffix: str) -> Language:
    return Language(_GRAMMARS[suffix]())


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _is_prose(node: Node) -> bool:
    bare = node.type == "expression_statement" and node.named_child_count == 1
    return node.type == "comment" or (bare and node.named_children[0].type == "string")


def _walk(root: Node) -> Iterator[Node]:
    """Every node in source order, without the insides of comments and docstrings."""
    # A stack, because an agent's file may nest deeper than Python can recurse.
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        if not _is_prose(node):
            stack.extend(reversed(node.children))


def _function_name(node: Node) -> str:
    """A function's own name, or that of the variable or property that it is assigned to."""
    if node.type not in _FUNCTIONS:
        return ""
    name = node.child_by_field_name("name")
    if name is None and (parent := node.parent):
        field = {"variable_declarator": "name", "assignment_expression": "left", "pair": "key"}
        name = parent.child_by_field_name(field[parent.type]) if parent.type in field else None
    return _text(name).rpartition(".")[2].strip("'\"")


def _function(name: str, node: Node, documented: bool) -> FunctionShape:
    branches = depth = 0
    rows = {node.start_point[0]}
    stack = [(child, 0, node.type) for child in node.children]
    while stack:
        child, level, holder = stack.pop()
        if _is_prose(child) or _function_name(child):
            continue
        if child.child_count == 0:
            rows.add(child.start_point[0])
        branches += child.type in _BRANCHES
        is_else_if = holder == "else_clause" and child.type == "if_statement"
        level += child.type in _BLOCKS and not is_else_if
        depth = max(depth, level)
        stack.extend((grandchild, level, child.type) for grandchild in child.children)
    listed = node.child_by_field_name("parameters")
    parameters = (
        sum(_is_parameter(child) for child in listed.named_children)
        if listed
        else int(node.child_by_field_name("parameter") is not None)
    )
    return FunctionShape(name, parameters, len(rows), branches, depth, documented)


def _is_parameter(node: Node) -> bool:
    return not node.type.endswith(("separator", "comment")) and _text(node) not in ("self", "cls")


def _has_docstring(node: Node) -> bool:
    body = node.child_by_field_name("body")
    return body is not None and any(map(_is_prose, body.named_children[:1]))
