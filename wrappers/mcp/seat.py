"""A seat whose player is another program, which calls one tool at a time and can't wait long."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NoReturn

from teamgym.envs.base import TeamEnv, awaiting
from teamgym.errors import TaskError, unknown
from teamgym.policy import Action, Info, Policy, ToolSchema, call

PATIENCE = 45.0
"""The seconds after which a call returns whatever happens. Clients usually give up at 60."""

_BRIEF = "Read your task, and any news. Call this first. It costs no turn."
_WAIT = "Go on waiting for a call that has not returned yet. It costs no turn."
_STILL_WAITING = "Nothing yet. Call `wait` to go on waiting, which costs no turn."
_NOW_WAITING = "You are now waiting. Call `wait` for what comes next, which costs no turn."
_NOT_RUN = "Not run, since it is not your turn yet. Call `wait`, and then try again."
_OVER = "Your part in this episode is over. Call no more tools."


@dataclass(frozen=True)
class Reply:
    """What a tool call returns to the player."""

    text: str
    ok: bool = True
    images: tuple[str, ...] = ()
    """`data:` URLs."""


class RemoteSeat:
    """Joins a policy's side of one seat, for one episode, to a player's side.

    The episode calls `next_action` on its own thread. A server awaits `call_tool`. Give the seat
    itself to `rollout` or `run` as that agent's player.

    Args:
        tools: The agent's tools, from `env.tools(agent)`.
        patience: The most seconds that `call_tool` takes.
        idle_timeout: A player that has called once, and then not for this many seconds, is taken
            to have left. By default none is.
    """

    policy_name = "mcp"
    """How results name it."""

    def __init__(
        self,
        tools: list[ToolSchema],
        patience: float = PATIENCE,
        idle_timeout: float | None = None,
    ) -> None:
        self._own_tools = {tool["function"]["name"]: tool for tool in tools}
        self._patience, self._idle_timeout = patience, idle_timeout
        self._lock = threading.Condition()
        self._changed: Future[None] = Future()
        """Done, and replaced, whenever the episode has news for the player's side."""
        self._one_call_at_a_time = asyncio.Lock()
        self._brief = ""
        self._unread: list[tuple[str, Info]] = []
        self._shown_on_waiting: str | None = None
        """The results of the turn that left the seat waiting, until it wakes."""
        self._is_asked = False
        """The episode waits for an action, and none has been given."""
        self._action: Action | None = None
        self._last_heard: float | None = None
        self._is_over = False
        self.first_contact: Future[None] = Future()
        """Done once the player has called a tool, or has left."""
        self.has_left = threading.Event()
        self.is_done = threading.Event()
        """Set once the player has been told that its part is over, or has left."""

    @property
    def tools(self) -> list[ToolSchema]:
        """What the player may call: `brief`, the agent's own tools, and always `wait`."""
        offered = {"brief": _without_arguments("brief", _BRIEF), **self._own_tools}
        offered.setdefault("wait", _without_arguments("wait", _WAIT))
        return list(offered.values())

    async def call_tool(self, name: str, arguments: Mapping[str, object]) -> Reply:
        """Play a call as one turn, and return everything that the player has not yet read.

        If the result is not there in time, the reply says to call `wait`, which then returns it.
        """
        names = [tool["function"]["name"] for tool in self.tools]
        if name not in names:
            return Reply(unknown("tool", name, names), ok=False)
        self._note_contact()
        is_sent = name in ("brief", "wait")
        try:
            async with asyncio.timeout(self._patience), self._one_call_at_a_time:
                was_asked = self._is_asked
                await self._until(self._has_turn_or_is_over)
                if name == "brief":
                    return self._read(with_brief=True)
                # A `wait` that finds a turn under way, or its result unread, is only for that.
                if name == "wait" and (self._unread or not was_asked):
                    return self._read()
                if name not in self._own_tools and not self._is_over:
                    return Reply("There is nothing to wait for: it is your turn.")
                is_sent = True
                self._send({"name": name, "arguments": dict(arguments)})
                if name == "wait":
                    await self._until(self._has_turn_or_is_over)
                else:
                    await self._until(self._has_results)
                return self._read()
        except TimeoutError:
            return Reply(_STILL_WAITING) if is_sent else Reply(_NOT_RUN, ok=False)
        finally:
            self._note_contact()

    def leave(self) -> None:
        """The player has gone. The seat hands in its work and finishes, and its team goes on."""
        with self._lock:
            self.has_left.set()
            self._lock.notify_all()
        self._note_contact()
        self.is_done.set()

    def __call__(self, env: TeamEnv, agent: str) -> Policy:
        """As a policy factory, it gives the episode its side of the seat."""
        return _RemotePolicy(self)

    def show(self, observation: str, info: Info) -> None:
        """Keep an observation for the player's next reply."""
        with self._lock:
            self._brief = info.get("brief", self._brief)
            if self._shown_on_waiting is not None:  # The episode repeats that as the seat wakes.
                observation = observation.removeprefix(self._shown_on_waiting).lstrip("\n")
                info = info | {"results": []}
            self._shown_on_waiting = observation if info["status"] == "waiting" else None
            self._unread.append((observation, info))
            self._is_asked = info["status"] == "active"
            self._is_over = self._is_over or info["status"] == "finished"
            self._announce()

    def end(self) -> None:
        """The episode is over, or has failed."""
        with self._lock:
            self._is_over, self._is_asked = True, False
            self._announce()

    def next_action(self, observation: str, info: Info) -> Action:
        """Show the player an observation, and block until it answers or leaves."""
        with self._lock:
            self.show(observation, info)
            while self._action is None and not (self.has_left.is_set() or self._is_over):
                self._lock.wait(self._idle_timeout and min(1.0, self._idle_timeout))
                if self._action is None and self._is_idle():
                    self.leave()
            action, self._action, self._is_asked = self._action, None, False
            return action or call("finish")

    def _has_turn_or_is_over(self) -> bool:
        return self._is_asked or self._is_over

    def _has_results(self) -> bool:
        return self._has_turn_or_is_over() or self._shown_on_waiting is not None

    def _note_contact(self) -> None:
        with self._lock:
            self._last_heard = time.monotonic()
            if not self.first_contact.done():
                self.first_contact.set_result(None)

    def _is_idle(self) -> bool:
        if self._idle_timeout is None or self._last_heard is None:
            return False
        return time.monotonic() - self._last_heard > self._idle_timeout

    def _announce(self) -> None:
        changed, self._changed = self._changed, Future()
        changed.set_result(None)
        self._lock.notify_all()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while True:
            with self._lock:
                if condition():
                    return
                changed = self._changed
            await awaiting.any_done([changed])

    def _send(self, action: Action) -> None:
        with self._lock:
            self._action, self._is_asked = action, False
            self._lock.notify_all()

    def _read(self, *, with_brief: bool = False) -> Reply:
        with self._lock:
            unread, self._unread = self._unread, []
            is_over, is_asked = self._is_over, self._is_asked
        texts = [observation for observation, _ in unread]
        if with_brief and not any("brief" in info for _, info in unread):
            texts.insert(0, self._brief)
        if is_over:
            texts.append(_OVER)
            self.is_done.set()
        elif not is_asked:
            texts.append(_NOW_WAITING)
        results = [result for _, info in unread for result in info["results"]]
        return Reply(
            "\n\n".join(text for text in texts if text) or "It is your turn.",
            ok=with_brief or not results or results[-1]["ok"],
            images=tuple(image for result in results for image in result["images"]),
        )


class _RemotePolicy:
    """The episode's side of a `RemoteSeat`."""

    def __init__(self, seat: RemoteSeat) -> None:
        self._seat = seat

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        return self._seat.next_action(observation, info)

    def listen(self, observation: str, info: Info) -> None:
        self._seat.show(observation, info)

    def close(self) -> None:
        self._seat.end()

    def fork(self) -> NoReturn:
        raise TaskError("A seat can't be forked while another program plays it.")


def _without_arguments(name: str, description: str) -> ToolSchema:
    parameters = {"type": "object", "properties": {}}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}
