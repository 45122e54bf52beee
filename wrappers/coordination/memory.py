"""What one agent of the coordination game remembers, and its stored form."""

import copy
import io
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from teamgym.tasks.asyncode.drift import Interface, Rename, mentioned
from teamgym.wrappers.coordination.pieces import Piece


@dataclass
class Drafts:
    """What an agent has written in this episode."""

    brief: str = ""
    turns: int = 0
    chunks_written: int = 0
    texts: dict[Piece, bytes] = field(default_factory=dict)
    """What the worker wrote for each piece."""
    unpublished: bool = False
    deadlock: bool = False

    def stored(self) -> dict[str, Any]:
        """A copy in built-in types, with each piece as its path and chunk."""
        texts = {(piece.path, piece.chunk): text for piece, text in self.texts.items()}
        return copy.deepcopy(vars(self) | {"texts": texts})

    @classmethod
    def from_stored(cls, data: Mapping[str, Any], pieces: Iterable[Piece]) -> Self:
        """The inverse of `stored`, given the agent's pieces."""
        by_place = {(piece.path, piece.chunk): piece for piece in pieces}
        texts = {by_place[place]: text for place, text in data["texts"].items()}
        fields: dict[str, Any] = {**copy.deepcopy(dict(data)), "texts": texts}
        return cls(**fields)


@dataclass
class Memory(Drafts):
    """What an agent of `asyncode_v0` has also sent and heard."""

    known: tuple[Rename, ...] = ()
    """The renames that it has heard of."""
    written_with: dict[int, tuple[Rename, ...]] = field(default_factory=dict)
    """For each written chunk, the renames that it knew of at the time."""
    stale: tuple[int, ...] = ()
    """The chunks that need rework."""
    announced: bool = False
    handed_in: bool = False
    heard_from: set[str] = field(default_factory=set)
    """The suppliers that have announced a rename."""
    published: set[str] = field(default_factory=set)
    """The suppliers that have published or finished."""
    unread: set[str] = field(default_factory=set)
    """The suppliers that have published since its last sync."""


_SETS = ("heard_from", "published", "unread")


def stored(memory: Memory) -> dict[str, Any]:
    """A memory in built-in types: a piece as its path and chunk, and a rename as its new name."""
    return Drafts.stored(memory) | {
        "known": [rename.new for rename in memory.known],
        "written_with": {
            chunk: [rename.new for rename in renames]
            for chunk, renames in memory.written_with.items()
        },
        **{name: sorted(getattr(memory, name)) for name in _SETS},
    }


def restored(
    data: Mapping[str, Any], pieces: Iterable[Piece], interfaces: Sequence[Interface]
) -> Memory:
    """The inverse of `stored`, given the agent's pieces and the names that can change."""

    def renames(new_names: Iterable[str]) -> tuple[Rename, ...]:
        found = mentioned(interfaces, " ".join(new_names))
        return tuple(sorted(found, key=lambda rename: rename.new))

    memory = Memory.from_stored({**data, **{name: set(data[name]) for name in _SETS}}, pieces)
    memory.known = renames(data["known"])
    memory.written_with = {chunk: renames(new) for chunk, new in data["written_with"].items()}
    return memory


def upgraded(pickled: bytes) -> dict[str, dict[str, Any]]:
    """Each agent's stored memory, from the pickled objects that teamgym 0.1 put in snapshots."""
    memories = _Unpickler(io.BytesIO(pickled)).load()
    return {agent: stored(memory) for agent, memory in memories.items()}


class _Attributes:
    """Stands in for any class of teamgym 0.1, so that those are free to move and change."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Attributes if module.startswith("teamgym.") else super().find_class(module, name)
