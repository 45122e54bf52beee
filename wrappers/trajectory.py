"""The stored form of an episode: a header, then a line of JSON for each step."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym.errors import TaskError
from teamgym.schema import check_format, read_text

FORMAT = 1


@dataclass(frozen=True)
class Trajectory:
    header: dict[str, Any]
    """`format`, `env`, `task`, `task_hash`, `options`, `seed`, each agent's `tools`, and the first
    `observations` and `infos`."""
    steps: list[dict[str, Any]]
    """Each has `actions` as text (None for `env.end()`), the tokens `charged` before it, what the
    step returned, the `trees` after it, and `diffs` of the integrated trees that it changed."""

    @classmethod
    def read(cls, path: Path | str) -> "Trajectory":
        """Read a file. A last line that a killed run left half written is dropped."""
        *lines, last = read_text(Path(path)).split("\n")
        records = []
        for number, line in enumerate([*lines, last], 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except ValueError as error:
                if number <= len(lines) or not records:
                    raise TaskError(f"{path}: line {number} is not JSON ({error}).") from None
        if not (records and isinstance(records[0], dict) and "observations" in records[0]):
            raise TaskError(f"{path} is not a trajectory: its first line is no header.")
        check_format(records[0].get("format"), FORMAT, path)
        return cls(records[0], records[1:])

    def is_complete(self) -> bool:
        """Whether it reaches the episode's end."""
        last = self.steps[-1] if self.steps else {"terminations": {}, "truncations": {}}
        return any((*last["terminations"].values(), *last["truncations"].values()))

    def write(self, path: Path | str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text("".join(map(as_line, [self.header, *self.steps])), encoding="utf-8")


def as_line(record: dict[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"
