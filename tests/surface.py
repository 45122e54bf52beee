"""Describes what teamgym offers to programs, in the form of `samples/*/surface.json`."""

import dataclasses
import inspect
import pkgutil

import typer.main

from teamgym.scripts.main import app

_PREFIXES = {
    "VAR_POSITIONAL": "*",
    "VAR_KEYWORD": "**",
    "KEYWORD_ONLY": ":",
    "POSITIONAL_ONLY": "/",
}


def describe(name):
    """The parameters of `module:name`, and of each public member that teamgym gave it."""
    value = pkgutil.resolve_name(name)
    found = {name: parameters(value)}
    if inspect.isclass(value) and not name.endswith(":parallel_env"):
        for member in members(value):
            found[f"{name}.{member}"] = parameters(getattr(value, member, None))
    return found


def members(kind):
    ours = [each for each in kind.__mro__ if each.__module__.startswith("teamgym")]
    names = {name for each in ours for name in [*vars(each), *inspect.get_annotations(each)]}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    return sorted(name for name in names if not name.startswith(("_", "model_config")))


def parameters(value):
    """Such as `["task", "seed=", ":budget=", "**options"]`, where `:` marks a keyword.

    None stands for something that is not a function or a class of teamgym's.
    """
    if not callable(value) or not getattr(value, "__module__", "").startswith("teamgym"):
        return None
    if hasattr(value, "model_rebuild"):  # A pydantic model has no signature until it is built.
        value.model_rebuild()
    try:
        signature = inspect.signature(value)
    except ValueError:  # An exception, or a dict.
        return None
    return [
        _PREFIXES.get(each.kind.name, "") + each.name + ("" if each.default is each.empty else "=")
        for each in signature.parameters.values()
    ]


def flags(command=None, path="teamgym"):
    """Each command's arguments and flags."""
    command = command or typer.main.get_command(app)
    found = {path: [flag for each in command.params for flag in each.opts + each.secondary_opts]}
    for name, inner in getattr(command, "commands", {}).items():
        found |= flags(inner, f"{path} {name}")
    return found
