"""Posting JSON to a model's server, from a thread or from an event loop.

The `openai` package does the HTTP for every API. It retries lost connections, timeouts and
statuses 408, 409, 429 and 5xx, with exponential back-off or after the server's `Retry-After`.
"""

import asyncio
import functools
import os
import threading
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from teamgym.model.records import Json
from teamgym.model.redaction import redact

if TYPE_CHECKING:
    import openai

UNREACHABLE = 0
"""The status of an `HttpResponse` when the server gave none."""


@dataclass(frozen=True)
class Server:
    """Where requests go, and how patiently."""

    url: str | None
    """None for OpenAI's own."""
    key: str = field(repr=False)
    timeout: float
    max_retries: int
    max_connections: int
    """The most requests that one event loop has open to it."""


@dataclass(frozen=True)
class HttpRequest:
    """A POST to a path under a server's URL."""

    path: str
    body: Json
    headers: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class HttpResponse:
    """A server's answer, with the key blanked out of its text."""

    status: int
    text: str


def post(server: Server, request: HttpRequest) -> HttpResponse:
    """Send a request and wait. A failure is returned, since the package's errors can quote keys."""
    import openai  # It takes most of a second, and most episodes need no model.

    client = _client(_keyless(server), os.getpid())
    try:
        # The typed methods walk every message in Python, which a long history makes slow.
        text = client.post(request.path, body=request.body, cast_to=str, options=_options(request))
    except openai.OpenAIError as error:
        return _failure(error, server)
    return HttpResponse(200, redact(text, server.key))


async def apost(server: Server, request: HttpRequest) -> HttpResponse:
    """`post` as a coroutine. Beyond the server's `max_connections`, requests wait their turn."""
    import openai

    client, slots = _loop_client(_keyless(server))
    # A connection left open would outlive the loop, since nothing tells us when that ends.
    options = _options(request, Connection="close")
    try:
        async with slots:
            text = await client.post(request.path, body=request.body, cast_to=str, options=options)
    except openai.OpenAIError as error:
        return _failure(error, server)
    return HttpResponse(200, redact(text, server.key))


def _keyless(server: Server) -> Server:
    """Each request carries its key, so all keys share a client. A trainer has one for each seat."""
    return replace(server, key="none")


def _options(request: HttpRequest, **more_headers: str) -> "openai.RequestOptions":
    import openai

    headers: dict[str, Any] = {"Authorization": openai.Omit()} | request.headers | more_headers
    return {"headers": headers}


def _failure(error: Exception, server: Server) -> HttpResponse:
    import openai

    if isinstance(error, openai.APIStatusError):
        return HttpResponse(error.status_code, redact(error.response.text, server.key))
    return HttpResponse(UNREACHABLE, redact(f"{error} {error.__cause__ or ''}", server.key))


def _client_settings(server: Server) -> dict[str, Any]:
    return {
        "base_url": server.url,
        "api_key": server.key,
        "timeout": server.timeout,
        "max_retries": server.max_retries,
    }


@functools.lru_cache(maxsize=64)
def _client(server: Server, _pid: int) -> "openai.OpenAI":
    """Seats share a client, and so its connections. A forked process must not."""
    import openai

    return openai.OpenAI(**_client_settings(server))


class _LoopClients(threading.local):
    """The clients of the event loop that this thread ran last. Each works on one loop only."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.by_server: dict[Server, tuple[openai.AsyncOpenAI, asyncio.Semaphore]] = {}


_loop_clients = _LoopClients()


def _loop_client(server: Server) -> tuple["openai.AsyncOpenAI", asyncio.Semaphore]:
    import openai

    if _loop_clients.loop is not asyncio.get_running_loop():
        _loop_clients.loop = asyncio.get_running_loop()
        _loop_clients.by_server = {}
    if server not in _loop_clients.by_server:
        client = openai.AsyncOpenAI(**_client_settings(server))
        _loop_clients.by_server[server] = client, asyncio.Semaphore(server.max_connections)
    return _loop_clients.by_server[server]
