"""The stored form of an episode: a header, then a line of JSON for each step."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from teamgym.errors import TaskError
from teamgym.policy import Info, ToolSchema
from teamgym.schema import check_format, read_text

FORMAT = 1


class Header(TypedDict):
    """A trajectory's first line: what it takes to play again, and what `reset` returned."""

    format: int
    teamgym_version: NotRequired[str]
    """The release that wrote it. Files from 0.1 lack it."""
    env: str
    task: str
    """A name in the environment's catalogue, or a folder."""
    task_hash: str
    options: dict[str, Any]
    seed: int
    clock: NotRequired[str]
    """Left out for `steps`."""
    tools: dict[str, list[ToolSchema]]
    observations: dict[str, str]
    infos: dict[str, Info]


class Step(TypedDict):
    """One call of `step` or `end`: what it was given, what it returned, and the files after it."""

    step: int
    actions: dict[str, str] | None
    """The active agents' actions as text, or None for `env.end()`."""
    time: NotRequired[float]
    """In seconds. The clock `steps` has neither this nor `continued`."""
    continued: NotRequired[list[str]]
    """The agents whose turns went on, after their commands had ended."""
    charged: dict[str, int]
    """The tokens that `env.charge` recorded since the step before."""
    observations: dict[str, str]
    rewards: dict[str, float]
    terminations: dict[str, bool]
    truncations: dict[str, bool]
    infos: dict[str, Info]
    trees: dict[str, str]
    """The ids of the integrated commits, and of the working trees of the agents that acted."""
    diffs: dict[str, str]
    """Of each integrated tree that changed."""


@dataclass(frozen=True)
class Trajectory:
    """A recorded episode."""

    header: Header
    steps: list[Step]

    @classmethod
    def read(cls, path: Path | str) -> "Trajectory":
        """Read a file. A last line that a killed run left half written is dropped.

        Raises:
            TaskError: The file is missing or damaged, or a newer release wrote it.
        """
        *lines, last = read_text(Path(path)).split("\n")
        records = []
        for number, line in enumerate([*lines, last], 1):
            if not line.strip():
                continue
            try:
                records.append(json.loads(line))
            except ValueError as error:
                if number <= len(lines) or not records:
                    raise TaskError(
                        f"{path}: line {number} is not JSON ({error}). "
                        "The lines before it can still be read: delete the rest."
                    ) from None
        header, steps = _checked_header(records[0] if records else None, path), records[1:]
        for number, step in enumerate(steps, 1):
            _check_fields(step, Step, f"{path}: step {number}")
        return cls(header, steps)

    def is_complete(self) -> bool:
        """Whether it reaches the episode's end."""
        if not self.steps:
            return False
        last = self.steps[-1]
        return any((*last["terminations"].values(), *last["truncations"].values()))

    def write(self, path: Path | str) -> None:
        """Write it as JSON Lines, replacing the file and making its folder."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text("".join(map(as_line, [self.header, *self.steps])), encoding="utf-8")


def follow(path: Path) -> tuple[Header, Iterator[Step]]:
    """Read a trajectory while it is being written.

    Returns:
        Its header, and its steps as they come. They end with the episode, or once the file is
        replaced, as a run does when it stores an episode that failed.

    Raises:
        TaskError: The file is missing, or is no trajectory.
    """
    records = _records_as_written(path)
    header = _checked_header(next(records, None), path)

    def steps() -> Iterator[Step]:
        for number, step in enumerate(records, 1):
            _check_fields(step, Step, f"{path}: step {number}")
            yield step
            if Trajectory(header, [step]).is_complete():
                return

    return header, steps()


def _records_as_written(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as stream:
            line = b""
            while True:
                is_replaced = os.fstat(stream.fileno()).st_nlink == 0
                line += stream.readline()
                if line.endswith(b"\n"):
                    yield json.loads(line)
                    line = b""
                elif is_replaced:
                    return
                else:
                    time.sleep(0.1)
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise TaskError(f"{path} is not a trajectory: a line is not JSON ({error}).") from None


def as_line(record: Mapping[str, object]) -> str:
    """A record as one line of JSON, with its line break."""
    return json.dumps(record, separators=(",", ":")) + "\n"


def _checked_header(record: Any, path: Path | str) -> Header:
    if not (isinstance(record, dict) and "observations" in record):
        raise TaskError(f"{path} is not a trajectory: its first line is no header.")
    check_format(record.get("format"), FORMAT, path)
    _check_fields(record, Header, f"{path}: the header")
    return cast(Header, record)


def _check_fields(record: object, kind: Any, where: str) -> None:
    missing = kind.__required_keys__ - (record.keys() if isinstance(record, dict) else set())
    if missing:
        raise TaskError(f"{where} has no {min(missing)!r}. The file is damaged: record it again.")
