"""What the games of all versions share: an agent that has its files written, chunk by chunk."""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from teamgym.envs.asyncode.policies import write
from teamgym.errors import TaskError
from teamgym.policy import Info, ToolCall, call
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.wrappers.coordination.memory import Drafts
from teamgym.wrappers.coordination.pieces import Piece
from teamgym.wrappers.coordination.workers import Order, Worker

CHUNKS = 3
"""How many `WORK` moves it takes an agent to write all its code."""
DRAFT = "/tmp/draft.py"

D = TypeVar("D", bound=Drafts)


class Translator(abc.ABC, Generic[D]):
    """Turns one agent's observations into numbers, and its moves into tool calls."""

    task: AsynCodeTask
    agent: str
    worker: Worker
    chunks: int
    pieces: Sequence[Piece]
    memory: D

    @abc.abstractmethod
    def observe(self, observation: str, info: Info) -> None:
        """Take in what the agent was shown. Call it once before each move."""

    @abc.abstractmethod
    def features(self) -> tuple[float, ...]:
        """What the agent knows now, as a named tuple of numbers."""

    @abc.abstractmethod
    def play(self, move: Any) -> list[ToolCall]:
        """The turn that makes a move. One that doesn't apply has no calls, and is still spent."""

    @abc.abstractmethod
    def stored(self) -> dict[str, Any]:
        """Its memory in built-in types, for a snapshot."""

    @abc.abstractmethod
    def restore(self, stored: Mapping[str, Any]) -> None:
        """Take on the memory that `stored` gave."""

    @abc.abstractmethod
    def _order(self, piece: Piece) -> Order:
        """What the worker is given to write `piece`."""

    def _is_written(self) -> bool:
        return self.memory.chunks_written == self.chunks

    def _publish(self) -> ToolCall:
        return call("publish", message="Implement my files") | {"id": "publish"}

    def _has_published(self, info: Info) -> bool:
        return any(result["id"] == "publish" and result["ok"] for result in info["results"])

    def _write_chunk(self, chunk: int, *, first_time: bool) -> list[ToolCall]:
        """The calls that write a chunk.

        Drafts stay out of the checkout until all chunks are written. Then few different trees
        arise, and their verdicts are mostly cached.
        """
        pieces = [piece for piece in self.pieces if piece.chunk == chunk]
        for piece in pieces:
            if not isinstance(written := self.worker(self._order(piece)), bytes | str):
                raise TaskError(f"A worker returns the part's text, not {written!r:.80}.")
            self.memory.texts[piece] = written.encode() if isinstance(written, str) else written
        if not self._is_written():
            return [write(DRAFT, b"".join(map(self._text, pieces)))]
        self.memory.unpublished = True
        paths = dict.fromkeys(piece.path for piece in (self.pieces if first_time else pieces))
        return [write(path, self._file(path)) for path in paths]

    def _text(self, piece: Piece) -> bytes:
        return self.memory.texts.get(piece, piece.start)

    def _file(self, path: str) -> bytes:
        return b"".join(self._text(piece) for piece in self.pieces if piece.path == path)
