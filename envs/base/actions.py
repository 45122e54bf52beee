"""Reading an action, in any of its forms, as a list of tool calls."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

from teamgym.sandbox import Limits

_ARGUMENT_KEYS = ("arguments", "input", "args")
"""As OpenAI, Anthropic and Google name them."""
_EXAMPLE = '{"name": "bash", "arguments": {"command": "ls"}}'


@dataclass(frozen=True)
class Call:
    """One tool call of an action."""

    id: str
    name: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    """Why it can't be run."""


def as_text(action: object) -> str:
    """An action as the JSON text that means the same. A model API's objects are dumped."""
    if isinstance(action, str):
        return action
    try:
        return json.dumps(action, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        return f"<{type(action).__name__}>"


def parse(action: object, limits: Limits) -> list[Call]:
    """The calls in `action`. It never raises: a malformed call has a `problem` for the agent."""
    value: Any = action
    if isinstance(action, str) or _most_bytes(action) > limits.action_bytes:
        text = as_text(action)
        size = len(text.encode(errors="replace"))
        if size > limits.action_bytes:
            return _refused(f"The action is {size} bytes, and the limit is {limits.action_bytes}.")
        try:
            value = json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            problem = f"The action is not valid JSON ({error})."
            return _refused(f"{problem} Send a call such as {_EXAMPLE}.")
    if isinstance(value, dict) and "tool_calls" in value:  # A whole assistant message.
        value = value["tool_calls"] or []
    items = value if isinstance(value, list) else [value]
    if not items:
        return _refused(f"The action holds no tool call. Send one such as {_EXAMPLE}.")
    if len(items) > limits.calls:
        return _refused(f"The action has {len(items)} calls, and the limit is {limits.calls}.")
    return [_call(item, f"call_{index}") for index, item in enumerate(items)]


def words(action: str) -> str:
    """What an agent said beside its calls, if its action is a whole assistant message."""
    try:
        content = json.loads(action, strict=False)["content"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return ""
    return content if isinstance(content, str) else ""


def _most_bytes(value: object, depth: int = 4) -> float:
    """An upper bound on its size as JSON, which spares encoding a small action.

    It is infinite for anything but text, lists and dicts, which encoding could change.
    """
    if type(value) is str:
        return 6 * len(value) + 4
    if depth and type(value) is list:
        return 4 + sum(_most_bytes(item, depth - 1) for item in value)
    if depth and type(value) is dict:
        return 4 + sum(_most_bytes(k, 0) + _most_bytes(v, depth - 1) for k, v in value.items())
    return math.inf


def _call(item: object, default_id: str) -> Call:
    if not isinstance(item, dict):
        return Call(default_id, problem=f"A tool call is an object such as {_EXAMPLE}.")
    call_id = _clean(str(item.get("call_id") or item.get("id") or default_id))[:200]
    function = item["function"] if isinstance(item.get("function"), dict) else item
    name = function.get("name")
    arguments = next((function[key] for key in _ARGUMENT_KEYS if key in function), None)
    if not isinstance(name, str):
        return Call(call_id, problem=f'The tool call has no "name". Send one such as {_EXAMPLE}.')
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError) as error:
            return Call(call_id, problem=f'"arguments" is not valid JSON ({error}).')
    if not isinstance(arguments, dict | None):
        return Call(call_id, problem=f'"arguments" must be an object, as in {_EXAMPLE}.')
    cleaned = {
        _clean(key): _clean(value) if isinstance(value, str) else value
        for key, value in (arguments or {}).items()
    }
    return Call(call_id, _clean(name), cleaned)


def _clean(text: str) -> str:
    """Replace lone surrogates. JSON can spell them, but no file or commit can hold one."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value)


def _refused(problem: str) -> list[Call]:
    return [Call("call_0", problem=problem)]
