"""Messages, replies and token counts, in the one form that all APIs are translated to."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

from teamgym.policy import ToolSchema

Message: TypeAlias = dict[str, Any]
"""One message in OpenAI's Chat Completions format."""

Json: TypeAlias = dict[str, Any]
"""A JSON object, as a server takes or gives it."""

CHARS_PER_TOKEN = 3.5
"""A guess for code and English, used only until a server has counted."""

THINKING_FIELDS = ("reasoning", "reasoning_content")
"""The fields of a message in which servers give a model's thinking as text."""

NATIVE = "native"
"""The field of a message that keeps the server's own form of it, as `{"api": ..., "parts": ...}`.

Signed and encrypted thinking has no place in the chat format, and must go back unchanged.
"""

NO_REPLY = "[no reply]"
"""Sent in place of an assistant's turn that was empty, which many servers refuse."""

_IMAGE_CHARS = 4000


@dataclass(frozen=True)
class Usage:
    """The tokens that one or more calls of a model took. Add two with `+`."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    """All that the model generated, its thinking included."""
    calls: int = 0
    estimated: bool = False
    """Whether a server gave no count, so that one was guessed from the text's length."""
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the server read from its cache."""
    truncated: bool = False
    """Whether a count was so low that the server must have cut a prompt without saying so."""

    @property
    def tokens(self) -> int:
        """Prompt and completion tokens together."""
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.calls + other.calls,
            self.estimated or other.estimated,
            self.cached_tokens + other.cached_tokens,
            self.truncated or other.truncated,
        )


@runtime_checkable
class Metered(Protocol):
    """A policy that counts its model's tokens."""

    @property
    def usage(self) -> Usage:
        """All that it has spent. Each increase is charged to its seat, and results keep it."""


@dataclass(frozen=True)
class Reply:
    """A model's answer. Token ids and log-probabilities are there if the server gave them."""

    message: Message
    """`role`, `content`, any `tool_calls`, and whatever else the server needs to get back."""
    usage: Usage
    finish_reason: str | None = None
    """As Chat Completions names it: `stop`, `tool_calls`, `length` and so on."""
    prompt_token_ids: list[int] | None = None
    token_ids: list[int] | None = None
    logprobs: list[float] | None = None

    @property
    def text(self) -> str:
        """What the model said, without its calls."""
        return str(self.message["content"])


def thinking(message: Message) -> str:
    """The thinking that came with a message, as far as the server shows it."""
    texts = (message.get(field) for field in THINKING_FIELDS)
    return next((text for text in texts if text and isinstance(text, str)), "")


def parts_of(message: Message) -> list[Json]:
    """A message's content as a list of text and image parts."""
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def text_of(message: Message) -> str:
    """A message's content without its images."""
    return "".join(part.get("text", "") for part in parts_of(message))


def native_parts(message: Message, api: str) -> list[Json]:
    """The parts of a message as `api` gave them, or none if it came from elsewhere."""
    native = message.get(NATIVE, {})
    return list(native["parts"]) if native.get("api") == api else []


def size(messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> int:
    """A prompt's length in characters, thinking included, with a flat allowance for each image."""
    total = len(json.dumps(tools)) if tools else 0
    for message in messages:
        total += 20 + len(thinking(message))
        for part in parts_of(message):
            total += len(part["text"]) if "text" in part else _IMAGE_CHARS
        for call in message.get("tool_calls", ()):
            total += 60 + len(call["function"]["arguments"])
    return total
