"""A world's reference optimisations: our own code, and where in a package it goes.

They are kept in `reference/PACKAGE.toml` as edits rather than diffs, so that no package's source
is stored.
"""

import ast
import posixpath
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from teamgym import syntax
from teamgym.errors import TaskError
from teamgym.folders import File, Files
from teamgym.schema import Model
from teamgym.tasks.catalogue import read_manifest


class Edit(Model):
    """Either replaces `old` with `new`, or adds to or rewrites `function`."""

    file: str
    """From the package's import root."""
    old: str = ""
    new: str = ""
    function: str = ""
    """Its dotted path in the file, such as `Encoder.encode`."""
    above: str = ""
    """Goes before the function: a decorator, a constant or a helper."""
    first: str = ""
    """Goes at the start of its body."""
    body: str = ""
    """Replaces its body. The docstring stays."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.old) == bool(self.function):
            raise ValueError("An edit needs either `old` or `function`.")
        return self


@dataclass(frozen=True)
class Replacement:
    """An edit as the `edit_file` tool takes it, with a path from the repository's root."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Optimised:
    """A repository, and the replacements that make it from the starting one."""

    files: Files
    replacements: tuple[Replacement, ...]


class Optimisation(Model):
    """The contents of one `reference/PACKAGE.toml`."""

    format: Literal[1]
    summary: str
    extends: str = ""
    """Another such file, by its path from this one, whose edits come first."""
    edits: tuple[Edit, ...] = ()

    def apply(self, repository: Files, import_root: str) -> Optimised:
        """Make the edits in a package's repository.

        Raises:
            TaskError: An edit's file or target is missing, or the target is ambiguous.
        """
        files = dict(repository)
        replacements = []
        for edit in self.edits:
            path = posixpath.normpath(f"{import_root}/{edit.file}")
            if path not in files:
                raise TaskError(f"The reference edits {edit.file}, which its package lacks.")
            source = files[path].data.decode()
            old, new = _rewrite(source, edit) if edit.function else (edit.old, edit.new)
            if not old or source.count(old) != 1:
                target = edit.function or edit.old
                raise TaskError(f"The reference edits {target!r}, which is not in {path} once.")
            files[path] = File(source.replace(old, new).encode(), files[path].mode)
            replacements.append(Replacement(path, old, new))
        return Optimised(files, tuple(replacements))


def read_optimisation(path: Path) -> Optimisation:
    """Read a reference file, with the edits of any that it extends."""
    found = read_manifest(path, Optimisation)
    edits, current, seen = found.edits, found, {path.resolve()}
    while current.extends:
        path = (path.parent / current.extends).resolve()
        if path in seen:
            raise TaskError(f"{path} extends itself.")
        seen.add(path)
        current = read_manifest(path, Optimisation)
        edits = current.edits + edits
    return found.model_copy(update={"edits": edits, "extends": ""})


def _rewrite(source: str, edit: Edit) -> tuple[str, str]:
    """The function's text, before and after."""
    node: ast.Module | ast.ClassDef | ast.FunctionDef = syntax.parse(source)
    for name in edit.function.split("."):
        scopes = [part for part in node.body if isinstance(part, ast.ClassDef | ast.FunctionDef)]
        named = [scope for scope in scopes if scope.name == name]
        if not named:
            return "", ""
        node = named[-1]  # Earlier ones are overloads.
    assert not isinstance(node, ast.Module)
    lines = source.splitlines(keepends=True)
    start = min(part.lineno for part in (node, *node.decorator_list)) - 1
    opening = node.body[0]
    split = opening.end_lineno if ast.get_docstring(node) else opening.lineno - 1
    head, body = "".join(lines[start:split]), "".join(lines[split : node.end_lineno])
    above = textwrap.indent(edit.above, " " * node.col_offset)
    added = textwrap.indent(edit.first + edit.body, " " * opening.col_offset)
    return head + body, above + head + added + ("" if edit.body else body)
