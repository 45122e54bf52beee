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
_TOKENS_PER_WORD = 0.5
"""The least that we count on, since templates tidy some text away."""
_TOLERANCE = 0.1
"""The share by which counts may vary anyway, as when a gateway changes its provider."""


@dataclass(frozen=True)
class CountedPrompt:
    """A prompt, and the tokens that the server says it had."""

    messages: Sequence[Message] = ()
    tokens: int = 0


def check(prompt: CountedPrompt, baseline: CountedPrompt) -> tuple[bool, CountedPrompt]:
    """Compare a count with the prompt's words, and its growth with the words since `baseline`.

    Returns:
        Whether the server must have cut the prompt, and the baseline for the next check: the
        latest prompt whose count was high enough.
    """
    least = _TOKENS_PER_WORD * _words(prompt.messages)
    shared = len(baseline.messages)
    if list(prompt.messages[:shared]) == list(baseline.messages):
        added = prompt.messages[shared:]
        # At a user's message, a template may rightly drop the thinking before it.
        may_shrink = any(m["role"] == "user" for m in added) and any(map(_thinks, prompt.messages))
        if not may_shrink:
            least = max(least, baseline.tokens + _TOKENS_PER_WORD * _words(added))
    was_cut = _SMALLEST_WINDOW <= prompt.tokens < (1 - _TOLERANCE) * least
    return was_cut, prompt if prompt.tokens >= least else baseline


def _thinks(message: Message) -> bool:
    return bool(thinking(message)) or NATIVE in message or "</think>" in text_of(message)


def _words(messages: Sequence[Message]) -> int:
    """The words that every template shows: all but the model's own."""
    texts = (text_of(message) for message in messages if message["role"] != "assistant")
    return sum(len(_WORD.findall(text)) for text in texts)
