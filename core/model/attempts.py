"""Getting one reply from a server, in as many requests as it takes.

This does no I/O, so the blocking client and the asynchronous one share it.
"""

import dataclasses
import json
import logging
import threading
from typing import Protocol

from teamgym.errors import InfrastructureError
from teamgym.model import chat_api, dialect, messages_api, refusals, responses_api
from teamgym.model.dialect import ApiName, Dialect, Prompt
from teamgym.model.records import CHARS_PER_TOKEN, Json, Reply, Usage, parts_of, size
from teamgym.model.transport import UNREACHABLE, HttpRequest, HttpResponse, Server

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8.0
_PASSING_STATUSES = (408, 409, 429)


class _Api(Protocol):
    """What the module of each API has."""

    PATH: str

    def headers(self, key: str) -> dict[str, str]: ...
    def write(self, prompt: Prompt, dialect: Dialect) -> Json: ...
    def read(self, data: Json, prompt: Prompt) -> Reply: ...


_APIS: dict[ApiName, _Api] = {
    "chat": chat_api,
    "responses": responses_api,
    "messages": messages_api,
}

_learned: dict[tuple[object, ...], Dialect] = {}
"""What servers have taught this process, so that no later call is refused for the same reason."""
_learning = threading.Lock()


class Attempts:
    """Send `request()`, give the answer to `accept`, and after `pause` seconds again if need be.

    Args:
        prompt: What to ask.
        server: Whom to ask.
        api: The API to start with.
        may_switch: Whether the server may send us to another.
        key_variable: Where the key came from, for errors.
    """

    def __init__(
        self, prompt: Prompt, server: Server, api: ApiName, *, may_switch: bool, key_variable: str
    ) -> None:
        self.server = server
        self.pause = 0.0
        self._prompt, self._may_switch, self._key_variable = prompt, may_switch, key_variable
        # Whether a model takes a temperature can depend on whether it reasons.
        self._key = (server.url, prompt.model, api, may_switch, prompt.reasoning_effort)
        self._dialect = _learned.get(self._key, Dialect(api))
        self._body: Json = {}
        self._retries = 0

    def request(self) -> HttpRequest:
        """The prompt, put as the server is known to need it."""
        api, prompt = _APIS[self._dialect.api], self._prompt
        if not self._dialect.takes_temperature:
            prompt = dataclasses.replace(prompt, temperature=None)
        self._body = api.write(prompt, self._dialect)
        return HttpRequest(api.PATH, self._body, api.headers(self.server.key))

    def accept(self, response: HttpResponse) -> Reply | None:
        """The reply in `response`, or None if another request is worth sending.

        Raises:
            InfrastructureError: The server failed or refused, and another request can't help.
        """
        self.pause = 0.0
        if response.status == UNREACHABLE:
            raise self._error(InfrastructureError, f"could not be reached: {response.text}")
        status = response.status
        if status == 200:
            try:
                data = _decode(response.text)
                status = _real_status(data)
                if status == 200:
                    return self._counted(_APIS[self._dialect.api].read(data, self._prompt))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                problem = f"sent something that is no reply: {response.text}"
                raise self._error(InfrastructureError, problem) from None
        had_images = any("text" not in p for m in self._prompt.messages for p in parts_of(m))
        kind = refusals.error_type(status, response.text, had_images=had_images)
        if kind in (refusals.ContextOverflowError, refusals.ImagesRefusedError):
            raise self._error(kind, f"answered {status}: {response.text}")
        if status in (*refusals.REFUSAL_STATUSES, 404) and self._adapt(response.text):
            return None
        # The transport has retried failures that came with their status, but not those under 200.
        passing = status in _PASSING_STATUSES or status >= 500
        if response.status == 200 and passing and self._retries < self.server.max_retries:
            self.pause = min(_FIRST_PAUSE * 2**self._retries, _LONGEST_PAUSE)
            self._retries += 1
            return None
        problem = f"answered {response.status}: {response.text}"
        if status in (401, 403):
            problem = f"refused the key in {self._key_variable}, and {problem}"
        raise self._error(kind, problem)

    def _adapt(self, refusal: str) -> bool:
        """Learn from a refusal. Returns whether the next request will differ."""
        old = self._dialect
        self._dialect = dialect.adapted(old, self._body, refusal, may_switch=self._may_switch)
        if self._dialect == old:
            return False
        with _learning:
            is_news = _learned.get(self._key, old) == old
            if is_news:
                _learned[self._key] = self._dialect
        if is_news:
            logger.info("The model %s needs %s", self._prompt.model, self._dialect)
            if warning := dialect.describe_change(old, self._dialect):
                logger.warning("The model %s %s.", self._prompt.model, warning)
        return True

    def _counted(self, reply: Reply) -> Reply:
        """`reply`, with estimates if the server counted no tokens."""
        if reply.usage.prompt_tokens:
            return reply
        asked = round(size(self._prompt.messages, self._prompt.tools) / CHARS_PER_TOKEN)
        said = round(size([reply.message]) / CHARS_PER_TOKEN)
        return dataclasses.replace(reply, usage=Usage(asked, said, 1, estimated=True))

    def _error(self, kind: type[InfrastructureError], problem: str) -> InfrastructureError:
        place = self.server.url or "its default URL"
        problem = " ".join(problem.split())[:600]
        return kind(f"The model {self._prompt.model} at {place} {problem}")


def _decode(text: str) -> Json:
    """JSON can spell half a surrogate pair, which could not be sent back, so that becomes `?`."""
    spelt_out = json.dumps(json.loads(text, strict=False), ensure_ascii=False)
    data: Json = json.loads(spelt_out.encode(errors="replace"))
    return data


def _real_status(data: Json) -> int:
    """Gateways send status 200 early, and then report a failure in the body."""
    choice = (data.get("choices") or [{}])[0]
    error = data.get("error") or choice.get("error")
    if not error and choice.get("finish_reason") != "error":
        return 200
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if code == "context_length_exceeded":
        return 400
    return int(code) if code.isdecimal() and 400 <= int(code) < 600 else 500
