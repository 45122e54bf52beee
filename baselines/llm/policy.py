"""The `llm` policy."""

import copy
import dataclasses
import json
import math
import re
from typing import Any, Literal, NoReturn, Self

from pydantic import PositiveInt, model_validator

from teamgym.baselines.llm import text_calls
from teamgym.baselines.llm.conversation import Conversation, Exchange
from teamgym.baselines.llm.transcript import Transcript
from teamgym.envs.base.observations import event_text
from teamgym.errors import TaskError
from teamgym.model import (
    CHARS_PER_TOKEN,
    ChatModel,
    ContextOverflowError,
    Message,
    Reply,
    RequestRefusedError,
    Usage,
    size,
)
from teamgym.policy import Action, Info, ToolSchema, call

SYSTEM = (
    "You are a software engineer. You act only by calling tools, and every reply must call at "
    "least one. Several calls in one reply run in order, and cost one turn."
)


class LLM(ChatModel):
    """A model as a player. Pass it wherever a policy is named, for one seat or for all."""

    tool_format: Literal["native", "text"] = "native"
    context_window: PositiveInt | None = None
    """In tokens. Without it, the window is found when the server first refuses a prompt."""
    system: str = SYSTEM
    images: bool = True

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        if (self.max_tokens or 0) >= (self.context_window or math.inf):
            raise ValueError("`max_tokens` must be less than `context_window`.")
        return self

    def __call__(self, env: object = None, agent: str = "") -> "LLMPolicy":
        return LLMPolicy(self)


class LLMPolicy:
    """One seat's conversation. Each new brief starts a fresh one."""

    def __init__(self, model: LLM) -> None:
        self.model = model
        self.usage = Usage()
        self.transcript = Transcript()
        self.overflowed = False
        self._turn = -1
        self._conversation: Conversation | None = None
        self._said: Message | None = None
        self._called = False
        self._images = model.images
        self._chars_per_token = CHARS_PER_TOKEN
        self._refused_size = math.inf

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        self._turn += 1
        reply = self._ask(self._hear(observation, info), tools)
        if reply is None:
            self.overflowed, self._called = True, True
            self._said = {"role": "assistant", "content": "I have run out of context, and finish."}
            return call("finish")
        if self.model.tool_format == "text":
            calls = text_calls.parse(reply.text, tools)
            self._said = {"role": "assistant", "content": reply.text}
        else:
            calls = reply.message.get("tool_calls", [])
            self._said = _resendable(reply.message)
        self._called = bool(calls)
        return {"content": reply.text, "tool_calls": calls}

    def fork(self) -> Self:
        clone = copy.copy(self)
        clone.transcript = self.transcript.fork()
        if past := self._conversation:
            clone._conversation = dataclasses.replace(past, exchanges=list(past.exchanges))
        return clone

    def _hear(self, observation: str, info: Info) -> Conversation:
        images = [url for result in info["results"] for url in result["images"]]
        if "brief" in info or self._conversation is None or self._said is None:
            self._conversation = Conversation(observation, images)
            return self._conversation
        results = [result["text"] or "[no output]" for result in info["results"]]
        if not self._called:
            example = f" Write a call like this:\n{text_calls.EXAMPLE}"
            example *= self.model.tool_format == "text"
            results = [f"Your reply held no complete tool call, so nothing was done.{example}"]
        elif (calls := self._said.get("tool_calls")) and len(calls) != len(results):
            results = ["\n\n".join(results) or "Not run."] * len(calls)  # Refused as a whole.
        news = "\n\n".join(map(event_text, info["events"]))
        self._conversation.exchanges.append(Exchange(self._said, results, news, images))
        return self._conversation

    def _ask(self, conversation: Conversation, tools: list[ToolSchema]) -> Reply | None:
        """The model's reply, or None if no cut makes the prompt fit."""
        system: Message = {"role": "system", "content": self.model.system}
        if self.model.tool_format == "text":
            system["content"] += f"\n\n{text_calls.instructions(tools)}"
            tools = []
        while True:
            window = self._window()
            room = min(window, 0.8 * self._refused_size) - size([system], tools)
            prompt = [system, *conversation.fit(room, images=self._images)]
            length = size(prompt, tools)
            if length > window or length >= self._refused_size:
                return None
            try:
                reply = self.model.complete(prompt, tools)
            except ContextOverflowError as error:
                if not self.usage.calls and re.search("max_tokens.*too large", str(error)):
                    raise  # The setting leaves no room for any prompt, which is no agent's fault.
                self._refused_size = length
            except RequestRefusedError as error:
                if not (self._images and re.search("image|multi-?modal|vision", str(error), re.I)):
                    raise
                self._images = False
            else:
                self.usage += reply.usage
                self._chars_per_token = length / max(1, reply.usage.prompt_tokens)
                self.transcript.record(self._turn, prompt, tools, reply)
                return reply

    def _window(self) -> float:
        """The characters that a prompt may have, leaving room for the reply."""
        if (window := self.model.context_window) is None:
            return math.inf
        return (window - (self.model.max_tokens or min(window // 4, 4096))) * self._chars_per_token


def unconfigured(env: object, agent: str) -> NoReturn:
    """What the bare name `llm` stands for."""
    raise TaskError("The llm policy needs a model: pass teamgym.baselines.LLM(name=...) instead.")


def _resendable(message: Message) -> Message:
    """Servers refuse a history with a call whose arguments are no JSON object."""

    def mended(each: dict[str, Any]) -> dict[str, Any]:
        try:
            if isinstance(json.loads(each["function"]["arguments"]), dict):
                return each
        except (ValueError, RecursionError):
            pass
        return each | {"function": each["function"] | {"arguments": "{}"}}

    if "tool_calls" not in message:
        return message
    return message | {"tool_calls": list(map(mended, message["tool_calls"]))}
