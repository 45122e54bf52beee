"""Putting servers' tool calls into one form, which runs and can be sent back."""

import json
import re
from collections.abc import Iterable

from teamgym.model.records import Json, Message


def normalised(sent: Iterable[Json]) -> list[Json]:
    """Calls that each have an id of their own, and their arguments as JSON text.

    Servers leave out ids or repeat them. They give arguments as an object, as text with raw line
    breaks, or encoded twice. Fields that only the server knows are kept.
    """
    calls: dict[str, Json] = {}
    for index, call in enumerate(sent):
        call_id = str(call.get("id") or f"call_{index}")
        while call_id in calls:
            call_id += f"_{index}"
        function = call.get("function") or {}
        calls[call_id] = without_blanks(call) | {
            "id": call_id,
            "type": "function",
            "function": {
                "name": str(function.get("name") or ""),
                "arguments": _arguments_text(function.get("arguments") or "{}"),
            },
        }
    return list(calls.values())


def resendable(call: Json) -> Json:
    """A call as it may stand in a history.

    Servers refuse arguments that are no JSON object, and names with odd characters. Such a call
    was never run, and its result says why.
    """
    function = call["function"]
    name = re.sub(r"[^\w-]", "_", function["name"], flags=re.ASCII)[:64] or "unnamed"
    arguments = function["arguments"] if _is_object(function["arguments"]) else "{}"
    return call | {"function": {"name": name, "arguments": arguments}}


def calls_of(message: Message) -> list[Json]:
    """A message's calls, fit to be sent back."""
    return [resendable(call) for call in message.get("tool_calls") or ()]


def without_blanks(fields: Json) -> Json:
    """`fields` less its nulls and empty lists, which some servers give but don't take."""
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _arguments_text(arguments: object) -> str:
    """Valid JSON for an object if `arguments` can be read as one, and otherwise what was sent."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    if _is_object(text):
        return text
    value: object = text.strip() or "{}"
    try:
        while isinstance(value, str):
            value = json.loads(value, strict=False, parse_constant=str)
        if isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        pass
    return text


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text, parse_constant=_refuse_constant), dict)
    except (ValueError, RecursionError):
        return False


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON.")
