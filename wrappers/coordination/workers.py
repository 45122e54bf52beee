"""Who writes the code, once a policy has said when."""

import functools
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from teamgym.envs.asyncode.policies import notice
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.tasks.asyncode.drift import Rename
from teamgym.tasks.asyncode.drift.rewrite import renamed
from teamgym.tasks.asyncode.v1.amendment import Part
from teamgym.wrappers.coordination.pieces import Piece

if TYPE_CHECKING:
    from teamgym.model import ChatModel


@dataclass(frozen=True)
class Order:
    """A piece to write, and all that its agent knows at that moment."""

    task: AsynCodeTask
    piece: Piece
    brief: str
    file: bytes
    """The agent's whole file as it stands."""
    text: bytes
    """The piece as it stands."""
    renames: tuple[Rename, ...] = ()
    amendments: tuple[Part, ...] = ()
    """Those to make in this piece, each with its `request` in words."""


class Worker(Protocol):
    """Writes the code of one piece."""

    def __call__(self, order: Order, /) -> bytes | str:
        """The finished text of the piece."""


def reference_worker(order: Order) -> bytes:
    """Scripted: the reference, with the changes that the agent knows of and no others."""
    additions = (part.addition for part in order.amendments)
    return b"".join([_reference(order.task, order.piece, order.renames), *additions])


@functools.lru_cache(maxsize=4096)
def _reference(task: AsynCodeTask, piece: Piece, renames: tuple[Rename, ...]) -> bytes:
    lines = renamed(piece.path, task.reference[piece.path], renames).data.splitlines(keepends=True)
    return b"".join(lines[piece.lines.start : piece.lines.stop])


@dataclass(frozen=True)
class ModelWorker:
    """A language model writes each piece in one reply. It never sees the reference."""

    model: "ChatModel"

    def __call__(self, order: Order) -> bytes:
        changes = "\n".join([notice(order.renames), *(part.request for part in order.amendments)])
        request = (
            f"This is {order.piece.path}:\n\n{_fenced(order.file)}\n\n{changes}\n\n"
            "Finish the part below, and reply with all of that part, at the same indentation, in "
            f"one fenced code block.\n\n{_fenced(order.text)}"
        )
        reply = self.model.ask(order.brief, request).text
        block = re.search(r"^(`{3,})\w*\n(.*?)^\1\s*$", reply, re.DOTALL | re.MULTILINE)
        return block[2].encode(errors="replace") if block else order.text


def _fenced(source: bytes) -> str:
    return f"````python\n{source.decode(errors='replace').rstrip()}\n````"
