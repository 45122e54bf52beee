"""What a release-to-release task wants, told from the two releases without showing new code."""

import ast
import copy
import re
from collections.abc import Iterator

from teamgym.folders import Files
from teamgym.tasks.asyncode import stubs

_CHANGELOG = re.compile(r"(?i)(docs?/)?(change(s|_?log)|history|news|releases?)(\.(rst|md|txt))?")
_MOST_NOTES = 5000
"""Characters. The file itself is in the workspace."""


def release_notes(files: Files, old_version: str) -> list[str]:
    """The top of the project's changelog, down to the old release's entry."""
    heading = re.compile(rf"(?im)^[\W_]*([\w-]+ )?v?{re.escape(old_version)}(?![\w.])")
    for path in sorted(filter(_CHANGELOG.fullmatch, files), key=lambda path: ("/" in path, path)):
        text = files[path].data.decode(errors="replace").replace("\r\n", "\n")
        if (found := heading.search(text)) and (notes := text[: found.start()].strip()):
            if len(notes) > _MOST_NOTES:
                notes = f"{notes[:_MOST_NOTES]}\n[The rest is in {path}.]"
            return [f"From {path}:", notes, ""]
    return []


def differ(old: bytes, new: bytes) -> bool:
    """Whether two versions of a module differ in more than comments and layout."""
    return old != new and ast.dump(stubs.parse(old)) != ast.dump(stubs.parse(new))


def changed_functions(old: bytes, new: bytes) -> list[stubs.Function]:
    """The functions of `new` whose statements `old` lacks. Comments and layout don't count."""
    known = {(function.name, _code(function)) for function in stubs.functions(old)}
    return [each for each in stubs.functions(new) if (each.name, _code(each)) not in known]


def changes(path: str, old: bytes, new: bytes) -> list[str]:
    """One line for each name in a module that comes, goes or changes."""
    before = {each.name: each for each in stubs.functions(old) if not each.enclosing}
    after = {each.name: each for each in stubs.functions(new) if not each.enclosing}
    written = {function.name for function in stubs.removed(old)}
    rewritten = {function.name for function in changed_functions(old, new)}
    names, former = dict(_declarations(stubs.parse(new))), dict(_declarations(stubs.parse(old)))
    lines = [
        f"- {'change' if name in former else 'add'} {_shorten(text)}"
        for name, text in names.items()
        if former.get(name) != text
    ]
    for name, function in after.items():
        signature = f"`{_signature(function)}`"
        was = before.get(name)
        if was is None:
            lines.append(f"- add {signature}{_new_words(function, None)}")
        elif _signature(was) != _signature(function):
            lines.append(f"- change the signature to {signature}{_new_words(function, was)}")
        elif name in rewritten:
            verb = "revise" if name in written else "write"
            lines.append(f"- {verb} `{name}`{_new_words(function, was)}")
    if gone := [name for name in (*former, *before) if name not in names and name not in after]:
        lines.append(f"- remove {', '.join(f'`{name}`' for name in gone)}")
    return [f"In {path}:", *(lines or ["- update its imports and module-level statements"])]


def _code(function: stubs.Function) -> str:
    return "".join(map(ast.dump, function.statements))


def _signature(function: stubs.Function) -> str:
    """Without annotations, which change often and decide no test."""
    arguments = copy.deepcopy(function.node.args)
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    marks = "".join(f"@{ast.unparse(mark)} " for mark in function.node.decorator_list)
    return f"{marks}{function.name}({ast.unparse(arguments)})"


def _new_words(function: stubs.Function, was: stubs.Function | None) -> str:
    """The lines that its docstring gained."""
    known = {line.strip() for line in ((was and ast.get_docstring(was.node)) or "").splitlines()}
    lines = map(str.strip, (ast.get_docstring(function.node) or "").splitlines())
    words = " ".join(line for line in lines if line and line not in known)
    return f": {_shorten(words, 500)}" if words else ""


def _declarations(holder: ast.Module | ast.ClassDef, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Classes, constants and imported names, which a task with removed bodies shows as well."""
    for node in holder.body:
        match node:
            case ast.ClassDef(name=name):
                bases = ", ".join(map(ast.unparse, node.bases))
                yield prefix + name, f"`class {prefix}{name}({bases})`"
                yield from _declarations(node, f"{prefix}{name}.")
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                yield prefix + name, f"`{prefix}{name} = {ast.unparse(value)}`"
            case ast.ImportFrom(module=module, level=level) if module not in (
                "__future__",
                "typing",
            ):
                origin = "." * level + (module or "")
                for alias in node.names:
                    yield alias.asname or alias.name, f"`from {origin} import {ast.unparse(alias)}`"


def _shorten(text: str, most: int = 300) -> str:
    return text if len(text) <= most else f"{text[:most]}..."
