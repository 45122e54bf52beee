"""The space of observations and actions."""

from typing import Any

from gymnasium.spaces import Text

MAX_OBSERVATION = 2_000_000


class UnicodeText(Text):
    """Any text up to a length. Gymnasium's `Text` admits only the characters that it lists."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0)

    def contains(self, x: object) -> bool:
        """Whether `x` is text that is short enough."""
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        """A short sample: one of the greatest length would take seconds to draw."""
        if mask is None and probability is None:
            mask = (int(self.np_random.integers(min(32, self.max_length) + 1)), None)
        return super().sample(mask, probability)
