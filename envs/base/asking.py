"""Asking policies for their actions, be they blocking functions or coroutines."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from teamgym import threads
from teamgym.envs.base import awaiting
from teamgym.policy import Action, Closable, Info, Policy, ToolSchema

R = TypeVar("R")


def is_async(policy: Policy) -> bool:
    """Whether its `act` is a coroutine function."""
    return inspect.iscoroutinefunction(policy.act)


class Asker:
    """Runs one team's policies: a blocking one on a thread, and a coroutine on an event loop."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        """The caller's loop, if the team is played from a coroutine."""
        self._tasks: set[asyncio.Task[Any]] = set()
        self._has_used_loop = False

    def ask(
        self, policy: Policy, observation: str, info: Info, tools: list[ToolSchema]
    ) -> Future[Action]:
        """Start the policy's turn, and return its action to come."""
        if is_async(policy):
            act = cast(Callable[..., Awaitable[Action]], policy.act)
        elif self.loop and _has_matching_aact(type(policy)):
            act = cast(Any, policy).aact
        else:
            return threads.start(policy.act, observation, info, tools)
        return self._on_loop(functools.partial(act, observation, info, tools))

    def close(self, policies: Iterable[Policy]) -> None:
        """Cancel the coroutines that are still thinking, and close the policies that can be.

        It blocks, so it must not be called on the loop's own thread.
        """
        if self._has_used_loop:
            self._on_loop(self._cancel_others).result()
        for policy in policies:
            if isinstance(policy, Closable) and inspect.iscoroutinefunction(policy.close):
                self._on_loop(policy.close).result()
            elif isinstance(policy, Closable):
                policy.close()

    def _on_loop(self, work: Callable[[], Awaitable[R]]) -> Future[R]:
        async def tracked() -> R:
            task = asyncio.current_task()
            assert task is not None
            self._tasks.add(task)
            try:
                return await work()
            finally:
                self._tasks.discard(task)

        self._has_used_loop = True
        return asyncio.run_coroutine_threadsafe(tracked(), self.loop or awaiting.background_loop())

    async def _cancel_others(self) -> None:
        others = self._tasks - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)


def _has_matching_aact(kind: type) -> bool:
    """Whether it has `aact`, and no subclass has since changed `act` alone."""
    for ancestor in kind.__mro__:
        if "aact" in vars(ancestor):
            return True
        if "act" in vars(ancestor):
            return False
    return False
