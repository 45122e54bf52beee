"""The `llm` policy."""

import copy
import dataclasses
import functools
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn, Self

from pydantic import PositiveInt, model_validator

from teamgym.baselines.llm import text_calls, truncation
from teamgym.baselines.llm.conversation import Conversation, Exchange
from teamgym.baselines.llm.transcript import Transcript
from teamgym.baselines.llm.truncation import CountedPrompt
from teamgym.baselines.llm.window import Window
from teamgym.envs.base.observations import event_text
from teamgym.errors import TaskError
from teamgym.model import (
    ChatModel,
    ContextOverflowError,
    Message,
    Reply,
    RequestRefusedError,
    Usage,
    size,
)
from teamgym.model.records import NO_REPLY
from teamgym.model.tool_calls import calls_of
from teamgym.policy import Action, Info, ToolSchema, call

logger = logging.getLogger(__name__)

SYSTEM = (
    "You are a software engineer. You act only by calling tools, and every reply must call at "
    "least one. Several calls in one reply run in order, and cost one turn."
)
_NO_CALL = "Your reply held no complete tool call, so nothing was done."
_ACTION_FIELDS = ("id", "type", "function", "name", "arguments")
_PROBE_TOOL: ToolSchema = {
    "type": "function",
    "function": {
        "name": "finish",
        "description": "End your work.",
        "parameters": {"type": "object", "properties": {"summary": {"type": "string"}}},
    },
}


class LLM(ChatModel):
    """A model as a player. Pass it wherever a policy is named, for one seat or for all."""

    tool_format: Literal["native", "text"] = "native"
    """`text` has the model write its calls in its reply, for servers without tool calls."""
    context_window: PositiveInt | None = None
    """In tokens. Without it, the window is found when the server first refuses a prompt."""
    system: str = SYSTEM
    images: bool = True
    """Whether results' images are sent. A seat stops sending them if the server refuses."""

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        if (self.max_tokens or 0) >= (self.context_window or math.inf):
            raise ValueError("`max_tokens` must be less than `context_window`.")
        return self

    def __call__(self, env: object = None, agent: str = "") -> "LLMPolicy":
        """A policy for one seat in one episode."""
        return LLMPolicy(self)

    def probe(self, tools: Sequence[ToolSchema] = ()) -> Reply:
        """As `ChatModel.probe`. With native tool calls, it also checks that the server has them."""
        if self.tool_format == "text":
            return super().probe()
        try:
            return super().probe(tools or [_PROBE_TOOL])
        except TaskError as error:
            if "tool" not in str(error).replace(self.name, ""):
                raise
            raise TaskError(f"{error} Without tool calls, set `tool_format=text`.") from None


@dataclass
class _PendingTurn:
    """A turn that waits for its reply. It holds copies, so abandoning it changes no policy."""

    conversation: Conversation
    window: Window
    system: Message
    offered_tools: list[ToolSchema]
    """Those in the request. In the text format there are none: the system prompt lists them."""
    tools: list[ToolSchema]

    def prompt(self) -> list[Message] | None:
        return self.window.fit(self.system, self.conversation, self.offered_tools)


class LLMPolicy:
    """One seat's conversation with a model. Each new brief starts a fresh one.

    Attributes:
        model: The model and its settings.
        usage: The tokens spent so far.
        transcript: Every prompt and reply so far.
        overflowed: Whether the seat had to finish because no cut made its history fit.
    """

    def __init__(self, model: LLM) -> None:
        self.model = model
        self.usage = Usage()
        self.transcript = Transcript()
        self.overflowed = False
        self._turns = 0
        self._conversation: Conversation | None = None
        self._window = Window(_prompt_tokens(model), model.images)
        self._said: Message = {}
        self._called = False
        self._baseline = CountedPrompt()

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Show the model what has happened, and return its calls.

        Raises:
            TaskError: Even the seat's first prompt is too long.
            InfrastructureError: The server failed, or refused the request.
        """
        turn = self._begin(observation, info, tools)
        while prompt := turn.prompt():
            try:
                reply = self.model.complete(prompt, turn.offered_tools)
            except (ContextOverflowError, RequestRefusedError) as error:
                turn.window.refused(size(prompt, turn.offered_tools), error)
            else:
                return self._end(turn, prompt, reply)
        return self._give_up(turn)

    async def aact(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """`act` as a coroutine. Cancelling it leaves the policy as it was before the turn."""
        turn = self._begin(observation, info, tools)
        while prompt := turn.prompt():
            try:
                reply = await self.model.acomplete(prompt, turn.offered_tools)
            except (ContextOverflowError, RequestRefusedError) as error:
                turn.window.refused(size(prompt, turn.offered_tools), error)
            else:
                return self._end(turn, prompt, reply)
        return self._give_up(turn)

    def fork(self) -> Self:
        """An independent copy with the same memory."""
        clone = copy.copy(self)  # A turn replaces all other parts, and changes none in place.
        clone.transcript = self.transcript.fork()
        return clone

    def _begin(self, observation: str, info: Info, tools: list[ToolSchema]) -> _PendingTurn:
        images = [url for result in info["results"] for url in result["images"]]
        if "brief" in info or self._conversation is None:
            conversation = Conversation(observation, images)
        else:
            news = "\n\n".join(map(event_text, info["events"]))
            exchange = Exchange(self._said, self._results(info), news, images)
            exchanges = (*self._conversation.exchanges, exchange)
            conversation = dataclasses.replace(self._conversation, exchanges=exchanges)
        system, offered = self.model.system, tools
        if self.model.tool_format == "text":
            system, offered = f"{system}\n\n{text_calls.instructions(tools)}", []
        message = {"role": "system", "content": system}
        return _PendingTurn(conversation, copy.copy(self._window), message, offered, tools)

    def _results(self, info: Info) -> list[str]:
        """What the last reply brought: a text for each of its calls, or a reminder to make one."""
        if not self._called and self.model.tool_format == "text":
            return [f"{_NO_CALL} {text_calls.REMINDER}"]
        if not self._called:
            return [_NO_CALL]
        results = [result["text"] or "[no output]" for result in info["results"]]
        calls = self._said.get("tool_calls")
        if calls and len(calls) != len(results):  # The turn was refused as a whole.
            return ["\n\n".join(results) or "Not run."] * len(calls)
        return results

    def _end(self, turn: _PendingTurn, prompt: list[Message], reply: Reply) -> Action:
        usage = self._checked_for_truncation(prompt, reply.usage)
        turn.window.accepted(size(prompt, turn.offered_tools), usage)
        self.usage += usage
        self.transcript.record(self._turns, prompt, turn.offered_tools, reply)
        said = dict(reply.message)
        calls = said.pop("tool_calls", [])
        if self.model.tool_format == "text":
            calls = text_calls.parse(reply.text, turn.tools)
        elif calls:
            said["tool_calls"] = calls_of(reply.message)
        if not calls and not reply.text.strip():
            said["content"] = NO_REPLY
        self._remember(turn, said, called=bool(calls))
        # Fields that only the server reads, such as signatures, stay out of the trajectory.
        played = [{k: v for k, v in each.items() if k in _ACTION_FIELDS} for each in calls]
        return {"content": reply.text, "tool_calls": played}

    def _give_up(self, turn: _PendingTurn) -> Action:
        if not self.usage.calls:
            raise TaskError(_first_prompt_advice(self.model, turn.window.overflow))
        logger.info("A seat of %s ran out of context, and finishes.", self.model.name)
        self.overflowed = True
        said = {"role": "assistant", "content": "I have run out of context, and finish."}
        self._remember(turn, said, called=True)
        return call("finish")

    def _remember(self, turn: _PendingTurn, said: Message, *, called: bool) -> None:
        self._turns += 1
        self._conversation, self._window = turn.conversation, turn.window
        self._said, self._called = said, called

    def _checked_for_truncation(self, prompt: list[Message], usage: Usage) -> Usage:
        counted = CountedPrompt(prompt, usage.prompt_tokens)
        was_cut, self._baseline = truncation.check(counted, self._baseline)
        if usage.estimated or not was_cut:
            return usage
        _warn_of_truncation(self.model.name, self.model.base_url)
        return dataclasses.replace(usage, truncated=True)


def unconfigured(env: object, agent: str) -> NoReturn:
    """What the bare name `llm` stands for."""
    raise TaskError("The llm policy needs a model: pass teamgym.baselines.LLM(name=...) instead.")


def _prompt_tokens(model: LLM) -> float:
    """The tokens that a prompt may have, leaving room for the reply."""
    if model.context_window is None:
        return math.inf
    return model.context_window - (model.max_tokens or min(model.context_window // 4, 4096))


def _first_prompt_advice(model: LLM, refusal: ContextOverflowError | None) -> str:
    problem = f"The brief and the tools don't fit the context window of {model.name}."
    if refusal:
        return f"{problem} Lower `max_tokens`, or give the server a larger window. {refusal}"
    return f"{problem} Raise `context_window` from {model.context_window}, or lower `max_tokens`."


@functools.cache  # Once for each model, however many seats it has.
def _warn_of_truncation(name: str, url: str | None) -> None:
    logger.warning(
        "By its token counts, the server of %s cuts long prompts without saying so. Give it a "
        "larger window (for Ollama, OLLAMA_CONTEXT_LENGTH), or set `context_window` to its own.",
        name,
    )
