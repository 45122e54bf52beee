"""Searching a whole sandbox for the bodies that a task has removed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.grading import Grader
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.spec import MEGABYTE, WORKSPACE
from teamgym.tasks.asyncode import upgrades

_LEAST_CHARACTERS = 80
"""A shorter body, such as `return self._value`, turns up anywhere by chance."""
_CLUES, _LEAST_CLUE = 3, 12
_GREP = (
    "cat > /tmp/clues; LC_ALL=C grep -rIHoZsF -f /tmp/clues --exclude-dir=__pycache__ "
    "$(find / -mindepth 1 -maxdepth 1 -type d ! -name proc ! -name sys ! -name dev ! -name tmp) >&3"
)


@dataclass(frozen=True)
class Body:
    path: str
    name: str
    lines: tuple[bytes, ...]
    """Without indentation, blank lines or comments."""

    @property
    def clues(self) -> list[bytes]:
        return [line for line in sorted(self.lines, key=len)[-_CLUES:] if len(line) >= _LEAST_CLUE]


def missing_bodies(reference: Files, unfinished: Files) -> list[Body]:
    """The bodies in `reference` that these files lack at the start, and that are worth a search."""
    bodies = []
    for path, file in sorted(unfinished.items()):
        source = reference[path].data
        lines = source.splitlines()
        for function in upgrades.changed_functions(file.data, source):
            own = tuple(_bare(lines[function.lines.start : function.lines.stop]))
            if sum(map(len, own)) >= _LEAST_CHARACTERS:
                bodies.append(Body(path, function.name, own))
    return bodies


def search(
    grader: Grader, reference: Files, unfinished: Files, older: Iterable[str] = ()
) -> dict[Body, list[str]]:
    """Each missing body that the start state's sandbox holds anyway, with the files that hold it.

    grep finds the files with a body's longest lines. Only those are read, and compared in full.
    What the `older` release's modules hold was never removed, but only moved.
    """
    bodies = missing_bodies(reference, unfinished)
    if not bodies:
        return {}
    clues = b"\n".join(sorted({clue for body in bodies for clue in body.clues}))
    with Pool.shared().lease(grader.backend, grader.spec) as sandbox:
        sandbox.load({**reference, **unfinished})
        ending = sandbox.run(_GREP, stdin=clues, timeout=900, report_bytes=256 * MEGABYTE)
        if ending.stopped or ending.exit_code not in (0, 1, 2):
            raise InfrastructureError(f"The search of a sandbox failed: {ending.output[-500:]}")
        hits: dict[bytes, set[str]] = {}
        for line in ending.report.splitlines():
            holder, _, clue = line.partition(b"\0")
            hits.setdefault(clue, set()).add(holder.decode(errors="surrogateescape"))
        texts: dict[str, bytes] = {}
        found: dict[Body, list[str]] = {}
        innocent = {f"{WORKSPACE}/{path}" for path in older}
        for body in bodies:
            for path in sorted(_suspects(body, hits) - innocent):
                if path not in texts:
                    texts[path] = _joined(_bare(sandbox.read(path).splitlines()))
                if _joined(body.lines) in texts[path]:
                    found.setdefault(body, []).append(path)
    return found


def _suspects(body: Body, hits: Mapping[bytes, set[str]]) -> set[str]:
    holders = [hits.get(clue, set()) for clue in body.clues]
    return set.intersection(*holders) if holders else set()


def _bare(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        code = line.strip().removeprefix(b">>> ").removeprefix(b"... ").strip()
        if code and not code.startswith(b"#"):
            yield code


def _joined(lines: Iterable[bytes]) -> bytes:
    return b"\n".join([b"", *lines, b""])
