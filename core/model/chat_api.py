"""OpenAI's Chat Completions API, which nearly every server speaks."""

from collections.abc import Sequence

from teamgym.model import tool_calls
from teamgym.model.dialect import Dialect, Prompt
from teamgym.model.records import NATIVE, NO_REPLY, Json, Message, Reply, Usage, native_parts

PATH = "/chat/completions"


def headers(key: str) -> dict[str, str]:
    """The header that carries the key."""
    return {"Authorization": f"Bearer {key}"}


def write(prompt: Prompt, dialect: Dialect) -> Json:
    """A request's body."""
    body = {
        "model": prompt.model,
        "messages": _messages(prompt.messages, dialect),
        "tools": list(prompt.tools),
        "temperature": prompt.temperature,
        dialect.max_tokens_field: prompt.max_tokens,
        "reasoning_effort": prompt.reasoning_effort,
        "logprobs": prompt.logprobs or None,
    }
    return tool_calls.without_blanks(body) | prompt.extra


def read(data: Json, prompt: Prompt) -> Reply:
    """The reply in a response's body."""
    choice, counts = data["choices"][0], data.get("usage") or {}
    usage = Usage(
        int(counts.get("prompt_tokens") or 0),
        int(counts.get("completion_tokens") or 0),
        calls=1,
        cached_tokens=int((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
    )
    tokens = (choice.get("logprobs") or {}).get("content") or []
    # vLLM lists ids beside the message, and llama.cpp puts one in each log-probability.
    ids = choice.get("token_ids") or [token["id"] for token in tokens if "id" in token]
    return Reply(
        _read_message(choice["message"]),
        usage,
        choice.get("finish_reason"),
        data.get("prompt_token_ids") or choice.get("prompt_token_ids"),
        ids or None,
        [token["logprob"] for token in tokens] or None,
    )


def _read_message(sent: Json) -> Message:
    message: Message = tool_calls.without_blanks(sent) | {"role": "assistant"}
    refusal = message.pop("refusal", "")
    content = sent.get("content") or refusal
    if not isinstance(content, str):  # Mistral gives its thinking as one of a list of parts.
        message[NATIVE] = {"api": "chat", "parts": content}
        content = "".join(part.get("text", "") for part in content)
    message["content"] = content
    if "tool_calls" in message:
        message["tool_calls"] = tool_calls.normalised(message["tool_calls"])
    return message


def _messages(messages: Sequence[Message], dialect: Dialect) -> list[Message]:
    written: list[Message] = []
    for message in messages:
        follows_tool = bool(written) and written[-1]["role"] == "tool"
        if message["role"] == "user" and follows_tool and not dialect.takes_user_after_tool:
            written.append({"role": "assistant", "content": NO_REPLY})
        if message["role"] == "assistant":
            written.append(_assistant(message, dialect))
        else:
            written.append(message)
    return written


def _assistant(message: Message, dialect: Dialect) -> Message:
    left_out = dialect.refused_fields | {NATIVE}
    written = {field: value for field, value in message.items() if field not in left_out}
    if calls := tool_calls.calls_of(message):
        written["tool_calls"] = calls
    if parts := native_parts(message, "chat"):
        written["content"] = parts
    elif not calls and not str(message.get("content") or "").strip():
        written["content"] = NO_REPLY
    return written
