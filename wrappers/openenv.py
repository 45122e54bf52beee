"""One seat over OpenEnv's protocol. Each WebSocket is a session with sandboxes of its own."""

import functools
import hmac
import ipaddress
import uuid
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from openenv.core import env_server
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import ConfigDict, Field
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from teamgym import registry
from teamgym.envs.base.players import Players
from teamgym.errors import TaskError, TeamGymError, unknown
from teamgym.wrappers.base import unwrap
from teamgym.wrappers.one_seat import OneSeat

_IDLE_SECONDS = 600
"""Seconds for which a session without a connection is kept."""


class Action(env_server.Action):
    """One turn: a call, or `tool_calls`. A whole assistant message works too."""

    # Any value is accepted here. The environment tells the agent what is wrong with its turn.
    model_config = ConfigDict(extra="allow")
    name: Any = Field(default=None, description="The tool.")
    arguments: Any = Field(default=None, description="An object, or its JSON text.")
    tool_calls: Any = Field(default=None, description="Several calls, which run in order.")


class Observation(env_server.Observation):
    """What the seat sees after a reset or a turn."""

    text: str
    info: dict[str, Any] = Field(description="The text's parts as data, and at the end `metrics`.")
    tools: list[dict[str, Any]] = Field(default=[], description="After a reset, as OpenAI schemas.")
    truncated: bool = False


class Session(env_server.Environment[Action, Observation, env_server.State]):
    """One client's environment, in which it plays one seat beside scripted or model teammates."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(
        self,
        env: str,
        tasks: Sequence[str],
        agent: str,
        teammates: Players,
        options: dict[str, Any],
    ) -> None:
        super().__init__()
        kind = registry.environment(env)
        self._seat = OneSeat(kind(list(tasks) or None, **options), agent, teammates)
        listed = unwrap(self._seat.env).tasks.names()
        self._tasks = listed if tasks else kind.catalogue.names()
        self._state = env_server.State()

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **more: Any
    ) -> Observation:
        """Start an episode, on the task named by the keyword `task` if that is given.

        Raises:
            TaskError: The task isn't served, the seed is no whole number, or a keyword is unknown.
        """
        if unexpected := more.keys() - {"task"}:
            raise TaskError(unknown("argument", min(unexpected), ("task", "seed", "episode_id")))
        # Only listed names pass. A path would let a client make the server read any folder.
        if (task := more.get("task")) is not None and task not in self._tasks:
            raise TaskError(unknown("task", task, self._tasks))
        if seed is not None and (type(seed) is not int or seed < 0):
            raise TaskError(f"A seed is a whole number from 0, not {seed!r:.80}.")
        state = env_server.State(episode_id=episode_id or str(uuid.uuid4()))
        text, info = self._seat.reset(seed=seed, options={"task": task})
        self._state = state
        return Observation(text=text, info=dict(info), tools=self._seat.tools())

    def step(self, action: Action, timeout_s: float | None = None, **_: Any) -> Observation:
        """Play one turn, and then the teammates' until the seat is active again.

        Raises:
            TaskError: No episode has been started.
        """
        if self._state.episode_id is None:
            raise TaskError("There is no episode: connect to /ws, and reset first.")
        turn = action.model_dump(exclude_none=True, exclude={"metadata"})
        text, reward, terminated, truncated, info = self._seat.step(turn)
        self._state.step_count += 1
        done = terminated or truncated
        return Observation(
            text=text, info=dict(info), reward=reward, done=done, truncated=truncated
        )

    @property
    def state(self) -> env_server.State:
        """The episode's id, and how many turns the client has played."""
        return self._state

    def get_metadata(self) -> EnvironmentMetadata:
        """The names of the environment and the seat."""
        name = self._seat.env.metadata["name"]
        return EnvironmentMetadata(name=name, description=f"The seat {self._seat.agent} of {name}.")

    def close(self) -> None:
        """Stop the session's sandboxes."""
        self._seat.close()


def app(
    env: str,
    tasks: Sequence[str] = (),
    agent: str = "dev_0",
    teammates: Players = "oracle",
    options: dict[str, Any] | None = None,
    *,
    sessions: int = 8,
    token: str | None = None,
) -> FastAPI:
    """Make an ASGI application that serves one seat.

    Args:
        env: The environment's name.
        tasks: The tasks that clients may choose. By default, the whole catalogue.
        agent: The client's seat.
        teammates: Who plays the other seats.
        options: The environment's options.
        sessions: The most clients at one time.
        token: The bearer token that clients must show. Without one, only programs on this machine
            are answered.

    Raises:
        TaskError: The environment, a task, an option, the seat or a policy is unknown.
    """
    session = functools.partial(Session, env, tasks, agent, teammates, options or {})
    name = session().get_metadata().name  # A bad argument fails here, and not at each connection.
    limits = env_server.ConcurrencyConfig(
        max_concurrent_envs=sessions, session_timeout=_IDLE_SECONDS
    )
    made: FastAPI = env_server.create_fastapi_app(
        session, Action, Observation, concurrency_config=limits, env_name=name, mode="simulation"
    )
    made.add_exception_handler(TeamGymError, _explain)
    made.add_middleware(_AccessCheck, token=token)
    return made


def is_loopback(host: str) -> bool:
    """Whether a host's name or address means this machine alone."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _explain(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, TaskError) else 503)


class _AccessCheck:
    """Admits clients with the token or, if none is set, local programs that are no browser.

    Clients can run commands, and any web page can make a browser connect to localhost.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._admits(HTTPConnection(scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            wanted = "Authorization: Bearer TOKEN" if self._token else "a local client, no browser"
            await JSONResponse({"detail": f"This server needs {wanted}."}, 403)(
                scope, receive, send
            )

    def _admits(self, connection: HTTPConnection) -> bool:
        if self._token:
            shown = connection.headers.get("authorization", "").encode("latin-1")
            return hmac.compare_digest(shown, f"Bearer {self._token}".encode())
        hosts = (connection.client.host if connection.client else "", connection.url.hostname or "")
        return all(map(is_loopback, hosts)) and "origin" not in connection.headers
