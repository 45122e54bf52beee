"""Tool calls as plain text, for models and servers without their own.

Values stand between tags as they are, so code needs no escaping.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from teamgym.policy import ToolSchema, call

EXAMPLE = "<function=bash>\n<parameter=command>ls</parameter>\n</function>"
_FUNCTION = re.compile(r"<function=([^>\n]*)>((?:(?!<function=).)*?)</function>", re.DOTALL)
_PARAMETER = re.compile(r"<parameter=([^>\n]*)>\n?(.*?)\n?</parameter>", re.DOTALL)


def instructions(tools: Sequence[ToolSchema]) -> str:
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
            notes += [] if name in parameters.get("required", ()) else ["optional"]
            label = f"{name} ({', '.join(notes)})" if notes else name
            lines.append(f"  - {label}: {schema.get('description', '')}".rstrip(": "))
        if "$defs" in parameters:
            lines.append(f"  $defs: {json.dumps(parameters['$defs'])}")
    return "\n".join(lines)


def parse(text: str, tools: Sequence[ToolSchema]) -> list[dict[str, Any]]:
    """The complete calls in a reply. One cut off by the token limit is not run."""
    schemas = {t["function"]["name"]: t["function"]["parameters"]["properties"] for t in tools}
    calls = []
    for spelt, body in _FUNCTION.findall(text.rpartition("</think>")[2]):
        name = _bare(spelt)
        values = {_bare(key): value for key, value in _PARAMETER.findall(body)}
        known = schemas.get(name, {})
        calls.append(call(name, **{k: _typed(v, known.get(k, {})) for k, v in values.items()}))
    return calls


def _bare(name: str) -> str:
    return name.strip(" \"'")


def _typed(value: str, schema: ToolSchema) -> object:
    if schema.get("type") == "string":
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value  # The environment says what is wrong with it.
