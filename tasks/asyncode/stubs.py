"""Removing function bodies. Signatures, docstrings, encodings and line ends stay."""

from collections.abc import Collection

import libcst as cst

_UNFINISHED = cst.SimpleStatementLine([cst.Raise(cst.Name("NotImplementedError"))])


def stub(source: bytes, keep: Collection[str] = ()) -> bytes:
    """`source` with the body of each function and method removed, except the qualified `keep`."""
    return cst.parse_module(source).visit(_Stubber(keep)).bytes


class _Stubber(cst.CSTTransformer):
    def __init__(self, keep: Collection[str]) -> None:
        self._keep = keep
        self._classes: list[str] = []

    def visit_ClassDef(self, node: cst.ClassDef) -> None:
        self._classes.append(node.name.value)

    def leave_ClassDef(
        self, original_node: cst.ClassDef, updated_node: cst.ClassDef
    ) -> cst.ClassDef:
        self._classes.pop()
        return updated_node

    def visit_FunctionDef(self, node: cst.FunctionDef) -> bool:
        return False  # Nested functions go with the body that holds them.

    def leave_FunctionDef(
        self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef
    ) -> cst.FunctionDef:
        statements: list[cst.BaseSmallStatement | cst.BaseStatement] = []
        for line in updated_node.body.body:
            statements += line.body if isinstance(line, cst.SimpleStatementLine) else [line]
        documented = int(updated_node.get_docstring(clean=False) is not None)
        name = ".".join([*self._classes, updated_node.name.value])
        if name in self._keep or all(map(_is_placeholder, statements[documented:])):
            return updated_node
        docstring = [
            cst.SimpleStatementLine([cst.Expr(first.value)])
            for first in statements[:documented]
            if isinstance(first, cst.Expr)
        ]
        return updated_node.with_changes(body=cst.IndentedBlock([*docstring, _UNFINISHED]))


def _is_placeholder(statement: cst.CSTNode) -> bool:
    """Overloads, abstract methods and hooks have nothing to implement."""
    match statement:
        case cst.Pass() | cst.Expr(value=cst.Ellipsis()):
            return True
        case cst.Raise(exc=cst.Name(value=name) | cst.Call(func=cst.Name(value=name))):
            return name == "NotImplementedError"
    return False
