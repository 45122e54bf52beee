"""A model in this process as a player, with the exact tokens of each turn."""

import contextlib
import dataclasses
import queue
from collections.abc import Callable, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import dataclass
from typing import Any, TypeVar

from teamgym import threads
from teamgym.baselines.experience.sampling import EncodedPrompt, Generation, TokenCodec
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.llm import LLM
from teamgym.baselines.llm.local import Complete, local_model
from teamgym.errors import InfrastructureError
from teamgym.model import ContextOverflowError, Message, Reply
from teamgym.policy import ToolSchema
from teamgym.wrappers.trl import offered

T = TypeVar("T")

_BATCH_WAIT = 0.2
"""Seconds that a batch waits for one more prompt."""


class RecipeCodec:
    """A `TokenCodec` that shows the recipe's tools and system prompt.

    Args:
        tokenizer: A transformers tokenizer that can read tool calls.
        recipe: The run's settings.
        window: The most tokens that the model can attend to.
    """

    def __init__(self, tokenizer: Any, recipe: GRPORecipe, window: int) -> None:
        self.tokenizer, self.recipe = tokenizer, recipe
        self._codec = TokenCodec(tokenizer, window - recipe.max_completion_length)

    def player(self, complete: Complete) -> LLM:
        """The llm policy, with `complete` in place of a server."""
        return local_model(
            complete, name=self.recipe.model, system=self.recipe.system, images=False
        )

    def sampling_player(self, sample: Callable[[list[int]], Generation]) -> LLM:
        """The llm policy, with `sample` called for each prompt on its seat's own thread."""

        def complete(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
            prompt = self.prompt(messages, tools)
            return self._codec.decode(prompt, sample(prompt.ids))

        return self.player(complete)

    def prompt(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> EncodedPrompt:
        """A prompt that shows the recipe's tools.

        Raises:
            ContextOverflowError: It leaves no room for a reply.
        """
        names = [tool["function"]["name"] for tool in tools]
        shown = [name for name in names if name in (self.recipe.tools or names)]
        listed = offered(tools, shown) if self.recipe.list_tools else []
        try:
            return dataclasses.replace(self._codec.encode(messages, listed), has_tools=True)
        except ContextOverflowError as error:
            raise ContextOverflowError(
                f"{error} That is its window less `max_completion_length`."
            ) from None

    def completion(self, said: Message) -> list[int]:
        """The tokens that a model would have written to say this."""
        opening = [{"role": "user", "content": "."}]
        render = self.tokenizer.apply_chat_template
        before = render(opening, add_generation_prompt=True, tokenize=False)
        text = render([*opening, said], tokenize=False).removeprefix(before).rstrip()
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False)
        return ids

    def reply(self, prompt: EncodedPrompt, completion: list[int]) -> Reply:
        """Read sampled tokens as the reply that a server would have given."""
        return self._codec.decode(prompt, Generation(completion))


@dataclass(frozen=True)
class _Request:
    """A seat's prompt, which waits for the next batch."""

    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    reply: Future[Reply]


def serve(
    chat: RecipeCodec,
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
            completions = generate([prompt.ids for prompt, _ in batch]) if batch else []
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
