"""An agent's history, and how it is cut to fit a context window."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from teamgym.model import Message, size

_STUB = 200
"""The characters left of an old result."""

_SLACK = 0.7
"""Cut to this share of the room, so that the next prompts keep one prefix for servers to cache."""


@dataclass(frozen=True)
class Exchange:
    """One turn: what the model said, and what came back."""

    said: Message
    results: Sequence[str]
    """One for each of its calls, if it made any."""
    news: str
    images: Sequence[str] = ()

    def messages(self, most: int | None, *, images: bool) -> list[Message]:
        """`most` limits each result's length. News is what teammates said, so it is cut less."""
        results = [_clip(text, most) for text in self.results]
        calls = self.said.get("tool_calls", ())
        answers = [
            {"role": "tool", "tool_call_id": each["id"], "content": text}
            for each, text in zip(calls, results, strict=False)
        ]
        news = _clip(self.news, most and 10 * most)
        rest = "\n\n".join(filter(None, [*results[len(calls) :], news]))
        shown = self.images if images and most is None else ()
        return [self.said, *answers, *([user(rest, shown)] if rest or shown else [])]


@dataclass
class Conversation:
    """The brief always stays. Old results are shortened first, then the oldest turns go."""

    brief: str
    brief_images: Sequence[str] = ()
    exchanges: list[Exchange] = field(default_factory=list)
    shortened: int = 0
    dropped: int = 0

    def fit(self, room: float, *, images: bool = True) -> list[Message]:
        """The messages, within `room` characters if any cut can do that."""
        messages, last = self._render(None, images), len(self.exchanges) - 1
        if size(messages) <= room:
            return messages
        while size(messages) > _SLACK * room and self.dropped < last:
            if self.shortened < last:
                self.shortened += 1
            else:
                self.dropped += 1
            messages = self._render(None, images)
        most = size(messages)
        while size(messages) > room and most > _STUB:
            most = max(_STUB, most * 3 // 4)
            messages = self._render(most, images)
        return messages

    def _render(self, most: int | None, images: bool) -> list[Message]:
        note = f"\n\n[Your first {self.dropped} turns are left out here.]" if self.dropped else ""
        messages = [user(self.brief + note, self.brief_images if images else ())]
        for number, exchange in list(enumerate(self.exchanges))[self.dropped :]:
            messages += exchange.messages(_STUB if number < self.shortened else most, images=images)
        return messages


def user(text: str, images: Sequence[str]) -> Message:
    """Images go in a user's message, since the API takes none in a tool's."""
    if not images:
        return {"role": "user", "content": text}
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    words = {"type": "text", "text": text or "The images from your calls:"}
    return {"role": "user", "content": [words, *parts]}


def _clip(text: str, most: int | None) -> str:
    if most is None or len(text) <= most + 40:
        return text
    half = most // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"
