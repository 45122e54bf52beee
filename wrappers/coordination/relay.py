"""The game on `asyncode_v1`, in which agents must relay amendments to their owners."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from teamgym.envs.asyncode.v1.amending import REQUEST
from teamgym.envs.asyncode.v1.options import CheckedOptions
from teamgym.envs.base import TeamEnv
from teamgym.policy import Info, ToolCall, call
from teamgym.wrappers.coordination.memory import Drafts
from teamgym.wrappers.coordination.pieces import Piece, cut
from teamgym.wrappers.coordination.workers import Order, Worker, reference_worker
from teamgym.wrappers.coordination.writer import CHUNKS, Translator

HORIZON = 24
RELAY_GAME: Mapping[str, Any] = {
    "max_turns": HORIZON,
    "reward": {"score": 0.5, "progress": 0.5, "turns": -0.02, "messages": -0.02},
    "checks": "final",
}
"""The options of `asyncode_v1` under which policies are trained and compared."""


class RelayMove(enum.IntEnum):
    """An action in the game on `asyncode_v1`."""

    WORK = 0
    """Write the next chunk."""
    REWORK = 1
    """Write a chunk again that lacks an amendment of which the agent has since heard."""
    PUBLISH = 2
    WAIT = 3
    FINISH = 4
    """Hand work in and rest, until a message or a request calls the agent back."""
    TELL_1 = 5
    """Send the next agent, in the order of the seats, the requests held about its code."""
    TELL_2 = 6
    TELL_3 = 7
    TELL_4 = 8
    TELL_5 = 9
    TELL_6 = 10
    TELL_7 = 11


TELLS = tuple(RelayMove)[RelayMove.TELL_1 :]


class RelayFeatures(NamedTuple):
    """An observation in the game on `asyncode_v1`. Each value is from 0 to 1."""

    turns: float
    """Spent, as a share of `HORIZON`."""
    progress: float
    """The share of its chunks that are written."""
    written: bool
    """All of them are."""
    stale: bool
    """A written chunk lacks an amendment of which it has since heard."""
    unpublished: bool
    """All is written, and the integrated tree lacks some of it."""
    deadlock: bool
    """It has been woken because everyone was waiting."""
    untold_1: bool
    """It holds a request about the next agent's code, and has not passed it on."""
    untold_2: bool
    untold_3: bool
    untold_4: bool
    untold_5: bool
    untold_6: bool
    untold_7: bool

    @property
    def untold(self) -> tuple[float, ...]:
        """Those features in order, one for each of `TELLS`."""
        return self[-len(TELLS) :]


@dataclass
class RelayMemory(Drafts):
    """What an agent has written, heard and passed on in this episode."""

    heard: list[str] = field(default_factory=list)
    """The text of each request and message."""
    known: list[str] = field(default_factory=list)
    """The ids of the parts for its own files that those have conveyed."""
    untold: dict[str, list[str]] = field(default_factory=dict)
    """By owner, the requests that it has yet to pass on."""
    stale: list[int] = field(default_factory=list)


class RelayTranslator(Translator[RelayMemory]):
    """One agent's side of the game on `asyncode_v1`.

    It is given whose code each request is about, and the code that meets it. That code is written
    only once the agent's own observations have conveyed the request.

    Args:
        env: An `asyncode_v1` environment under the protocol `async_peers`, after its reset.
        agent: The seat.
        worker: Writes the code for a `WORK` or `REWORK` move.
        chunks: How many `WORK` moves the agent's files take.
    """

    def __init__(
        self, env: TeamEnv, agent: str, worker: Worker = reference_worker, chunks: int = CHUNKS
    ) -> None:
        self.task, self.agent, self.worker, self.chunks = env.task, agent, worker, chunks
        problem = cast(CheckedOptions, env.options).problem_of(env.task, env.view.seed)
        self._parts = {part.id: part for part in problem.parts}
        self.pieces = cut(self.task, problem.start, agent, chunks)
        self._last_pieces = {piece.path: piece for piece in self.pieces}
        """An amendment is made at the end of its file."""
        team = list(env.view.statuses)
        place = team.index(agent)
        self.teammates = [*team[place + 1 :], *team[:place]]
        self.memory = RelayMemory()

    def observe(self, observation: str, info: Info) -> None:
        """Take in what the agent was shown. Call it once before each move."""
        memory = self.memory
        memory.brief = info.get("brief", memory.brief)
        memory.unpublished &= not self._has_published(info)
        memory.deadlock = any(event["type"] == "deadlock" for event in info["events"])
        news = [event for event in info["events"] if event["type"] in (REQUEST, "message")]
        for event in news:
            memory.heard.append(event["text"])
            owner = self._parts[event["request"]].owner if event["type"] == REQUEST else self.agent
            if owner != self.agent:
                memory.untold.setdefault(owner, []).append(event["text"])
        if news:
            self._learn("\n".join(memory.heard))

    def features(self) -> RelayFeatures:
        """What the agent knows now, as numbers."""
        memory = self.memory
        untold = [teammate in memory.untold for teammate in self.teammates]
        return RelayFeatures(
            min(memory.turns / HORIZON, 1),
            memory.chunks_written / self.chunks,
            self._is_written(),
            bool(memory.stale),
            memory.unpublished,
            memory.deadlock,
            *untold,
            *[False] * (len(TELLS) - len(untold)),
        )

    def play(self, move: RelayMove) -> list[ToolCall]:
        """The turn that makes a move. One that doesn't apply has no calls, and is still spent."""
        memory = self.memory
        memory.turns += 1
        match move:
            case RelayMove.WORK if not self._is_written():
                memory.chunks_written += 1
                return self._write_chunk(memory.chunks_written - 1, first_time=True)
            case RelayMove.REWORK if memory.stale:
                return self._write_chunk(memory.stale.pop(0), first_time=False)
            case RelayMove.PUBLISH if self._is_written():
                return [self._publish()]
            case RelayMove.WAIT:
                return [call("wait")]
            case RelayMove.FINISH if self._is_written():
                memory.unpublished = False
                return [call("finish")]
            case _ if move in TELLS[: len(self.teammates)]:
                teammate = self.teammates[TELLS.index(move)]
                texts = memory.untold.pop(teammate, ["I have nothing new for you."])
                return [call("message", to=teammate, text="\n".join(texts))]
        return []

    def stored(self) -> dict[str, Any]:
        """Its memory in built-in types, for a snapshot."""
        return self.memory.stored()

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Take on the memory that `stored` gave."""
        self.memory = RelayMemory.from_stored(stored, self.pieces)

    def _learn(self, heard: str) -> None:
        memory = self.memory
        for part in self._parts.values():
            is_new = part.owner == self.agent and part.id not in memory.known
            if is_new and part.is_conveyed_by(heard):
                memory.known.append(part.id)
                piece = self._last_pieces[part.path]
                if piece in memory.texts and piece.chunk not in memory.stale:
                    memory.stale.append(piece.chunk)

    def _order(self, piece: Piece) -> Order:
        known = (part for part in self._parts.values() if part.id in self.memory.known)
        parts = tuple(part for part in known if self._last_pieces[part.path] == piece)
        file, text = self._file(piece.path), self._text(piece)
        return Order(self.task, piece, self.memory.brief, file, text, amendments=parts)
