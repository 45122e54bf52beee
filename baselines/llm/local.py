"""The llm policy on a function in this process, in place of a server."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from teamgym.baselines.llm.policy import LLM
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
