"""Making a task's problem statement true and complete, from what its files hold."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from teamgym.tasks.asyncode import stubs, upgrades
from teamgym.tasks.asyncode.task import AsynCodeTask

FULLY_SPECIFIED = (
    "Its signatures, docstrings, documents and tests are in place, and say how each function "
    "must behave."
)
_SHARED_HEADING = "Private attributes that one owner's code sets and another's uses:"
_LEAST_DOCUMENTED = 0.25
"""The share of unfinished functions that must have a docstring for a brief to point to them."""
_DOCUMENT = re.compile(r"(?i)(readme[^/]*|docs?/.*\.(md|rst|txt))")


class _Use(NamedTuple):
    """A private attribute's name in a function that an agent must write."""

    attribute: str
    agent: str
    function: str
    sets: bool
    on_self: bool


def complete_problem(task: AsynCodeTask) -> str:
    """The task's problem, claiming only what the start holds and naming what owners must share.

    Applying it to its own result changes nothing.
    """
    problem = task.manifest.problem.replace(FULLY_SPECIFIED, _specification(task))
    shared = shared_attributes(task)
    if shared and _SHARED_HEADING not in problem:
        return "\n".join([problem, "", _SHARED_HEADING, *shared])
    return problem


def shared_attributes(task: AsynCodeTask) -> list[str]:
    """A line for each private attribute that crosses owners and that no starting file names."""
    uses: dict[str, list[_Use]] = {}
    for use in _private_uses(task):
        uses.setdefault(use.attribute, []).append(use)
    given = b"\n".join(task.start[path].data for path in sorted(task.owned))
    named = {word.decode() for word in re.findall(rb"\b_\w+", given)}
    lines = []
    for attribute in sorted(uses.keys() - named):
        setters = [use for use in uses[attribute] if use.sets]
        owners = {use.agent for use in setters}
        # Two classes that each set and read `self._size` share nothing.
        users = [
            use
            for use in uses[attribute]
            if owners - {use.agent} and not (use.on_self and use.agent in owners)
        ]
        if users:
            others = [use for use in setters if use not in users] or setters
            lines.append(f"- `{attribute}`: set in {_places(others)}; used in {_places(users)}")
    return lines


def _specification(task: AsynCodeTask) -> str:
    functions = [function for _, function in _unfinished(task)]
    documented = sum(bool(ast.get_docstring(function.node)) for function in functions)
    sources = ["signatures"]
    if documented >= _LEAST_DOCUMENTED * len(functions):
        sources.append("docstrings")
    if any(map(_DOCUMENT.fullmatch, task.start)):
        sources.append("documents")
    return FULLY_SPECIFIED.replace("signatures, docstrings, documents", ", ".join(sources))


def _unfinished(task: AsynCodeTask) -> Iterator[tuple[str, stubs.Function]]:
    for agent in task.manifest.agents:
        for path, file in task.work_of([agent]).items():
            for function in upgrades.changed_functions(task.start[path].data, file.data):
                if not function.enclosing:
                    yield agent, function


def _private_uses(task: AsynCodeTask) -> Iterator[_Use]:
    for agent, function in _unfinished(task):
        for node in ast.walk(function.node):
            match node:
                case ast.Attribute(value=holder, attr=name, ctx=context):
                    sets = isinstance(context, ast.Store)
                case ast.Call(
                    func=ast.Name(id="getattr" | "hasattr" | "setattr" as builtin),
                    args=[holder, ast.Constant(value=str(name)), *_],
                ):
                    sets = builtin == "setattr"
                case _:
                    continue
            if name.startswith("_") and not name.startswith("__"):
                on_self = isinstance(holder, ast.Name) and holder.id in ("self", "cls")
                yield _Use(name, agent, function.name, sets, on_self)


def _places(uses: list[_Use]) -> str:
    return ", ".join(list(dict.fromkeys(f"`{use.function}` ({use.agent})" for use in uses))[:3])
