"""A model in this process as a player, with the exact tokens of each turn."""

import contextlib
import json
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar

from trl.chat_template_utils import parse_response

from teamgym import threads
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.llm import LLM
from teamgym.errors import InfrastructureError
from teamgym.model import ContextOverflowError, Message, Reply, Usage
from teamgym.policy import ToolSchema
from teamgym.wrappers.trl import offered

T = TypeVar("T")
Complete = Callable[[Sequence[Message], Sequence[ToolSchema]], Reply]

_BATCH_WAIT = 0.2
"""Seconds that a batch waits for one more prompt."""


@dataclass(frozen=True)
class ChatCodec:
    """Turns messages into tokens and back, by the tokenizer's templates."""

    tokenizer: Any
    """A transformers tokenizer."""
    recipe: GRPORecipe
    window: int
    """The most tokens that the model can attend to."""

    def player(self, complete: Complete) -> LLM:
        """The llm policy, with `complete` in place of a server."""

        class Local(LLM):
            def complete(
                self, messages: Sequence[Message], tools: Sequence[ToolSchema] = ()
            ) -> Reply:
                return complete(messages, tools)

        return Local(name=self.recipe.model, system=self.recipe.system, images=False)

    def prompt(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> list[int]:
        """The tokens of a prompt that shows the recipe's tools.

        Raises:
            ContextOverflowError: It leaves no room for a reply.
        """
        names = [tool["function"]["name"] for tool in tools]
        shown = [name for name in names if name in (self.recipe.tools or names)]
        ids: list[int] = self.tokenizer.apply_chat_template(
            list(map(_for_template, messages)),
            tools=offered(tools, shown) or None,
            add_generation_prompt=True,
            return_dict=False,
        )
        if len(ids) + self.recipe.max_completion_length > self.window:
            raise ContextOverflowError(
                f"A prompt of {len(ids)} tokens and a `max_completion_length` of "
                f"{self.recipe.max_completion_length} exceed the model's {self.window} positions."
            )
        return ids

    def completion(self, said: Message) -> list[int]:
        """The tokens that a model would have written to say this."""
        opening = [{"role": "user", "content": "."}]
        render = self.tokenizer.apply_chat_template
        before = render(opening, add_generation_prompt=True, tokenize=False)
        text = render([*opening, said], tokenize=False).removeprefix(before).rstrip()
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False)
        return ids

    def reply(self, prompt: list[int], completion: list[int]) -> Reply:
        """Read sampled tokens as the reply that a server would have given."""
        parsed = parse_response(self.tokenizer, completion, prefix=prompt)
        message: Message = {"role": "assistant", "content": parsed["content"]}
        for number, each in enumerate(parsed.get("tool_calls") or ()):
            name, arguments = each["function"]["name"], json.dumps(each["function"]["arguments"])
            function = {"name": name, "arguments": arguments}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        usage = Usage(len(prompt), len(completion), 1)
        return Reply(message, usage, prompt_token_ids=prompt, token_ids=completion)


@dataclass(frozen=True)
class _Request:
    """A seat's prompt, which waits for the next batch."""

    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    reply: Future[Reply]


def serve(
    chat: ChatCodec,
    generate: Callable[[list[list[int]]], list[list[int]]],
    work: Callable[[LLM], T],
) -> T:
    """Run `work(player)` on another thread, and answer its prompts in batches on this one.

    Args:
        chat: Turns the prompts into tokens, and the completions into replies.
        generate: Samples a completion for each prompt of a batch.
        work: Plays with the given player, from any number of threads.

    Returns:
        What `work` returned.
    """
    requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
    ended: Future[Reply] = Future()

    def complete(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        request = _Request(messages, tools, Future())
        requests.put(request)
        return next(as_completed([request.reply, ended])).result()

    working = threads.start(work, chat.player(complete))
    working.add_done_callback(lambda _: requests.put(None))
    try:
        while not working.done():
            batch = []
            for request in _next_batch(requests):
                try:
                    batch.append((chat.prompt(request.messages, request.tools), request.reply))
                except ContextOverflowError as error:  # The policy cuts its history and asks again.
                    request.reply.set_exception(error)
            completions = generate([prompt for prompt, _ in batch]) if batch else []
            for (prompt, reply), completion in zip(batch, completions, strict=True):
                reply.set_result(chat.reply(prompt, completion))
    finally:
        ended.set_exception(InfrastructureError("The model has stopped answering."))
    return working.result()


def _next_batch(requests: queue.SimpleQueue[_Request | None]) -> list[_Request]:
    """Wait for a request, and take those that soon follow it. `None` marks the end."""
    found: list[_Request] = []
    with contextlib.suppress(queue.Empty):
        while request := requests.get(timeout=_BATCH_WAIT if found else None):
            found.append(request)
    return found


def _for_template(message: Message) -> Message:
    """The API has a call's arguments as JSON text, and templates want the object."""
    calls = []
    for each in message.get("tool_calls", ()):
        arguments = json.loads(each["function"]["arguments"])
        calls.append(each | {"function": each["function"] | {"arguments": arguments}})
    return message | {"tool_calls": calls} if calls else message
