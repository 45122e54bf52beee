"""Anthropic's Messages API, with prompt caching and signed thinking."""

import hashlib
import json
from collections.abc import Sequence

from teamgym.model import tool_calls
from teamgym.model.dialect import Dialect, Prompt
from teamgym.model.records import (
    NATIVE,
    NO_REPLY,
    Json,
    Message,
    Reply,
    Usage,
    native_parts,
    parts_of,
    text_of,
)

PATH = "/messages"
URL = "https://api.anthropic.com/v1"
KEY_VARIABLE = "ANTHROPIC_API_KEY"
DEFAULT_MAX_TOKENS = 16_384
"""This API has no default of its own."""

_CACHE = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}


def headers(key: str) -> dict[str, str]:
    """The headers that carry the key and the API's version."""
    return {"x-api-key": key, "anthropic-version": "2023-06-01"}


def write(prompt: Prompt, dialect: Dialect) -> Json:
    """A request's body."""
    turns, _ = _turns(prompt)
    system = [b for m in prompt.messages if m["role"] == "system" for b in _content_blocks(m)]
    # The first mark caches what seats share, and the last the history for the next turn. The one
    # between finds the last turn's entry, which the server looks only 20 blocks back for.
    user_turns = [turn["content"] for turn in turns if turn["role"] == "user"]
    for blocks in (system, *user_turns[-2:]):
        if blocks:
            blocks[-1] = blocks[-1] | _CACHE
    body = {
        "model": prompt.model,
        "system": system,
        "messages": turns,
        "tools": [_tool(tool["function"]) for tool in prompt.tools],
        "max_tokens": prompt.max_tokens or DEFAULT_MAX_TOKENS,
        "temperature": prompt.temperature,
    }
    if prompt.reasoning_effort:
        body["thinking"] = {"type": "adaptive"}
        body["output_config"] = {"effort": prompt.reasoning_effort}
    return tool_calls.without_blanks(body) | prompt.extra


def read(data: Json, prompt: Prompt) -> Reply:
    """The reply in a response's body."""
    blocks = [tool_calls.without_blanks(block) for block in data["content"]]
    reason = _FINISH_REASONS.get(data["stop_reason"], data["stop_reason"])
    if reason == "length" and blocks and blocks[-1]["type"] == "tool_use":
        blocks.pop()  # It was cut off, so it may lack arguments that the model meant to give.
    blocks = [{"input": {}} | b if b["type"] == "tool_use" else b for b in blocks]
    message: Message = {
        "role": "assistant",
        "content": "".join(block["text"] for block in blocks if block["type"] == "text"),
        NATIVE: {"api": "messages", "parts": blocks, "after": _turns(prompt)[1]},
    }
    calls = [
        {"id": block["id"], "function": {"name": block["name"], "arguments": block["input"]}}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    if calls:
        message["tool_calls"] = tool_calls.normalised(calls)
    if thoughts := [block["thinking"] for block in blocks if block.get("thinking")]:
        message["reasoning"] = "\n\n".join(thoughts)
    counts = data.get("usage") or {}
    # Here `input_tokens` leaves out what was read from the cache, and what was written to it.
    fresh, cached, written, generated = (
        int(counts.get(f"{name}_tokens") or 0)
        for name in ("input", "cache_read_input", "cache_creation_input", "output")
    )
    return Reply(message, Usage(fresh + cached + written, generated, 1, False, cached), reason)


def _turns(prompt: Prompt) -> tuple[list[Json], str]:
    """The prompt's messages as this API's turns, and a digest of the whole prompt.

    Thinking is signed together with all that came before it, and is refused if any of that has
    changed. So each reply keeps its prompt's digest, and loses its thinking when that differs.
    """
    turns: list[Json] = []
    digest = hashlib.sha256(json.dumps(prompt.tools).encode())
    for message in prompt.messages:
        if message["role"] == "assistant":
            unchanged = message.get(NATIVE, {}).get("after") == digest.hexdigest()
            role, blocks = "assistant", _assistant_blocks(message, keep_thinking=unchanged)
        elif message["role"] == "tool":
            result = {"tool_use_id": message["tool_call_id"], "content": text_of(message)}
            role, blocks = "user", [{"type": "tool_result", **result}]
        else:
            role, blocks = message["role"], _content_blocks(message)
        digest.update(json.dumps([role, blocks]).encode())
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif role != "system":
            turns.append({"role": role, "content": blocks})
    return turns, digest.hexdigest()


def _assistant_blocks(message: Message, *, keep_thinking: bool) -> list[Json]:
    calls = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": json.loads(call["function"]["arguments"]),
        }
        for call in tool_calls.calls_of(message)
    ]
    blocks = _without_blank_text(native_parts(message, "messages"))
    if not blocks:
        blocks = [*_content_blocks(message), *calls]
    if not keep_thinking:
        blocks = [block for block in blocks if block["type"] not in _THINKING]
    if not blocks or blocks[-1]["type"] in _THINKING:
        blocks.append({"type": "text", "text": NO_REPLY})
    return blocks


def _content_blocks(message: Message) -> list[Json]:
    blocks = [
        {"type": "text", "text": part["text"]} if "text" in part else _image(part["image_url"])
        for part in parts_of(message)
    ]
    return _without_blank_text(blocks)


def _without_blank_text(blocks: Sequence[Json]) -> list[Json]:
    return [block for block in blocks if block["type"] != "text" or block["text"].strip()]


def _image(image: Json) -> Json:
    source = {"type": "url", "url": image["url"]}
    if image["url"].startswith("data:"):
        media_type, _, data = image["url"].removeprefix("data:").partition(";base64,")
        source = {"type": "base64", "media_type": media_type, "data": data}
    return {"type": "image", "source": source}


def _tool(function: Json) -> Json:
    described = {"name": function["name"], "description": function.get("description")}
    return tool_calls.without_blanks(described) | {"input_schema": function["parameters"]}
