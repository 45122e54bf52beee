"""How long a prompt may be, from a seat's settings and from what its server has refused."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

from teamgym.baselines.llm.conversation import Conversation
from teamgym.errors import InfrastructureError
from teamgym.model import (
    CHARS_PER_TOKEN,
    ContextOverflowError,
    ImagesRefusedError,
    Message,
    Usage,
    size,
)
from teamgym.policy import ToolSchema

logger = logging.getLogger(__name__)

_AFTER_REFUSAL = 0.8
"""The share of a refused prompt's length that the next may have."""


@dataclass
class Window:
    """What one seat knows about the prompts that its server takes. Lengths are in characters."""

    tokens: float
    """The tokens that the settings allow a prompt."""
    images: bool
    chars_per_token: float = CHARS_PER_TOKEN
    shortest_refused: float = math.inf
    longest_accepted: int = 0
    overflow: ContextOverflowError | None = None
    """The latest refusal that said that a prompt was too long."""
    unexplained: InfrastructureError | None = None
    """A refusal in words that we don't know, while a shorter prompt is being tried."""

    def fit(
        self, system: Message, conversation: Conversation, tools: Sequence[ToolSchema]
    ) -> list[Message] | None:
        """The prompt, cut as far as needed, or None if no cut is enough.

        Raises:
            RequestRefusedError: No shorter prompt is left to try after an unexplained refusal.
        """
        allowed = self.tokens * self.chars_per_token
        room = min(allowed, _AFTER_REFUSAL * self.shortest_refused) - size([system], tools)
        prompt = [system, *conversation.fit(room, images=self.images)]
        length = size(prompt, tools)
        if length <= allowed and length < self.shortest_refused:
            return prompt
        if self.unexplained:
            raise self.unexplained
        return None

    def accepted(self, length: int, usage: Usage) -> None:
        """Learn from a prompt that got a reply."""
        if self.unexplained:
            logger.warning("A shorter prompt got past this refusal: %s", self.unexplained)
            self.unexplained = None
        self.longest_accepted = max(self.longest_accepted, length)
        if not usage.truncated:
            self.chars_per_token = length / max(1, usage.prompt_tokens)

    def refused(self, length: int, error: InfrastructureError) -> None:
        """Learn from a refusal, so that the next prompt differs.

        Servers say "too long" in many ways. So a refusal in unknown words is put down to length
        for as long as the prompt is longer than any that was accepted.

        Raises:
            RequestRefusedError: Neither the prompt's length nor its images can be the cause.
        """
        if isinstance(error, ImagesRefusedError) and self.images:
            logger.warning("Images are turned off. %s", error)
            self.images = False
            return
        if isinstance(error, ContextOverflowError):
            self.overflow = error
        elif 0 < self.longest_accepted < length:
            self.unexplained = self.unexplained or error
        else:
            raise error
        logger.debug("Cutting a prompt of %d characters: %s", length, error)
        self.shortest_refused = length
