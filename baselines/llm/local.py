"""The llm policy on a function in this process, in place of a server."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from teamgym.baselines.llm.policy import LLM
from teamgym.errors import TaskError
from teamgym.model import Message, Reply
from teamgym.policy import ToolSchema

Complete: TypeAlias = Callable[[Sequence[Message], Sequence[ToolSchema]], Reply]
"""Answers a history and its tools, as `ChatModel.complete` does."""


def local_model(complete: Complete, /, **settings: object) -> LLM:
    """An `LLM` with these settings, whose replies come from `complete`.

    Raises:
        TaskError: A setting is unknown or wrong.
    """

    class LocalLLM(LLM):
        def check(self) -> None:
            """It needs neither a key nor a URL."""

        def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> Reply:
            return complete(messages, tools)

    return LocalLLM.parse(settings, "The model")


def awaited_model(
    complete: Callable[[Sequence[Message], Sequence[ToolSchema]], Awaitable[Reply]],
    /,
    **settings: object,
) -> LLM:
    """As `local_model`, with a coroutine function. It plays under `arollout` and `acollect`."""

    class AwaitedLLM(LLM):
        def check(self) -> None:
            """It needs neither a key nor a URL."""

        def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()) -> Reply:
            raise TaskError(f"The model {self.name} must be awaited: use arollout or acollect.")

        async def acomplete(
            self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()
        ) -> Reply:
            return await complete(messages, tools)

    return AwaitedLLM.parse(settings, "The model")
