"""Serving seats over MCP: one on a pair of pipes, or several over HTTP on loopback."""

import asyncio
import contextlib
import hmac
import secrets
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TextIO

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

import teamgym
from teamgym.errors import TaskError
from teamgym.wrappers.mcp.seat import RemoteSeat, Reply

INSTRUCTIONS = (
    "You have a seat in a team of software engineers. Call `brief` first, to read your task. "
    "Your workspace is reached through these tools alone, so use no other tool for files or "
    "commands. Each call is one turn, and its reply ends with any news from your team. Go on "
    "until a reply says that your part is over."
)


def seat_server(seat: RemoteSeat) -> Server[Any, Any]:
    """An MCP server with one seat's tools. It has no way to any other seat."""
    server: Server[Any, Any] = Server("teamgym", teamgym.__version__, INSTRUCTIONS)

    @server.list_tools()  # type: ignore[no-untyped-call, untyped-decorator]
    async def list_tools() -> list[types.Tool]:
        functions = (tool["function"] for tool in seat.tools)
        return [
            types.Tool(name=f["name"], description=f["description"], inputSchema=f["parameters"])
            for f in functions
        ]

    # The episode checks the arguments, so that a mistake costs this player what it costs any other.
    @server.call_tool(validate_input=False)  # type: ignore[untyped-decorator]
    async def call_tool(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return _as_result(await seat.call_tool(name, arguments))

    return server


async def serve_stdio(seat: RemoteSeat, requests: TextIO, replies: TextIO) -> None:
    """Serve a seat on two streams. When `requests` ends, the player has left."""
    server = seat_server(seat)
    try:
        async with stdio_server(anyio.wrap_file(requests), anyio.wrap_file(replies)) as streams:
            reading, writing = streams
            await server.run(reading, writing, server.create_initialization_options())
    finally:
        seat.leave()


@dataclass(frozen=True)
class Address:
    """Where a seat is served. Requests need the header `Authorization: Bearer TOKEN`."""

    url: str
    token: str = field(repr=False)


class HttpServer:
    """Serves seats on loopback, each at a path of its own and behind a token of its own.

    It keeps no sessions, so a client may go away and come back.

    Args:
        seats: By agent.
        port: By default, a free one.

    Raises:
        TaskError: The port is taken.
    """

    def __init__(self, seats: Mapping[str, RemoteSeat], port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise TaskError(f"Cannot listen on port {port}: {error.strerror}.") from None
        port = self._socket.getsockname()[1]
        self.addresses = {
            agent: Address(f"http://127.0.0.1:{port}/{agent}", secrets.token_urlsafe(32))
            for agent in seats
        }
        hosts = [f"127.0.0.1:{port}", f"localhost:{port}"]
        security = TransportSecuritySettings(allowed_hosts=hosts)
        self._managers = {
            agent: StreamableHTTPSessionManager(
                seat_server(seat), json_response=True, stateless=True, security_settings=security
            )
            for agent, seat in seats.items()
        }
        config = uvicorn.Config(
            self._handle,
            interface="asgi3",
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        """Answer requests until `stop`. It blocks, so give it a thread."""
        asyncio.run(self._serve())

    def stop(self) -> None:
        """Have `serve` return, once the requests in progress are answered."""
        self._server.should_exit = True

    async def _serve(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            await self._server.serve([self._socket])

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        agent = scope["path"].strip("/")
        given = Headers(scope=scope).get("authorization", "").encode()
        if agent not in self.addresses:
            refusal = PlainTextResponse("No seat is at this address.", 404)
        elif not hmac.compare_digest(given, f"Bearer {self.addresses[agent].token}".encode()):
            text = "This seat needs its own token, as `Authorization: Bearer TOKEN`."
            refusal = PlainTextResponse(text, 401, {"WWW-Authenticate": "Bearer"})
        elif scope["method"] != "POST":  # Nothing is ever pushed, so no stream is kept open.
            refusal = PlainTextResponse("Only POST is served.", 405, {"Allow": "POST"})
        else:
            return await self._managers[agent].handle_request(scope, receive, send)
        return await refusal(scope, receive, send)


def _as_result(reply: Reply) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=reply.text)]
    for url in reply.images:
        kind, _, data = url.removeprefix("data:").partition(";base64,")
        content.append(types.ImageContent(type="image", mimeType=kind, data=data))
    return types.CallToolResult(content=content, isError=not reply.ok)
