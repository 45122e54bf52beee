"""An agent's history, and how it is cut to fit a context window."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from teamgym.model import Message, size
from teamgym.model.records import THINKING_FIELDS

_SHORTENED = 200
"""The characters left of an old result."""

_WORDS_FACTOR = 10
"""Teammates' news and the model's thinking are left this many times longer than a result."""

_CUT_TO = 0.7
"""Cut to this share of the room, so that the next prompts keep one prefix for servers to cache."""


@dataclass(frozen=True)
class Exchange:
    """One turn: what the model said, and what came back."""

    said: Message
    results: Sequence[str]
    """One for each of its calls, if it made any."""
    news: str
    """The messages and events that arrived."""
    images: Sequence[str] = ()

    def messages(self, limit: int | None, *, images: bool) -> list[Message]:
        """The turn as chat messages, with each result cut to `limit` characters if that is set.

        News goes at the end of the last result. As a user's message it would make templates such
        as Qwen3's drop all earlier thinking, and Mistral's servers refuse the request.
        """
        said, news = self.said, self.news
        if limit is not None:
            news = _clip(news, _WORDS_FACTOR * limit)
            said = said | {
                name: _clip(said[name], _WORDS_FACTOR * limit)
                for name in THINKING_FIELDS
                if isinstance(said.get(name), str)
            }
        results = [_clip(text, limit) for text in self.results]
        shown = self.images if images and limit is None else ()
        if not (calls := said.get("tool_calls")):
            return [said, user(_joined(*results, news), shown)]
        results[-1] = _joined(results[-1], news)
        answers = [
            {"role": "tool", "tool_call_id": each["id"], "content": text}
            for each, text in zip(calls, results, strict=True)
        ]
        if shown:
            answers.append(user("The images from your calls:", shown))
        return [said, *answers]


@dataclass
class Conversation:
    """A brief and the turns since. Old turns are shortened first, and then the oldest go."""

    brief: str
    brief_images: Sequence[str] = ()
    exchanges: Sequence[Exchange] = field(default_factory=tuple)
    shortened: int = 0
    """How many of the first turns are shortened or left out."""
    dropped: int = 0
    """How many of the first turns are left out."""

    def fit(self, room: float, *, images: bool = True) -> list[Message]:
        """The messages, within `room` characters if any cut can do that. The brief always stays."""
        messages, last = self._render(None, images), len(self.exchanges) - 1
        if size(messages) <= room:
            return messages
        while size(messages) > _CUT_TO * room and self.dropped < last:
            if self.shortened < last:
                self.shortened += 1
            else:
                self.dropped += 1
            messages = self._render(None, images)
        limit = size(messages)
        while size(messages) > room and limit > _SHORTENED:
            limit = max(_SHORTENED, limit * 3 // 4)
            messages = self._render(limit, images)
        return messages

    def _render(self, limit: int | None, images: bool) -> list[Message]:
        note = f"\n\n[Your first {self.dropped} turns are left out here.]" if self.dropped else ""
        messages = [user(self.brief + note, self.brief_images if images else ())]
        for number in range(self.dropped, len(self.exchanges)):
            own_limit = _SHORTENED if number < self.shortened else limit
            messages += self.exchanges[number].messages(own_limit, images=images)
        return messages


def user(text: str, images: Sequence[str]) -> Message:
    """A user's message. Images go in one, since Chat Completions takes none in a tool's result."""
    if not images:
        return {"role": "user", "content": text}
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
    return {"role": "user", "content": [{"type": "text", "text": text}, *parts]}


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _clip(text: str, limit: int | None) -> str:
    if limit is None or len(text) <= limit + 40:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters cut ...]\n{text[-half:]}"
