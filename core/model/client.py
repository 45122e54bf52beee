"""A model's settings, and the calls that can be made with them."""

import asyncio
import os
import re
import time
import urllib.parse
from collections.abc import Sequence

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from teamgym.errors import TaskError
from teamgym.model import messages_api, transport
from teamgym.model.attempts import Attempts
from teamgym.model.dialect import ApiName, Prompt
from teamgym.model.records import Json, Message, Reply
from teamgym.model.refusals import ContextOverflowError, RequestRefusedError
from teamgym.policy import ToolSchema
from teamgym.schema import Model

PROBE = "This is a test of the connection. Reply with the word OK and nothing else."
"""What `ChatModel.probe` asks."""

_MAX_CONNECTIONS = 256
_PROVIDER_APIS: dict[str | None, ApiName] = {
    "api.openai.com": "responses",
    "api.anthropic.com": "messages",
}


class ChatModel(Model):
    """A model and how to reach it. It never holds a key, so it is safe to store and to print.

    As an option, a bare name stands for `{"name": name}`.
    """

    name: str = Field(min_length=1)
    base_url: str | None = None
    """By default `OPENAI_BASE_URL` or OpenAI's own, and with `api="messages"` Anthropic's."""
    api_key_env: str = "OPENAI_API_KEY"
    """The environment variable that holds the key. With `api="messages"`, `ANTHROPIC_API_KEY`."""
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    """In one reply, its thinking included."""
    logprobs: bool = False
    extra: Json = Field(default_factory=dict)
    """More fields for each request, such as `seed` or vLLM's `return_token_ids`."""
    timeout: PositiveFloat = 600.0
    max_retries: NonNegativeInt = 6
    api: ApiName | None = None
    """Chat Completions, Responses or Anthropic's Messages. By default it follows the server."""
    reasoning_effort: str | None = Field(default=None, min_length=1)
    """Such as `low` or `high`. The server says which it takes."""
    max_connections: PositiveInt | None = None
    """The most requests that one event loop has open to the server. By default 256."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: object) -> object:
        if isinstance(data, str):
            return {"name": data}
        if isinstance(data, dict) and data.get("api") == "messages":
            return {"api_key_env": messages_api.KEY_VARIABLE} | data
        return data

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
        """Check the settings without calling the server.

        Raises:
            TaskError: The key is missing or malformed, or the API lacks something that is set.
        """
        self._server()
        if self.logprobs and self.api == "messages":
            raise TaskError(f"The model {self.name} has `logprobs`, which `api=messages` lacks.")

    def probe(self, tools: Sequence[ToolSchema] = ()) -> Reply:
        """Check the model and its settings with one short call, which offers `tools`.

        Raises:
            TaskError: `check` fails, or the server refuses the settings.
            InfrastructureError: The server can't be reached, or refuses the key or the name.
        """
        self.check()
        impatient = self.model_copy(update={"max_retries": min(self.max_retries, 2)})
        try:
            return impatient.complete([{"role": "user", "content": PROBE}], tools)
        except ContextOverflowError as error:
            raise TaskError(f"`max_tokens` leaves no room for a prompt. {error}") from None
        except RequestRefusedError as error:
            raise TaskError(f"A short test call with these settings was refused. {error}") from None

    def ask(self, system: str, user: str) -> Reply:
        """Ask one question, with no tools and no history. It raises what `complete` does."""
        return self.complete(
            [{"role": "system", "content": system}, {"role": "user", "content": user}]
        )

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> Reply:
        """Get the model's next message. Any thread may call this.

        Passing failures are retried, and a request is put another way if the server asks for that.

        Args:
            messages: The history, in the Chat Completions format whatever the API. Give earlier
                replies' `message` as it is, so that the model keeps its thinking.
            tools: OpenAI function schemas.

        Raises:
            ContextOverflowError: The prompt is too long.
            RequestRefusedError: The server refuses something else in the request.
            InfrastructureError: The server failed, or could not be reached.
            TaskError: The key is missing or malformed.
        """
        attempts = self._attempts(messages, tools)
        while True:
            response = transport.post(attempts.server, attempts.request())
            if reply := attempts.accept(response):
                return reply
            time.sleep(attempts.pause)

    async def acomplete(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()
    ) -> Reply:
        """`complete` as a coroutine. Cancelling it closes the request.

        It takes no thread, unless a subclass has replaced `complete` alone.
        """
        if type(self).complete is not ChatModel.complete:
            return await asyncio.to_thread(self.complete, messages, tools)
        attempts = self._attempts(messages, tools)
        while True:
            response = await transport.apost(attempts.server, attempts.request())
            if reply := attempts.accept(response):
                return reply
            await asyncio.sleep(attempts.pause)

    def _attempts(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Attempts:
        prompt = Prompt(
            model=self.name,
            messages=messages,
            tools=tools,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            reasoning_effort=self.reasoning_effort,
            logprobs=self.logprobs,
            extra=self.extra,
        )
        server = self._server()
        api = self.api or self._default_api(server.url)
        return Attempts(prompt, server, api, may_switch=not self.api, key_variable=self.api_key_env)

    def _default_api(self, url: str | None) -> ApiName:
        if self.extra or self.logprobs:  # These are taken to be written for Chat Completions.
            return "chat"
        host = urllib.parse.urlsplit(url).hostname if url else "api.openai.com"
        return _PROVIDER_APIS.get(host, "chat")

    def _server(self) -> transport.Server:
        url = self.base_url
        if self.api != "messages":
            url = url or os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get(self.api_key_env, "").strip()
        if not (url or key):
            raise TaskError(
                f"The model {self.name} needs a key in {self.api_key_env}, "
                "or the `base_url` of a server that takes none."
            )
        if not (key.isascii() and key.isprintable()):
            raise TaskError(f"The key in {self.api_key_env} has characters that no key has.")
        if self.api == "messages":
            url = url or messages_api.URL
        connections = self.max_connections or _MAX_CONNECTIONS
        return transport.Server(url, key or "none", self.timeout, self.max_retries, connections)
