"""A blocking handle on one seat, for an agent that brings its own loop."""

import functools
import queue
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NoReturn

from teamgym import threads
from teamgym.envs.base import PolicyFactory, TeamEnv
from teamgym.errors import TaskError
from teamgym.model import Usage
from teamgym.policy import Action, Info, ResultInfo, ToolSchema, call

_SECONDS_TO_STOP = 10
"""Seconds that a loop gets to save its state, once its episode is over."""


class SeatClosed(BaseException):
    """The seat has no more turns. It is no `Exception`, so a framework's retries let it pass."""


class Seat:
    """What a loop is handed. Each `act` is one turn, and blocks until the seat is active again.

        @Seat.player
        def agent(seat):
            print(seat.brief, seat.call("bash", command="ls")["text"])

        rollout(env, {"dev_0": agent, "*": "oracle"})

    Returning from the loop calls `finish`. If the rules then give the seat another round, the loop
    is called again.
    """

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.brief = self.observation = ""
        self.info: Info = {"status": "active", "results": [], "events": [], "reward_parts": {}}
        self.tools: list[ToolSchema] = []
        self.model: str | None = None
        """Set it to have the model's name in results."""
        self.usage = Usage()
        self._actions: queue.SimpleQueue[Action | Future[object]] = queue.SimpleQueue()
        self._turns: queue.SimpleQueue[bool] = queue.SimpleQueue()

    @staticmethod
    def player(loop: Callable[["Seat"], object]) -> PolicyFactory:
        """Make `loop(seat)` a policy, for `rollout`, `run`, `--policy` or `teammates`."""

        @functools.wraps(loop)
        def factory(env: TeamEnv, agent: str) -> _LoopPolicy:
            return _LoopPolicy(loop, Seat(agent))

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

    def charge(self, prompt_tokens: int, completion_tokens: int) -> None:
        """Record the tokens of one call of the loop's model."""
        self.usage += Usage(prompt_tokens, completion_tokens, 1)


class _LoopPolicy:
    """Runs the loop on a thread. It and the step loop take turns, so neither needs a lock."""

    def __init__(self, loop: Callable[[Seat], object], seat: Seat) -> None:
        self._loop, self._seat = loop, seat
        self._running: Future[object] | None = None
        self._release = weakref.finalize(self, seat._turns.put, False)

    @property
    def usage(self) -> Usage:
        return self._seat.usage

    @property
    def model(self) -> str | None:
        return self._seat.model

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        seat = self._seat
        seat.observation, seat.info, seat.tools = observation, info, tools
        seat.brief = info.get("brief", seat.brief)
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

    def fork(self) -> NoReturn:
        raise TaskError("A Seat's loop can't be forked, since its memory is a running thread.")

    def close(self) -> None:
        self._release()
        wait([self._running] if self._running else [], _SECONDS_TO_STOP)
