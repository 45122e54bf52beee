"""Cutting an agent's files, between functions, into chunks of about equal work."""

import functools
import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass

from teamgym.folders import Files
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.tasks.asyncode.drift.rewrite import definitions


@dataclass(frozen=True)
class Piece:
    """The part of one file that falls in one chunk. A file is its pieces joined."""

    path: str
    chunk: int
    start: bytes
    """Its text in a new checkout."""
    lines: range
    """Where it is in the reference, counted from 0."""


def cut(task: AsynCodeTask, start: Files, agent: str, chunks: int) -> tuple[Piece, ...]:
    """An agent's files as pieces, in order, with about as many functions in each chunk."""
    paths = task.files_of([agent])
    return _cut(
        tuple((path, start[path].data, task.reference[path].data) for path in paths), chunks
    )


@functools.lru_cache(maxsize=256)
def _cut(files: tuple[tuple[str, bytes, bytes], ...], chunks: int) -> tuple[Piece, ...]:
    spans = [
        (path, begin, end)
        for path, old, new in files
        for begin, end in itertools.pairwise(_cuts(old, new))
    ]
    starts = {path: old.splitlines(keepends=True) for path, old, _ in files}
    pieces = []
    bounds: dict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for number, (path, begin, end) in enumerate(spans):
        bounds[path, number * chunks // len(spans)] += [begin, end]
    for (path, chunk), cuts in bounds.items():
        (old_begin, new_begin), (old_end, new_end) = cuts[0], cuts[-1]
        text = b"".join(starts[path][old_begin:old_end])
        pieces.append(Piece(path, chunk, text, range(new_begin, new_end)))
    return tuple(pieces)


def _cuts(old: bytes, new: bytes) -> list[tuple[int, int]]:
    """Pairs of lines at which a file's start and its reference begin the same function."""
    in_old, in_new = _first_lines(old), _first_lines(new)
    cuts = [(0, 0)]
    for name in [name for name in in_new if name in in_old][1:]:
        if in_old[name] > cuts[-1][0]:  # The reference may have its functions in another order.
            cuts.append((in_old[name], in_new[name]))
    return [*cuts, (len(old.splitlines()), len(new.splitlines()))]


def _first_lines(source: bytes) -> dict[str, int]:
    found = definitions(source)
    uses = Counter(name for name, _ in found)
    return {
        name: min([node.lineno, *(each.lineno for each in node.decorator_list)]) - 1
        for name, node in found
        if uses[name] == 1
    }
