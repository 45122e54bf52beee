"""The game on `asyncode_v0`, in which agents must keep up with renamed interfaces."""

import enum
from collections.abc import Mapping
from typing import Any, NamedTuple

from teamgym.envs.asyncode.policies import changeable, look, notice
from teamgym.envs.base import TeamEnv
from teamgym.errors import TaskError
from teamgym.policy import Info, ToolCall, call
from teamgym.tasks.asyncode.drift import Rename, mentioned
from teamgym.tasks.asyncode.drift.rewrite import sites
from teamgym.wrappers.coordination.memory import Memory, restored, stored
from teamgym.wrappers.coordination.pieces import Piece, cut
from teamgym.wrappers.coordination.workers import Order, Worker, reference_worker
from teamgym.wrappers.coordination.writer import CHUNKS, Translator

HORIZON = 16
"""The turns that an agent has in the standard game."""
GAME: Mapping[str, Any] = {
    "drift": True,
    "drift_window": 4,
    "max_turns": HORIZON,
    "reward": {"score": 1.0, "turns": -0.02, "messages": -0.02},
    "checks": "final",
}
"""The options of `asyncode_v0` under which policies are trained and compared."""


class Move(enum.IntEnum):
    """An action in the coordination game."""

    WORK = 0
    """Write the next chunk."""
    ANNOUNCE = 1
    """Tell the team which of its names it has been asked to change."""
    PUBLISH = 2
    SYNC = 3
    REWORK = 4
    """Write a chunk again that uses a name which has since changed."""
    WAIT = 5
    FINISH = 6


class Features(NamedTuple):
    """An observation in the coordination game. Each value is from 0 to 1.

    A supplier is a teammate that owns a name which this agent uses and which could be renamed.
    """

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
    """It has been asked to rename something."""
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


class MoveTranslator(Translator[Memory]):
    """Turns one agent's observations into `Features`, and its `Move`s into tool calls.

    It reads the task's manifest and its own agent's observations, and never the episode.

    Args:
        env: An `asyncode_v0` environment under the protocol `async_peers`, after its reset.
        agent: The seat.
        worker: Writes the code for a `WORK` or `REWORK` move.
        chunks: How many `WORK` moves the agent's files take.
    """

    def __init__(
        self, env: TeamEnv, agent: str, worker: Worker = reference_worker, chunks: int = CHUNKS
    ) -> None:
        check_game(env)
        self.task = env.task
        self.agent, self.worker, self.chunks = agent, worker, chunks
        self.window: int = dict(env.options)["drift_window"]
        self.interfaces = changeable(env)
        self.suppliers = {i.producer for i in self.interfaces if agent in i.consumers}
        self.supplies = any(interface.producer == agent for interface in self.interfaces)
        self.pieces = cut(self.task, self.task.start, agent, chunks)
        self.memory = Memory()
        used = [interface for interface in self.interfaces if agent in interface.consumers]
        paths = sorted({interface.definitions[0].partition("::")[0] for interface in used})
        self._read_suppliers = [call("read_file", path=path) for path in paths]
        """The calls that show what its suppliers' names are."""
        limit = env.options.limits.output_bytes
        if any(2 * len(self.task.reference[path].data) > limit for path in paths):
            # `read_file` might cut so long a file before the name.
            self._read_suppliers = [look(self.task, agent)]

    def observe(self, observation: str, info: Info) -> None:
        """Take in what the agent was shown. Call it once before each move."""
        memory = self.memory
        memory.brief = info.get("brief", memory.brief)
        if self._has_published(info):
            memory.handed_in, memory.unpublished = True, False
        for event in info["events"]:
            memory.deadlock |= event["type"] == "deadlock"
            if (sender := event["sender"]) not in self.suppliers:
                continue
            if event["type"] in ("published", "finished"):
                memory.published.add(sender)
            if event["type"] == "published":
                memory.unread.add(sender)
            if event["type"] == "message" and mentioned(self.interfaces, event["text"]):
                memory.heard_from.add(sender)
        if fresh := set(mentioned(self.interfaces, observation)).difference(memory.known):
            memory.known = tuple(sorted(fresh.union(memory.known), key=lambda rename: rename.new))
            memory.stale = self._stale_chunks()

    def features(self) -> Features:
        """What the agent knows now, as numbers."""
        memory, requested = self.memory, bool(self._requested_renames())
        window_open = memory.turns < self.window and not (requested or memory.handed_in)
        return Features(
            turns=min(memory.turns / HORIZON, 1),
            progress=memory.chunks_written / self.chunks,
            written=self._is_written(),
            stale=bool(memory.stale),
            request_possible=self.supplies and window_open,
            requested=requested,
            unannounced=requested and not memory.announced,
            unpublished=memory.unpublished,
            owes_news=self.supplies and not (memory.announced or memory.handed_in),
            supplier_silent=bool(self.suppliers - memory.heard_from - memory.published),
            supplier_unread=bool(memory.unread - memory.heard_from),
            deadlock=memory.deadlock,
        )

    def play(self, move: Move) -> list[ToolCall]:
        """The turn that makes a move. One that doesn't apply has no calls, and is still spent."""
        memory = self.memory
        memory.turns += 1
        match move:
            case Move.WORK if not self._is_written():
                memory.chunks_written += 1
                return self._write(memory.chunks_written - 1)
            case Move.REWORK if memory.stale:
                return self._write(memory.stale[0])
            case Move.ANNOUNCE:
                own = self._requested_renames()
                memory.announced = bool(own)
                return [call("message", to="all", text=notice(own) or "Nothing has changed yet.")]
            case Move.PUBLISH if self._is_written():
                return [self._publish()]
            case Move.SYNC:
                calls = [call("sync")]
                if memory.unread:
                    calls += self._read_suppliers
                memory.unread = set()
                return calls
            case Move.WAIT:
                return [call("wait")]
            case Move.FINISH if self._is_written():
                return [call("finish")]
        return []

    def stored(self) -> dict[str, Any]:
        """Its memory in built-in types, for a snapshot."""
        return stored(self.memory)

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Take on the memory that `stored` gave."""
        self.memory = restored(stored, self.pieces, self.interfaces)

    def _requested_renames(self) -> list[Rename]:
        return [rename for rename in self.memory.known if rename.interface.producer == self.agent]

    def _write(self, chunk: int) -> list[ToolCall]:
        memory = self.memory
        calls = self._write_chunk(chunk, first_time=chunk not in memory.written_with)
        memory.written_with[chunk] = memory.known
        memory.stale = tuple(other for other in memory.stale if other != chunk)
        return calls

    def _order(self, piece: Piece) -> Order:
        file, text = self._file(piece.path), self._text(piece)
        return Order(self.task, piece, self.memory.brief, file, text, self.memory.known)

    def _stale_chunks(self) -> tuple[int, ...]:
        """The chunks that use an old name, of whose change it learned after writing them."""
        memory, stale = self.memory, set()
        lines_before = dict.fromkeys((piece.path for piece in self.pieces), 0)
        for piece in self.pieces:
            if piece.chunk not in memory.written_with:
                continue
            first = lines_before[piece.path]
            lines_before[piece.path] = last = first + len(self._text(piece).splitlines())
            for rename in set(memory.known).difference(memory.written_with[piece.chunk]):
                found = sites(piece.path, self._file(piece.path), rename.interface)
                if any(first < line <= last for line, _ in found):
                    stale.add(piece.chunk)
        return tuple(sorted(stale))


Desk = MoveTranslator
"""Its name in teamgym 0.1."""


def check_game(env: TeamEnv) -> None:
    """Raise `TaskError` unless the coordination game can be played on `env`."""
    if getattr(env.options, "protocol", None) != "async_peers":
        raise TaskError("Coordination needs asyncode under the protocol async_peers.")
