"""Tool calls as plain text, for models and servers without their own.

Values stand between tags as they are, so code needs no escaping.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from teamgym.policy import ToolSchema, call

EXAMPLE = "<function=bash>\n<parameter=command>ls</parameter>\n</function>"
REMINDER = f"Close each tag, keep these tags out of values, and write a call like this:\n{EXAMPLE}"
_TAG = re.compile(
    r"<(?P<open>function|parameter)=(?P<name>[^<>\n]*)>|</(?P<close>function|parameter)>"
)


def instructions(tools: Sequence[ToolSchema]) -> str:
    """The part of a system prompt that explains the format and lists the tools."""
    lines = [
        f"Call a tool by writing this, as many times as you have calls:\n\n{EXAMPLE}\n",
        "Write text values as they are, and other values as JSON. The tools:\n",
    ]
    for function in (tool["function"] for tool in tools):
        lines.append(f"{function['name']}: {function['description']}")
        parameters = function["parameters"]
        for name, schema in parameters["properties"].items():
            shape = {key: value for key, value in schema.items() if key != "description"}
            notes = [json.dumps(shape)] if shape != {"type": "string"} else []
            if name not in parameters.get("required", ()):
                notes.append("optional")
            label = f"{name} ({', '.join(notes)})" if notes else name
            lines.append(f"  - {label}: {schema.get('description', '')}".rstrip(": "))
        if "$defs" in parameters:
            lines.append(f"  $defs: {json.dumps(parameters['$defs'])}")
    return "\n".join(lines)


def parse(text: str, tools: Sequence[ToolSchema]) -> list[dict[str, Any]]:
    """The calls that a reply writes after its thinking.

    A last call that was cut off is left out. If the tags can be read in more than one way, as
    when a value holds some itself, there are no calls: a guess could run what was not meant.
    """
    _, closed, answer = text.rpartition("</think>")
    if not closed and text.lstrip().startswith("<think>"):
        return []
    schemas = {t["function"]["name"]: t["function"]["parameters"]["properties"] for t in tools}
    try:
        written = _read_calls(answer)
    except _UnclearError:
        return []
    calls = []
    for name, values in written:
        known = schemas.get(name, {})
        calls.append(call(name, **{k: _typed(v, known.get(k, {})) for k, v in values.items()}))
    return calls


class _UnclearError(Exception):
    """The tags of a reply don't make a list of calls."""


def _read_calls(text: str) -> list[tuple[str, dict[str, str]]]:
    """Each complete call's name, and its values as they are written."""
    calls = []
    function: str | None = None
    parameter: str | None = None
    values: dict[str, str] = {}
    position = 0
    for tag in _TAG.finditer(text):
        between, position = text[position : tag.start()], tag.end()
        if parameter is not None:
            # Models often leave out the last `</parameter>`, so `</function>` ends a value too.
            if not tag["close"] or parameter in values:
                raise _UnclearError
            values[parameter] = between.removeprefix("\n").removesuffix("\n")
            parameter = None
            if tag["close"] == "parameter":
                continue
        elif tag["open"] == "function" and function is None:
            function = _bare(tag["name"])
            continue
        elif between.strip():
            raise _UnclearError
        if function is not None and tag["open"] == "parameter":
            parameter = _bare(tag["name"])
        elif function is not None and tag["close"] == "function":
            calls.append((function, values))
            function, values = None, {}
        else:
            raise _UnclearError
    return calls


def _bare(name: str) -> str:
    return name.strip(" \"'")


def _typed(value: str, schema: ToolSchema) -> object:
    """A value as the type that its tool wants."""
    if schema.get("type") == "string":
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value  # The environment says what is wrong with it.
