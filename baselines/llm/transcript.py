"""What a model was sent and what it said, exactly, without storing each prompt whole."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, runtime_checkable

from teamgym.cache import digest
from teamgym.model import Message, Reply
from teamgym.policy import ToolSchema

T = TypeVar("T")


@dataclass(frozen=True)
class Sample:
    """One call of the model."""

    turn: int
    """Which of the seat's actions it chose, from 0."""
    prompt: list[Message]
    tools: list[ToolSchema]
    completion: Message
    finish_reason: str | None
    prompt_token_ids: list[int] | None
    token_ids: list[int] | None
    logprobs: list[float] | None


@dataclass
class Transcript:
    """Every call that one seat made to its model. Iterate over it for `Sample`s."""

    messages: list[Message] = field(default_factory=list)
    """Each distinct message once."""
    toolsets: list[list[ToolSchema]] = field(default_factory=list)
    """Each distinct list of tools once."""
    calls: list[dict[str, Any]] = field(default_factory=list)
    """Each call of the model, with its messages and tools as indexes into those lists."""

    def __post_init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._last_ids: list[int] = []

    def record(
        self, turn: int, prompt: Sequence[Message], tools: Sequence[ToolSchema], reply: Reply
    ) -> None:
        """Add a call, which chose the seat's action number `turn`."""
        ids = reply.prompt_token_ids or []
        shared = 0  # A prompt mostly repeats the last one, so only its new ids are stored.
        while shared < min(len(ids), len(self._last_ids)) and ids[shared] == self._last_ids[shared]:
            shared += 1
        self._last_ids = ids
        self.calls.append(
            {
                "turn": turn,
                "prompt": [self._number(self.messages, message) for message in prompt],
                "tools": self._number(self.toolsets, list(tools)),
                "completion": self._number(self.messages, reply.message),
                "finish_reason": reply.finish_reason,
                "shared_prompt_ids": shared,
                "new_prompt_ids": ids[shared:],
                "token_ids": reply.token_ids,
                "logprobs": reply.logprobs,
            }
        )

    def __iter__(self) -> Iterator[Sample]:
        ids: list[int] = []
        for each in self.calls:
            ids = ids[: each["shared_prompt_ids"]] + each["new_prompt_ids"]
            yield Sample(
                each["turn"],
                [self.messages[number] for number in each["prompt"]],
                self.toolsets[each["tools"]],
                self.messages[each["completion"]],
                each["finish_reason"],
                ids or None,
                each["token_ids"],
                each["logprobs"],
            )

    def stored(self) -> dict[str, Any]:
        """The transcript as JSON values, which the constructor takes back as keywords."""
        return {"messages": self.messages, "toolsets": self.toolsets, "calls": self.calls}

    def fork(self) -> "Transcript":
        """An independent copy. Entries never change, so it shares them."""
        clone = Transcript()
        vars(clone).update({name: copy.copy(value) for name, value in vars(self).items()})
        return clone

    def _number(self, known: list[T], item: T) -> int:
        """The index of `item` in `known`, to which it is added if it is new."""
        number = self._numbers.setdefault(digest(item), len(known))
        if number == len(known):
            known.append(item)
        return number


@runtime_checkable
class Transcribed(Protocol):
    """A policy that keeps its model's exact prompts and replies, for exports and for training."""

    @property
    def transcript(self) -> Transcript:
        """Every call so far."""

    @property
    def overflowed(self) -> bool:
        """Whether it had to finish because its history no longer fitted the model."""
