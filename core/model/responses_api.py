"""OpenAI's Responses API, without state on the server: each request carries the whole history."""

from teamgym.model import tool_calls
from teamgym.model.chat_api import headers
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

__all__ = ["PATH", "headers", "read", "write"]

PATH = "/responses"


def write(prompt: Prompt, dialect: Dialect) -> Json:
    """A request's body."""
    # Settings written for Chat Completions go on working when a server sends us here.
    extra = dict(prompt.extra)
    effort = extra.pop("reasoning_effort", prompt.reasoning_effort)
    max_tokens = extra.pop("max_completion_tokens", prompt.max_tokens)
    include = ["reasoning.encrypted_content"] if dialect.reasons else []
    if prompt.logprobs:
        include.append("message.output_text.logprobs")
    body = {
        "model": prompt.model,
        "input": [item for message in prompt.messages for item in _items(message)],
        # Strict mode would make every optional argument required.
        "tools": [{"type": "function", "strict": False} | t["function"] for t in prompt.tools],
        "store": False,
        "include": include,
        "temperature": prompt.temperature,
        "max_output_tokens": max_tokens,
        "reasoning": {"effort": effort} if effort else None,
    }
    return tool_calls.without_blanks(body) | extra


def read(data: Json, prompt: Prompt) -> Reply:
    """The reply in a response's body."""
    items = [{k: v for k, v in item.items() if v is not None} for item in data["output"]]
    parts = [part for item in _of_type(items, "message") for part in item["content"]]
    message: Message = {
        "role": "assistant",
        "content": "".join(part.get("text") or part.get("refusal") or "" for part in parts),
        NATIVE: {"api": "responses", "parts": items},
    }
    calls = [{"id": i.get("call_id"), "function": i} for i in _of_type(items, "function_call")]
    if calls:
        message["tool_calls"] = tool_calls.normalised(calls)
    thoughts = [
        part["text"]
        for item in _of_type(items, "reasoning")
        for part in item.get("content") or item.get("summary", ())
    ]
    if thoughts:
        message["reasoning"] = "\n\n".join(thoughts)
    counts = data.get("usage") or {}
    usage = Usage(
        int(counts.get("input_tokens") or 0),
        int(counts.get("output_tokens") or 0),
        calls=1,
        cached_tokens=int((counts.get("input_tokens_details") or {}).get("cached_tokens") or 0),
    )
    reason = (data.get("incomplete_details") or {}).get("reason")
    if reason == "max_output_tokens":
        reason = "length"
    logprobs = [token["logprob"] for part in parts for token in part.get("logprobs") or ()]
    return Reply(
        message, usage, reason or ("tool_calls" if calls else "stop"), logprobs=logprobs or None
    )


def _of_type(items: list[Json], kind: str) -> list[Json]:
    return [item for item in items if item["type"] == kind]


def _items(message: Message) -> list[Json]:
    if message["role"] == "assistant":
        return _assistant_items(message)
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": text_of(message)}
        return [{"type": "function_call_output", **result}]
    return [{"role": message["role"], "content": list(map(_input_part, parts_of(message)))}]


def _assistant_items(message: Message) -> list[Json]:
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in tool_calls.calls_of(message)
    ]
    items = native_parts(message, "responses")
    # A reply can be cut off while it reasons, and reasoning that nothing follows is refused.
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    if items:
        remaining = iter(calls)
        return [i | next(remaining) if i["type"] == "function_call" else i for i in items]
    text = text_of(message)
    if calls and not text:
        return calls
    return [{"type": "message", "role": "assistant", "content": text or NO_REPLY}, *calls]


def _input_part(part: Json) -> Json:
    if "text" in part:
        return {"type": "input_text", "text": part["text"]}
    return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
