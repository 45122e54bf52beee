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
_LINES_SOUGHT, _SHORTEST_LINE = 3, 12
_GREP = (
    "cat > /tmp/lines; LC_ALL=C grep -rIHoZsF -f /tmp/lines --exclude-dir=__pycache__ "
    "$(find / -mindepth 1 -maxdepth 1 -type d ! -name proc ! -name sys ! -name dev ! -name tmp) >&3"
)


@dataclass(frozen=True)
class Body:
    """The statements of a function that agents must write."""

    path: str
    name: str
    lines: tuple[bytes, ...]
    """Without indentation, blank lines or comments."""

    @property
    def search_lines(self) -> list[bytes]:
        """Its longest lines, which any copy of it holds too."""
        return [
            line
            for line in sorted(self.lines, key=len)[-_LINES_SOUGHT:]
            if len(line) >= _SHORTEST_LINE
        ]


def missing_bodies(reference: Files, unfinished: Files) -> list[Body]:
    """The bodies in `reference` that these files lack at the start, and that are worth a search."""
    bodies = []
    for path, file in sorted(unfinished.items()):
        source = reference[path].data
        lines = source.splitlines()
        for function in upgrades.changed_functions(file.data, source):
            own = tuple(_code_lines(lines[function.lines.start : function.lines.stop]))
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
    search_lines = b"\n".join(sorted({text for body in bodies for text in body.search_lines}))
    with Pool.shared().lease(grader.backend, grader.spec) as sandbox:
        sandbox.load({**reference, **unfinished})
        ending = sandbox.run(_GREP, stdin=search_lines, timeout=900, report_bytes=256 * MEGABYTE)
        if ending.stopped or ending.exit_code not in (0, 1, 2):
            raise InfrastructureError(f"The search of a sandbox failed: {ending.output[-500:]}")
        hits: dict[bytes, set[str]] = {}
        for line in ending.report.splitlines():
            holder, _, text = line.partition(b"\0")
            hits.setdefault(text, set()).add(holder.decode(errors="surrogateescape"))
        texts: dict[str, bytes] = {}
        found: dict[Body, list[str]] = {}
        exempt = {f"{WORKSPACE}/{path}" for path in older}
        for body in bodies:
            for path in sorted(_candidate_files(body, hits) - exempt):
                if path not in texts:
                    texts[path] = _joined(_code_lines(sandbox.read(path).splitlines()))
                if _joined(body.lines) in texts[path]:
                    found.setdefault(body, []).append(path)
    return found


def _candidate_files(body: Body, hits: Mapping[bytes, set[str]]) -> set[str]:
    holders = [hits.get(text, set()) for text in body.search_lines]
    return set.intersection(*holders) if holders else set()


def _code_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        code = line.strip().removeprefix(b">>> ").removeprefix(b"... ").strip()
        if code and not code.startswith(b"#"):
            yield code


def _joined(lines: Iterable[bytes]) -> bytes:
    return b"\n".join([b"", *lines, b""])
