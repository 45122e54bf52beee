"""One agent's side of the game: what it has seen, as numbers, and its moves, as tool calls."""

import enum
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from teamgym.envs.asyncode.policies import changeable, look, notice, write
from teamgym.envs.base import TeamEnv
from teamgym.errors import TaskError
from teamgym.policy import Info, call
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.tasks.asyncode.drift import Rename, mentioned
from teamgym.tasks.asyncode.drift_rewrite import sites
from teamgym.wrappers.coordination.pieces import Piece, cut
from teamgym.wrappers.coordination.workers import Order, Worker, reference_worker

CHUNKS = 3
HORIZON = 16
DRAFT = "/tmp/draft.py"


class Move(enum.IntEnum):
    WORK = 0
    ANNOUNCE = 1
    PUBLISH = 2
    SYNC = 3
    REWORK = 4
    WAIT = 5
    FINISH = 6


class Features(NamedTuple):
    """Each is from 0 to 1. A supplier is a teammate that owns a name which this agent uses and
    which could be renamed."""

    turns: float
    """Spent, as a share of `HORIZON`."""
    progress: float
    """The share of its chunks that are written."""
    written: bool
    """All of them are."""
    stale: bool
    """A chunk uses a name that it has since learned is renamed."""
    request_possible: bool
    """It owns a name that could be renamed, and a request could still come."""
    requested: bool
    unannounced: bool
    """It has had a request, and has sent no message about it."""
    unpublished: bool
    """All is written, and the integrated tree lacks some of it."""
    owes_news: bool
    """It is someone's supplier, and has neither announced a request nor published."""
    supplier_silent: bool
    """A supplier has neither announced a request, nor published, nor finished."""
    supplier_unread: bool
    """A supplier that announced nothing has published since the last sync."""
    deadlock: bool
    """It has been woken because everyone was waiting."""


FEATURES = Features._fields


@dataclass
class Notes:
    """All that a desk remembers, as plain data."""

    brief: str = ""
    turns: int = 0
    chunks_written: int = 0
    texts: dict[Piece, bytes] = field(default_factory=dict)
    known: tuple[Rename, ...] = ()
    written_with: dict[int, tuple[Rename, ...]] = field(default_factory=dict)
    stale: tuple[int, ...] = ()
    announced: bool = False
    handed_in: bool = False
    unpublished: bool = False
    heard_from: set[str] = field(default_factory=set)
    published: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)
    deadlock: bool = False


class Desk:
    """It reads the task's manifest and its own agent's observations, and never the episode."""

    def __init__(
        self, env: TeamEnv, agent: str, worker: Worker = reference_worker, chunks: int = CHUNKS
    ) -> None:
        check_game(env)
        self.task: AsynCodeTask = env.task
        self.agent, self.worker, self.chunks = agent, worker, chunks
        self.window: int = dict(env.options)["drift_window"]
        self.interfaces = changeable(env)
        self.suppliers = {i.producer for i in self.interfaces if agent in i.consumers}
        self.supplies = any(interface.producer == agent for interface in self.interfaces)
        self.pieces = cut(self.task, agent, chunks)
        self.notes = Notes()
        used = [interface for interface in self.interfaces if agent in interface.consumers]
        paths = sorted({interface.definitions[0].partition("::")[0] for interface in used})
        self._reading = [call("read_file", path=path) for path in paths]
        """The calls that show what its suppliers' names are."""
        limit = env.options.limits.output_bytes
        if any(2 * len(self.task.reference[path].data) > limit for path in paths):
            self._reading = [look(self.task, agent)]

    def observe(self, observation: str, info: Info) -> None:
        notes = self.notes
        notes.brief = info.get("brief", notes.brief)
        for result in info["results"]:
            if result["id"] == "publish" and result["ok"]:
                notes.handed_in, notes.unpublished = True, False
        for event in info["events"]:
            notes.deadlock |= event["type"] == "deadlock"
            if (sender := event["sender"]) not in self.suppliers:
                continue
            if event["type"] in ("published", "finished"):
                notes.published.add(sender)
            if event["type"] == "published":
                notes.unread.add(sender)
            if event["type"] == "message" and mentioned(self.interfaces, event["text"]):
                notes.heard_from.add(sender)
        if fresh := set(mentioned(self.interfaces, observation)).difference(notes.known):
            notes.known = tuple(sorted(fresh.union(notes.known), key=lambda rename: rename.new))
            notes.stale = self._stale_chunks()

    def features(self) -> Features:
        notes, requested = self.notes, bool(self._own_renames())
        window_open = notes.turns < self.window and not (requested or notes.handed_in)
        return Features(
            turns=min(notes.turns / HORIZON, 1),
            progress=notes.chunks_written / self.chunks,
            written=self._is_written(),
            stale=bool(notes.stale),
            request_possible=self.supplies and window_open,
            requested=requested,
            unannounced=requested and not notes.announced,
            unpublished=notes.unpublished,
            owes_news=self.supplies and not (notes.announced or notes.handed_in),
            supplier_silent=bool(self.suppliers - notes.heard_from - notes.published),
            supplier_unread=bool(notes.unread - notes.heard_from),
            deadlock=notes.deadlock,
        )

    def play(self, move: Move) -> list[dict[str, Any]]:
        """The turn that makes a move. One that doesn't apply has no calls, and is still spent."""
        notes = self.notes
        notes.turns += 1
        match move:
            case Move.WORK if not self._is_written():
                notes.chunks_written += 1
                return self._write(notes.chunks_written - 1)
            case Move.REWORK if notes.stale:
                return self._write(notes.stale[0])
            case Move.ANNOUNCE:
                notes.announced = bool(own := self._own_renames())
                return [call("message", to="all", text=notice(own) or "Nothing has changed yet.")]
            case Move.PUBLISH if self._is_written():
                return [call("publish", message="Implement my files") | {"id": "publish"}]
            case Move.SYNC:
                unread, notes.unread = notes.unread, set()
                return [call("sync"), *(self._reading if unread else ())]
            case Move.WAIT:
                return [call("wait")]
            case Move.FINISH if self._is_written():
                return [call("finish")]
        return []

    def _is_written(self) -> bool:
        return self.notes.chunks_written == self.chunks

    def _own_renames(self) -> list[Rename]:
        return [rename for rename in self.notes.known if rename.interface.producer == self.agent]

    def _write(self, chunk: int) -> list[dict[str, Any]]:
        """Drafts stay out of the checkout until all are written, so that few trees can arise."""
        notes, first_time = self.notes, chunk not in self.notes.written_with
        pieces = [piece for piece in self.pieces if piece.chunk == chunk]
        for piece in pieces:
            file, text = self._file(piece.path), self._text(piece)
            order = Order(self.task, piece, notes.brief, file, text, notes.known)
            if not isinstance(written := self.worker(order), bytes | str):
                raise TaskError(f"A worker returns the part's text, not {written!r:.80}.")
            notes.texts[piece] = written.encode() if isinstance(written, str) else written
        notes.written_with[chunk] = notes.known
        notes.stale = tuple(other for other in notes.stale if other != chunk)
        if not self._is_written():
            return [write(DRAFT, b"".join(map(self._text, pieces)))]
        notes.unpublished = True
        paths = dict.fromkeys(piece.path for piece in (self.pieces if first_time else pieces))
        return [write(path, self._file(path)) for path in paths]

    def _text(self, piece: Piece) -> bytes:
        return self.notes.texts.get(piece, piece.start)

    def _file(self, path: str) -> bytes:
        return b"".join(self._text(piece) for piece in self.pieces if piece.path == path)

    def _stale_chunks(self) -> tuple[int, ...]:
        notes, stale = self.notes, set()
        lines_before = dict.fromkeys((piece.path for piece in self.pieces), 0)
        for piece in (piece for piece in self.pieces if piece.chunk in notes.written_with):
            first = lines_before[piece.path]
            lines_before[piece.path] = last = first + len(self._text(piece).splitlines())
            for rename in set(notes.known).difference(notes.written_with[piece.chunk]):
                found = sites(piece.path, self._file(piece.path), rename.interface)
                if any(first < line <= last for line, _ in found):
                    stale.add(piece.chunk)
        return tuple(sorted(stale))


def check_game(env: TeamEnv) -> None:
    if getattr(env.options, "protocol", None) != "async_peers":
        raise TaskError("Coordination needs asyncode_v0 under the protocol async_peers.")
