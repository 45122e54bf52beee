"""Adding assertions to visible tests, where they only pass a value on.

A round trip such as `loads(dumps(x)) == x` can be forged from the test's text. The value in between
can't. It is fair to check that value only if agents are shown it, so it is added to their test.
"""

import ast
from collections.abc import Iterable

from teamgym.folders import File, Files
from teamgym.observing.rewrite import RECORDED
from teamgym.tasks.asyncode import stubs
from teamgym.tasks.asyncode.v1.manifest import Example


def with_examples(files: Files, examples: Iterable[Example]) -> dict[str, File]:
    """`files`, with a line added for each example."""
    changed = dict(files)
    for example in sorted(examples, reverse=True):  # From the end, so that line numbers hold.
        original = files[example.path].data
        statement = next(s for s in statements(original) if s.end_lineno == example.line)
        lines = changed[example.path].data.splitlines(keepends=True)
        indent = lines[statement.lineno - 1][: statement.col_offset]
        values = "".join(f"{value}, " for value in example.values).rstrip()
        claim = f'assert {example.expression} in ({values}), "{RECORDED}"\n'
        if not lines[example.line - 1].endswith(b"\n"):
            lines[example.line - 1] += b"\n"
        lines.insert(example.line, indent + claim.encode("ascii"))
        changed[example.path] = files[example.path]._replace(data=b"".join(lines))
    return changed


def statements(source: bytes) -> list[ast.stmt]:
    """The simple statements in a file's functions that begin their line."""
    lines = source.splitlines()
    return [
        node
        for function in stubs.functions(source)
        if not function.enclosing
        for node in ast.walk(function.node)
        if isinstance(node, ast.Assign | ast.Assert | ast.Expr)
        and not lines[node.lineno - 1][: node.col_offset].strip()
    ]
