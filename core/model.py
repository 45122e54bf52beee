"""The one client for chat models, on any server that speaks OpenAI's API."""

import functools
import json
import os
import re
import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from teamgym.errors import InfrastructureError, TaskError
from teamgym.policy import ToolSchema
from teamgym.schema import Model

if TYPE_CHECKING:
    import openai

Message: TypeAlias = dict[str, Any]
"""One message in OpenAI's chat format."""

CHARS_PER_TOKEN = 3.5
"""A guess for code and English, used only until a server has counted."""

_IMAGE_CHARS = 4000
_SHORTEST_KEY = 8  # Local servers take stand-ins such as "x", which are no secret.
_OVERFLOW = re.compile(
    r"context[ _-]?(length|size|window)|maximum (model|sequence) length|too many tokens"
    r"|(prompt|input) is too long|input token count|`inputs` tokens",
    re.IGNORECASE,
)


class ContextOverflowError(InfrastructureError):
    """The server refused a prompt as too long for its model."""


class RequestRefusedError(InfrastructureError):
    """The server refused something else in the request, so sending it again can't help."""


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 0
    estimated: bool = False
    """Whether a server gave no count, so that one was guessed from the text's length."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.calls + other.calls,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class Reply:
    message: Message
    """`role`, `content`, and `tool_calls` if it made any, each with an id of its own."""
    usage: Usage
    finish_reason: str | None = None
    prompt_token_ids: list[int] | None = None
    token_ids: list[int] | None = None
    logprobs: list[float] | None = None

    @property
    def text(self) -> str:
        return str(self.message["content"])


class ChatModel(Model):
    """A model and how to reach it. It never holds a key, so it is safe to store and to print.

    As an option, a bare name stands for `{"name": name}`.
    """

    name: str = Field(min_length=1)
    base_url: str | None = None
    """By default `OPENAI_BASE_URL`, and without that OpenAI's own."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key. It is read at each call."""
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    logprobs: bool = False
    extra: dict[str, Any] = Field(default_factory=dict)
    """More fields for each request, such as `seed` or vLLM's `return_token_ids`."""
    timeout: PositiveFloat = 600.0
    max_retries: NonNegativeInt = 6

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: object) -> object:
        return {"name": data} if isinstance(data, str) else data

    @pydantic.field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        parts = urllib.parse.urlsplit(url or "")
        if "@" in parts.netloc or parts.query:
            raise ValueError("It is stored with results, so put any key in `api_key_env`.")
        if url is not None and not (parts.scheme in ("http", "https") and parts.hostname):
            raise ValueError("It must be a URL such as http://localhost:8000/v1.")
        return url

    @pydantic.field_validator("api_key_env")
    @classmethod
    def _check_variable(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("Give the variable's name in capitals, not the key itself.")
        return name

    def check(self) -> None:
        """Refuse settings that can't work, without calling the server."""
        self._endpoint()

    def ask(self, system: str, user: str) -> Reply:
        """One question, with no tools and no history."""
        return self.complete(
            [{"role": "system", "content": system}, {"role": "user", "content": user}]
        )

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> Reply:
        """The next message. Any thread may call this.

        Lost connections, timeouts and statuses 408, 409, 429 and 5xx are retried with exponential
        back-off, or after the server's `Retry-After`. What still fails is an `InfrastructureError`.
        """
        import openai  # It takes most of a second, and most episodes need no model.

        url, key = self._endpoint()
        optional = {
            "tools": list(tools) or None,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "logprobs": self.logprobs or None,
        }
        body: dict[str, Any] = {"model": self.name, "messages": list(messages)}
        body |= {name: value for name, value in optional.items() if value is not None} | self.extra
        client = _client(url, key, self.timeout, self.max_retries, os.getpid())
        kind: type[InfrastructureError] = InfrastructureError
        try:
            # The typed `create` walks every message in Python, which a long history makes slow.
            text = _redact(client.post("/chat/completions", body=body, cast_to=str), key)
        except openai.APIStatusError as error:
            problem = f"answered {error.status_code}: {error.response.text}"
            if error.status_code in (400, 413, 422):
                too_long = error.status_code == 413 or _OVERFLOW.search(problem)
                too_fast = re.search("rate.?limit|per minute", problem, re.IGNORECASE)
                kind = ContextOverflowError if too_long and not too_fast else RequestRefusedError
            elif error.status_code in (401, 403):
                problem = f"refused the key in {self.api_key_env}, and {problem}"
        except openai.OpenAIError as error:
            problem = f"could not be reached: {error} {error.__cause__ or ''}"
        else:
            try:
                return _read(json.loads(text, strict=False), size(messages, tools))
            except (ValueError, LookupError, TypeError, AttributeError):
                problem = f"sent something that is no chat completion: {text}"
        # Raised out here so that it has no cause attached: the client's errors can quote the key.
        problem = " ".join(_redact(problem, key).split())[:600]
        raise kind(f"The model {self.name} at {self.base_url or 'its default URL'} {problem}")

    def _endpoint(self) -> tuple[str | None, str]:
        url = self.base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (url or key):
            raise TaskError(
                f"The model {self.name} needs a key in {self.api_key_env}, "
                "or the `base_url` of a server that takes none."
            )
        if not (key.isascii() and key.isprintable()):
            raise TaskError(f"The key in {self.api_key_env} has characters that no key has.")
        return url, key


def size(messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> int:
    """A prompt's length in characters, with a flat allowance for each image."""
    total = len(json.dumps(tools)) if tools else 0
    for message in messages:
        content = message.get("content") or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        total += 20 + sum(len(part["text"]) if "text" in part else _IMAGE_CHARS for part in parts)
        total += sum(60 + len(c["function"]["arguments"]) for c in message.get("tool_calls", ()))
    return total


@functools.lru_cache(maxsize=64)
def _client(url: str | None, key: str, timeout: float, retries: int, _pid: int) -> "openai.OpenAI":
    """Seats share a client, and so its connections. A forked process must not."""
    import openai

    return openai.OpenAI(base_url=url, api_key=key or "none", timeout=timeout, max_retries=retries)


def without_secrets(text: str) -> str:
    """`text`, less the value of each environment variable whose name suggests a secret."""
    for name, value in os.environ.items():
        if re.search("KEY|TOKEN|SECRET|PASSWORD", name):
            text = _redact(text, value.strip())
    return text


def _redact(text: str, key: str) -> str:
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else text


def _read(data: Any, prompt_size: int) -> Reply:
    choice = data["choices"][0]
    if choice.get("finish_reason") == "error":  # Some gateways report a failure with status 200.
        raise ValueError
    sent = choice["message"]
    content = sent.get("content") or sent.get("refusal") or ""
    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content)
    message: Message = {"role": "assistant", "content": _whole(content)}
    if calls := _calls(sent.get("tool_calls") or ()):
        message["tool_calls"] = calls
    if isinstance(sent.get("reasoning_content"), str):  # Some servers want it sent back.
        message["reasoning_content"] = _whole(sent["reasoning_content"])
    counts = data.get("usage") or {}
    if counts.get("prompt_tokens"):
        usage = Usage(int(counts["prompt_tokens"]), int(counts.get("completion_tokens") or 0), 1)
    else:
        guesses = (round(chars / CHARS_PER_TOKEN) for chars in (prompt_size, size([message])))
        usage = Usage(next(guesses), next(guesses), 1, estimated=True)
    tokens = (choice.get("logprobs") or {}).get("content") or []
    # vLLM lists ids beside the message, and llama.cpp puts one in each log-probability.
    ids = choice.get("token_ids") or [token["id"] for token in tokens if "id" in token]
    return Reply(
        message,
        usage,
        choice.get("finish_reason"),
        data.get("prompt_token_ids") or choice.get("prompt_token_ids"),
        ids or None,
        [token["logprob"] for token in tokens] or None,
    )


def _calls(sent: Sequence[Any]) -> list[dict[str, Any]]:
    """Servers leave out ids, repeat them, and send arguments as text or as an object."""
    calls: dict[str, dict[str, Any]] = {}
    for index, each in enumerate(sent):
        function = each.get("function") or {}
        arguments = function.get("arguments") or "{}"
        call_id = str(each.get("id") or f"call_{index}")
        while call_id in calls:
            call_id += f"_{index}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": _whole(str(function.get("name") or "")), "arguments": _whole(text)}
        calls[call_id] = {"id": call_id, "type": "function", "function": function}
    return list(calls.values())


def _whole(text: str) -> str:
    """JSON can spell half a surrogate pair, which could not be sent back."""
    return text.encode(errors="replace").decode()
