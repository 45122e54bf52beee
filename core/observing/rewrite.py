"""Rewriting a test file so that it writes down what the code computes, and can be varied.

Text is only put around expressions, so every line keeps its number:

    assert total({"tea": 2}) == 6
    assert _tg_.computed("test_till.py:9:4", total({_tg_.literal(9018, "tea"): ...})) == (...)

A claim that fixes no value, such as `assert x in y` or `pytest.raises`, stays as it is. If it
fails, the test's transcript ends early.
"""

import ast
import io
import tokenize
import warnings
from collections.abc import Collection
from dataclasses import dataclass

from teamgym import syntax
from teamgym.observing.given import Names, is_literal

RECORDED = "recorded from the published library"
"""The message that marks `assert x in (a, b)` as a list of the values that `x` takes."""
_EQUALITIES = {
    *("assertEqual", "assertEquals", "assertDictEqual", "assertListEqual"),
    *("assertMultiLineEqual", "assertSetEqual", "assertTupleEqual"),
}
_FRAME_READERS = {"super", "locals", "vars", "globals", "eval", "exec"}


@dataclass(frozen=True)
class Rewriter:
    """How test files are rewritten. A site is `path:line:column`.

    Args:
        opaque: The sites whose value is no plain data. Only they keep their expected literal, to
            compare it with. None stands for all sites, which is for the reference alone.
        probed: The sites of calls that a `Probe` may be aimed at. None stands for all calls.
        repeated: The places of the calls that a `Variant` may repeat or leave out, or None for all.
    """

    opaque: Collection[str] | None = None
    probed: Collection[str] | None = ()
    repeated: Collection[int] | None = ()

    def rewrite(self, path: str, source: bytes) -> bytes:
        """The new text of a file. One that is not Python is returned as it is."""
        try:
            encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
            with warnings.catch_warnings(action="ignore"):  # Old releases have invalid escapes.
                tree = syntax.parse(source)
        except (SyntaxError, ValueError):
            return source
        editor = _Editor(self, path, source.decode(encoding).encode(), Names(tree))
        editor.visit(tree)
        return editor.result().decode().encode(encoding)


class _Editor(ast.NodeVisitor):
    """Collects the edits to one file, whose `text` is in UTF-8 as the tree's columns are."""

    def __init__(self, settings: Rewriter, path: str, text: bytes, names: Names) -> None:
        self.settings, self.path, self.text, self.names = settings, path, text, names
        self.in_function = False
        self.starts = [0]
        for line in text.splitlines(keepends=True):
            self.starts.append(self.starts[-1] + len(line))
        self.edits: list[tuple[int, int, str]] = []

    def result(self) -> bytes:
        parts, done = [], 0
        for start, end, new in sorted(self.edits, key=lambda edit: edit[0]):
            parts += [self.text[done:start], new.encode()]
            done = end
        return b"".join([*parts, self.text[done:]])

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        outer = self.names, self.in_function
        self.names, self.in_function = Names(node, self.names), True
        for statement in node.body:
            self.visit(statement)
        self.names, self.in_function = outer

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.Expr(value=ast.Constant()) | ast.JoinedStr() | ast.pattern():
                pass  # Docstrings, f-strings and patterns have no room for a call.
            case ast.AnnAssign(value=value):
                if value:
                    self.visit(value)
            case ast.expr() if self.in_function and self._is_data(node):
                self._wrap(node, f" _tg_.literal({place_of(node)}, (", "))", descend=False)
            case _:
                super().visit(node)

    def visit_Expr(self, node: ast.Expr) -> None:
        repeated, start = self.settings.repeated, self.starts[node.lineno - 1]
        is_wanted = self.in_function and (repeated is None or place_of(node) in repeated)
        begins_line = not self.text[start : start + node.col_offset].strip()
        if is_wanted and begins_line and _is_action(node.value):
            start += node.col_offset
            self.edits.append((start, start, f"for _tg_time in _tg_.times({place_of(node)}): "))
        self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> None:
        if not self._convert(node, node.test):
            self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
        computed = self._computed_side(*node.args[:2]) if len(node.args) > 1 else None
        probed = self.settings.probed
        if name in _EQUALITIES and computed is not None:
            self._replace(node.func, f"_tg_.assert_equal({self._site(node)!r}, {computed})")
            for place, argument in enumerate(node.args):
                if place == 1 - computed:
                    self._expected(node, argument)
                else:
                    self.visit(argument)
            return
        site = f"{self._site(node.func)}:{node.func.end_col_offset}"
        if self.in_function and name not in _FRAME_READERS and (probed is None or site in probed):
            self._wrap(node.func, f" _tg_.callee({site!r}, ", ")")
        else:
            self.visit(node.func)
        for child in (*node.args, *node.keywords):
            self.visit(child)

    def _convert(self, statement: ast.Assert, claim: ast.expr) -> bool:
        """Rewrite a claim that fixes a value, and say whether it was one."""
        opening = f" _tg_.computed({self._site(statement)!r}, ("
        match claim:
            case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                computed = self._computed_side(left, right)
                if computed == 0:
                    self._wrap(left, opening, "))")
                    self._expected(statement, right)
                elif computed == 1:
                    self._expected(statement, left)
                    self._wrap(right, opening, "))")
                return computed is not None
            case ast.Compare(left=left, ops=[ast.In()], comparators=[right]):
                if getattr(statement.msg, "value", None) == RECORDED:
                    self._wrap(left, opening, "))")
                    self._replace(right, "(...,)")
                    return True
        return False

    def _computed_side(self, left: ast.expr, right: ast.expr) -> int | None:
        """Which of two operands the code computes, if the test supplies the other."""
        if isinstance(left, ast.Starred) or isinstance(right, ast.Starred):
            return None
        if is_literal(left) != is_literal(right):
            return 1 if is_literal(left) else 0
        if self.names.is_given(left) != self.names.is_given(right):
            return 1 if self.names.is_given(left) else 0
        return None

    def _expected(self, claim: ast.Assert | ast.Call, node: ast.expr) -> None:
        opaque = self.settings.opaque
        if opaque is not None and self._site(claim) not in opaque and is_literal(node):
            self._replace(node, "...")
        else:
            self.visit(node)

    def _is_data(self, node: ast.expr) -> bool:
        """Whether it is a literal with text or a number in it, or a constant of the module."""
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return False
        if isinstance(node, ast.Name):
            return node.id in self.names.data
        return isinstance(node, ast.Constant) and type(node.value) in (str, bytes, int, float)

    def _site(self, node: ast.stmt | ast.expr) -> str:
        return f"{self.path}:{node.lineno}:{node.col_offset}"

    def _span(self, node: ast.expr) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = self.starts[node.lineno - 1] + node.col_offset
        return start, self.starts[node.end_lineno - 1] + node.end_col_offset

    def _wrap(self, node: ast.expr, before: str, after: str, *, descend: bool = True) -> None:
        start, end = self._span(node)
        if not self.text[start - 1 : start].isalnum():  # The space only parts it from a keyword.
            before = before.lstrip()
        self.edits.append((start, start, before))
        if descend:
            self.visit(node)
        self.edits.append((end, end, after))

    def _replace(self, node: ast.expr, new: str) -> None:
        start, end = self._span(node)
        line_breaks = "\n" * ((node.end_lineno or node.lineno) - node.lineno)
        self.edits.append((start, end, f"({new}{line_breaks})"))


def place_of(node: ast.stmt | ast.expr) -> int:
    """The number by which a variant points to a literal or a statement in its file."""
    return node.lineno * 1000 + node.col_offset


def _is_action(node: ast.expr) -> bool:
    """Whether it is a call that is made for its effect on the code under test."""
    if not isinstance(node, ast.Call):
        return False
    name = ast.unparse(node.func)
    return not any(word in name for word in ("assert", "warnings.", "patch", "pytest.", "print"))
