"""A handle on one seat, blocking or awaitable, for an agent that brings its own loop."""

import asyncio
import contextlib
import functools
import inspect
import queue
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import NoReturn, cast

from teamgym import threads
from teamgym.envs.base import PolicyFactory, TeamEnv
from teamgym.errors import TaskError
from teamgym.model import Usage
from teamgym.policy import Action, Info, Policy, ResultInfo, ToolSchema, call

_SECONDS_TO_STOP = 10
"""Seconds that a loop gets to save its state, once its episode is over."""


class SeatClosed(BaseException):
    """The seat has no more turns. It is no `Exception`, so a framework's retries let it pass."""


class _SeatBase:
    """What a loop knows of its seat. Each turn brings it up to date."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.brief = self.observation = ""
        self.info: Info = {"status": "active", "results": [], "events": [], "reward_parts": {}}
        self.tools: list[ToolSchema] = []
        self.model: str | None = None
        """Set it to have the model's name in results."""
        self.usage = Usage()

    def charge(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Record the tokens of one call of the loop's model."""
        self.usage += Usage(prompt_tokens, completion_tokens, 1)


class Seat(_SeatBase):
    """What a loop is handed. Each `act` is one turn, and blocks until the seat is active again.

    For example::

        @Seat.player
        def agent(seat):
            print(seat.brief, seat.call("bash", command="ls")["text"])

        rollout(env, {"dev_0": agent, "*": "oracle"})

    Returning from the loop calls `finish`. If the rules then give the seat another round, the loop
    is called again.
    """

    def __init__(self, agent: str) -> None:
        super().__init__(agent)
        self._actions: queue.SimpleQueue[Action | Future[object]] = queue.SimpleQueue()
        self._turns: queue.SimpleQueue[bool] = queue.SimpleQueue()

    @staticmethod
    def player(
        loop: Callable[["Seat"], object] | Callable[["AsyncSeat"], Awaitable[object]],
    ) -> PolicyFactory:
        """Make `loop(seat)` a policy, for `rollout`, `run`, `--policy` or `teammates`.

        A coroutine function is handed an `AsyncSeat`.
        """

        @functools.wraps(loop)
        def factory(env: TeamEnv, agent: str) -> Policy:
            if inspect.iscoroutinefunction(loop):
                awaited = cast(Callable[[AsyncSeat], Awaitable[object]], loop)
                return cast(Policy, _AsyncLoopPolicy(awaited, AsyncSeat(agent)))
            return _LoopPolicy(cast(Callable[[Seat], object], loop), Seat(agent))

        return factory

    def act(self, action: Action) -> str:
        """Spend a turn, and return the next observation. Raises `SeatClosed` if none comes."""
        self._actions.put(action)
        if not self._turns.get():
            self._turns.put(False)
            raise SeatClosed
        return self.observation

    def call(self, name: str, /, **arguments: object) -> ResultInfo:
        """Spend a turn on one call, and return its result. News that came with it is in `info`."""
        self.act(call(name, **arguments))
        return self.info["results"][0]


class AsyncSeat(_SeatBase):
    """A `Seat` whose `act` and `call` are awaited. `Seat.player` hands one to a coroutine."""

    def __init__(self, agent: str) -> None:
        super().__init__(agent)
        self._actions: asyncio.Queue[Action | asyncio.Task[None]] = asyncio.Queue()
        self._turns: asyncio.Queue[bool] = asyncio.Queue()

    async def act(self, action: Action) -> str:
        """Spend a turn, and return the next observation. Raises `SeatClosed` if none comes."""
        self._actions.put_nowait(action)
        if not await self._turns.get():
            self._turns.put_nowait(False)
            raise SeatClosed
        return self.observation

    async def call(self, name: str, /, **arguments: object) -> ResultInfo:
        """Spend a turn on one call, and return its result. News that came with it is in `info`."""
        await self.act(call(name, **arguments))
        return self.info["results"][0]


class _SeatPolicy:
    """What the policies behind both kinds of seat share."""

    _seat: _SeatBase

    @property
    def usage(self) -> Usage:
        return self._seat.usage

    @property
    def model(self) -> str | None:
        return self._seat.model

    def fork(self) -> NoReturn:
        raise TaskError("A Seat's loop can't be forked, since its memory is a running function.")

    def _show(self, observation: str, info: Info, tools: list[ToolSchema]) -> None:
        seat = self._seat
        seat.observation, seat.info, seat.tools = observation, info, tools
        seat.brief = info.get("brief", seat.brief)


class _LoopPolicy(_SeatPolicy):
    """Runs the loop on a thread. It and the step loop take turns, so neither needs a lock."""

    _seat: Seat

    def __init__(self, loop: Callable[[Seat], object], seat: Seat) -> None:
        self._loop, self._seat = loop, seat
        self._running: Future[object] | None = None
        self._release = weakref.finalize(self, seat._turns.put, False)

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        seat = self._seat
        self._show(observation, info, tools)
        if self._running:
            seat._turns.put(True)
        else:
            self._running = threads.start(self._loop, seat)
            self._running.add_done_callback(seat._actions.put)
        action = seat._actions.get()
        if not isinstance(action, Future):
            return action
        self._running = None
        action.result()
        return call("finish")

    def close(self) -> None:
        self._release()
        if running := self._running:
            wait([running], _SECONDS_TO_STOP)


class _AsyncLoopPolicy(_SeatPolicy):
    """Runs the loop as a task on the event loop that asks for its actions."""

    _seat: AsyncSeat

    def __init__(self, loop: Callable[[AsyncSeat], Awaitable[object]], seat: AsyncSeat) -> None:
        self._loop, self._seat = loop, seat
        self._running: asyncio.Task[None] | None = None

    async def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        seat = self._seat
        self._show(observation, info, tools)
        if self._running:
            seat._turns.put_nowait(True)
        else:
            self._running = asyncio.create_task(self._run())
            self._running.add_done_callback(seat._actions.put_nowait)
        try:
            action = await seat._actions.get()
        except asyncio.CancelledError:
            self._running.cancel()
            raise
        if not isinstance(action, asyncio.Task):
            return action
        self._running = None
        action.result()
        return call("finish")

    async def close(self) -> None:
        self._seat._turns.put_nowait(False)
        if running := self._running:
            await asyncio.wait([running], timeout=_SECONDS_TO_STOP)
            running.cancel()
            await asyncio.wait([running], timeout=_SECONDS_TO_STOP)

    async def _run(self) -> None:
        with contextlib.suppress(SeatClosed):
            await self._loop(self._seat)
