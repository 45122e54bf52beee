"""Noticing from its token counts that a server cuts prompts without saying so, as Ollama does.

Tokenizers don't join two words into one token, so a text has at least as many tokens as words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym.model import Message
from teamgym.model.records import NATIVE, text_of, thinking

_WORD = re.compile(r"[^\W_]+")
_SMALLEST_WINDOW = 1000
"""No server cuts a prompt to fewer tokens, so a lower count says nothing about cutting."""
_MARGIN = 0.5
"""A count is too low only below this share of the words, since templates tidy some text away."""


@dataclass(frozen=True)
class CountedPrompt:
    """A prompt, and the tokens that the server says it had."""

    messages: Sequence[Message]
    tokens: int


def was_cut(prompt: CountedPrompt, previous: CountedPrompt | None) -> bool:
    """Whether the count is too low for the prompt, or has grown too little since the last."""
    if prompt.tokens < _SMALLEST_WINDOW:
        return False
    if previous and prompt.messages[: len(previous.messages)] == previous.messages:
        added = prompt.messages[len(previous.messages) :]
        # At a user's message, a template may rightly drop the thinking before it.
        may_shrink = any(m["role"] == "user" for m in added) and any(map(_thinks, prompt.messages))
        if not may_shrink:
            return prompt.tokens - previous.tokens < _MARGIN * _words(added)
    return prompt.tokens < _MARGIN * _words(prompt.messages)


def _thinks(message: Message) -> bool:
    return bool(thinking(message)) or NATIVE in message or "</think>" in text_of(message)


def _words(messages: Sequence[Message]) -> int:
    """The words that every template shows: all but the model's own."""
    texts = (text_of(message) for message in messages if message["role"] != "assistant")
    return sum(len(_WORD.findall(text)) for text in texts)
