"""Seating a model that takes tokens and gives tokens, as trainers' own engines do."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from teamgym.baselines.llm import LLM
from teamgym.baselines.llm.local import local_model
from teamgym.errors import TaskError
from teamgym.model import ContextOverflowError, Message, Reply, Usage, tool_calls
from teamgym.model.records import NATIVE, native_parts
from teamgym.policy import ToolSchema

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


class Generation(NamedTuple):
    """What a model sampled after a prompt, with the token that ended its turn."""

    token_ids: Sequence[int]
    logprobs: Sequence[float] | None = None


@dataclass(frozen=True)
class EncodedPrompt:
    """A prompt as a model reads it."""

    ids: list[int]
    chars: int
    """The length of its text, which is where the reply will stand in later prompts."""
    has_tools: bool


@dataclass(frozen=True)
class TokenCodec:
    """Turns a seat's history into tokens by a chat template, and sampled tokens into its reply.

    A model can spell a text in other tokens than the tokenizer would. Wherever the template
    repeats a reply as it was written, later prompts hold the very tokens that were sampled, so
    that the seat's turns join into one sequence.
    """

    tokenizer: "PreTrainedTokenizerBase"
    max_prompt_tokens: int
    """The model's context length, less the room for a reply. Longer histories are cut."""
    template_options: Mapping[str, Any] = field(default_factory=dict)
    """More arguments for the chat template, such as Qwen3's `enable_thinking`."""

    def player(self, generate: Callable[[list[int]], Generation], **settings: object) -> LLM:
        """The llm policy, with `generate` in place of a server.

        Args:
            generate: Samples a reply to a prompt's tokens. Seats call it from several threads.
                An `InfrastructureError` from it becomes the episode's fault.
            **settings: Those of `LLM`, such as `name`, `system` and `tool_format`.

        Raises:
            TaskError: A setting is wrong, or the tokenizer can't read native tool calls.
        """
        is_native = settings.get("tool_format") != "text"
        if is_native and not getattr(self.tokenizer, "response_template", None):
            raise TaskError(
                "This tokenizer can't read tool calls: it has no `response_template`. Give it "
                'one, as TRL\'s `add_response_schema` does, or set `tool_format="text"`.'
            )

        def complete(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
            prompt = self.encode(messages, tools)
            return self.decode(prompt, _checked(generate(list(prompt.ids))))

        name = self.tokenizer.name_or_path or "local"
        return local_model(complete, **{"name": name, "images": False} | settings)

    def encode(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> EncodedPrompt:
        """The prompt for a history.

        Raises:
            ContextOverflowError: It has more than `max_prompt_tokens`.
        """
        shown: list[Any] = list(tools)
        text = str(
            self.tokenizer.apply_chat_template(
                list(map(_for_template, messages)),
                tools=shown or None,
                add_generation_prompt=True,
                tokenize=False,
                **self.template_options,
            )
        )
        ids = self._ids_keeping_replies(text, messages)
        if len(ids) > self.max_prompt_tokens:
            raise ContextOverflowError(
                f"The prompt has {len(ids)} tokens, and the model's context leaves "
                f"{max(self.max_prompt_tokens, 0)} beside a reply (`max_prompt_tokens`)."
            )
        return EncodedPrompt(ids, len(text), bool(tools))

    def decode(
        self, prompt: EncodedPrompt, generation: Generation, message: Message | None = None
    ) -> Reply:
        """Read sampled tokens as the reply that a server would have given.

        Args:
            prompt: What they were sampled after.
            generation: The tokens.
            message: Their `content` and `tool_calls`, if an engine's own parser has read them.
        """
        ids = list(generation.token_ids)
        if message is None and prompt.has_tools:
            message = self._parsed(prompt, ids)
        if message is None:
            message = {"content": self.tokenizer.decode(ids, skip_special_tokens=True)}
        message = message | {"role": "assistant"}
        message[NATIVE] = {"api": "tokens", "parts": ids, "after": prompt.chars}
        logprobs = None if generation.logprobs is None else list(generation.logprobs)
        return Reply(message, Usage(len(prompt.ids), len(ids), 1), None, prompt.ids, ids, logprobs)

    def _parsed(self, prompt: EncodedPrompt, ids: list[int]) -> Message | None:
        """The reply's words, thinking and calls, or None if the model wrote a call wrongly."""
        try:
            message: Any = self.tokenizer.parse_response(ids, prefix=prompt.ids)
            message = tool_calls.without_blanks(message)
            if "tool_calls" in message:
                message["tool_calls"] = tool_calls.normalised(message["tool_calls"])
        except (ValueError, TypeError, AttributeError):
            return None
        content = message.get("content", "").removesuffix(self.tokenizer.eos_token or "")
        return {**message, "content": content}

    def _ids_keeping_replies(self, text: str, messages: Sequence[Message]) -> list[int]:
        ids: list[int] = []
        done = 0
        for message in messages:
            sampled: list[Any] = native_parts(message, "tokens")
            if not sampled:
                continue
            start, written = message[NATIVE]["after"], self._text(sampled)
            if start >= done and text.startswith(written, start):
                ids += self._ids(text[done:start]) + sampled
                done = start + len(written)
        ids += self._ids(text[done:])
        # Some tokenizers put a space before each piece that they encode.
        return ids if done == 0 or self._text(ids) == text else self._ids(text)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _text(self, ids: list[int]) -> str:
        return str(self.tokenizer.decode(ids, clean_up_tokenization_spaces=False))


def _checked(returned: Any) -> Generation:
    """What a user's `generate` returned, which may be a plain pair."""
    is_pair = isinstance(returned, tuple | list) and len(returned) in (1, 2)
    if not is_pair or not hasattr(returned[0], "__len__") or isinstance(returned[0], str):
        raise TaskError(
            "`generate` must return a pair: the sampled token ids, and their log-probabilities "
            f"or None. It returned {returned!r:.80}"
        )
    return Generation(*returned)


def _for_template(message: Message) -> Message:
    """The API has a call's arguments as JSON text, and templates want the object."""
    calls = []
    for each in message.get("tool_calls", ()):
        arguments = json.loads(each["function"]["arguments"])
        calls.append(each | {"function": each["function"] | {"arguments": arguments}})
    return message | {"tool_calls": calls} if calls else message
