"""A run's folder: its configuration, a line for each episode, and each episode's files."""

import contextlib
import fcntl
import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from teamgym import folders
from teamgym.baselines.runner.plan import Plan, flat
from teamgym.errors import InfrastructureError, TaskError
from teamgym.schema import Model, check_format, read_data, read_text
from teamgym.wrappers.trajectory import as_line

logger = logging.getLogger(__name__)

FORMAT = 1
CONFIG, RESULTS = "run.json", "results.jsonl"
TRAJECTORY, DETAILS, TRANSCRIPTS = "trajectory.jsonl", "details.json", "transcripts.json"


class EpisodeResult(Model):
    """A line of `results.jsonl`. It holds no timings, so equal runs give equal files."""

    format: int = FORMAT
    teamgym_version: str | None = None
    """The release that played it. Lines from 0.1 lack it."""
    id: str
    env: str
    env_version: int
    task: str
    task_hash: str
    options: dict[str, Any]
    policy: str
    llm: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """The llm policy's settings, where they are not the defaults."""
    token_budget: int | None = None
    models: dict[str, str | None] = Field(default_factory=dict)
    usage: dict[str, dict[str, int | bool]] = Field(default_factory=dict)
    seed: int
    clock: str = "steps"
    status: Literal["ok", "error"]
    error: str | None = None
    end_reason: str | None = None
    team_return: float | None = Field(None, alias="return")
    """The mean of `returns`, which differ only by each agent's own costs."""
    returns: dict[str, float] = Field(default_factory=dict)
    metrics: dict[str, Any] = Field(default_factory=dict)
    trajectory: str | None = None

    @property
    def tokens(self) -> int:
        """What all the seats' models spent."""
        return sum(seat["tokens"] for seat in self.usage.values())

    def figure(self, key: str) -> float | None:
        """A metric as a number, if it is one. A dot reaches inside a dict."""
        value: Any = self.metrics
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return float(value) if isinstance(value, int | float) else None

    def file(self, folder: Path, name: str) -> Path | None:
        """One of the episode's files, if it is there. A path out of `folder` is not followed."""
        path = (folder / (self.trajectory or "")).with_name(name).resolve()
        found = self.trajectory and path.is_relative_to(folder.resolve()) and path.is_file()
        return path if found else None

    def document(self, folder: Path, name: str) -> dict[str, Any]:
        """The episode's details or its transcripts, or nothing if it has none."""
        if not (path := self.file(folder, name)):
            return {}
        try:
            data = read_data(path)
        except TaskError as error:
            raise TaskError(
                f"{error} Delete it, or have the run's command play it again."
            ) from None
        check_format(data.get("format") if isinstance(data, dict) else None, FORMAT, path)
        return dict(data)


def read_results(folder: str | os.PathLike[str]) -> list[EpisodeResult]:
    """A run's results. A last line that a killed run left half written is dropped.

    Raises:
        TaskError: `folder` holds no run, or a line is damaged or from a newer release.
    """
    path = Path(folder) / RESULTS
    if not path.is_file():
        raise TaskError(f"{folder} is not a run's folder: it has no {RESULTS}.")
    lines = read_text(path).split("\n")
    results = {}
    for number, line in enumerate(lines, 1):
        try:
            data = json.loads(line)
        except ValueError as error:
            if line.strip() and number < len(lines):
                raise TaskError(
                    f"{path}: line {number} is not JSON ({error}). "
                    "Delete it, and the run's command will play that episode again."
                ) from None
            continue
        check_format(data.get("format") if isinstance(data, dict) else None, FORMAT, path)
        result = EpisodeResult.parse(data, f"{path}, line {number}")
        results[result.id] = result
    return list(results.values())


class RunFolder:
    """A run's folder, locked for the length of a `with` block.

    It can be resumed whenever the run is killed.
    """

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self._plan = path, plan
        self.results: dict[str, EpisodeResult] = {}

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise TaskError(f"Cannot use {self.path} for a run: {error.strerror}.") from None
        try:
            self._open()
        except BaseException:
            os.close(self._lock)
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._rewrite()
        finally:
            os.close(self._lock)

    def add(self, result: EpisodeResult, files: Mapping[str, bytes]) -> None:
        """Store an episode. Its files are written first, so that no line is without them."""
        home = self.path / "episodes" / result.id
        with writing(home):
            folders.remove(home)
            home.mkdir(parents=True)
            for name, data in files.items():
                (home / name).write_bytes(data)
        with writing(self.path / RESULTS), open(self.path / RESULTS, "a", encoding="utf-8") as file:
            file.write(_lines([result]))
        self.results[result.id] = result

    def in_order(self) -> list[EpisodeResult]:
        """The results so far, in the plan's order."""
        return [self.results[job.id] for job in self._plan.jobs if job.id in self.results]

    def is_finished(self) -> bool:
        """Whether each planned episode has a good line. It needs no lock, and writes nothing."""
        done = {result.id for result in self._good_lines()}
        return all(job.id in done for job in self._plan.jobs)

    def _good_lines(self) -> list[EpisodeResult]:
        is_a_run = all(os.path.isfile(self.path / name) for name in (CONFIG, RESULTS))
        earlier = read_results(self.path) if is_a_run else []
        return [result for result in earlier if result.status == "ok"]

    def _is_whole(self, result: EpisodeResult) -> bool:
        """A machine that lost power can leave a result's files empty or cut short."""
        trajectory = result.file(self.path, TRAJECTORY)
        try:
            result.document(self.path, DETAILS)
            result.document(self.path, TRANSCRIPTS)
        except TaskError as error:
            logger.info("%s is played again: %s", result.id, error)
            return False
        return trajectory is None or _ends_with_line_break(trajectory)

    def _open(self) -> None:
        """Lock the folder, check that it holds this run or none, and keep its good results."""
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TaskError(f"Another run is writing to {self.path}.") from None
        if (self.path / CONFIG).exists():
            self._check_same_config(read_data(self.path / CONFIG))
        elif taken := [n for n in (RESULTS, "episodes", "tensorboard") if (self.path / n).exists()]:
            raise TaskError(f"{self.path} has {taken[0]} but no {CONFIG}. Choose another folder.")
        columns = dict(self._plan.env.report_columns)
        document = {"format": FORMAT, "config": self._plan.config, "columns": columns}
        _replace(self.path / CONFIG, json.dumps(document, indent=2) + "\n")
        self.results = {each.id: each for each in self._good_lines() if self._is_whole(each)}
        self._rewrite()

    def _check_same_config(self, stored: Any) -> None:
        found = stored.get("format") if isinstance(stored, dict) else None
        check_format(found, FORMAT, self.path / CONFIG)
        configs = [stored.get("config", {}), self._plan.config]
        sweeps = [sorted(filter(None, config.get("variants", ()))) for config in configs]
        if sweeps[0] != sweeps[1]:  # Then their options can't be compared one by one.
            configs = [{"the sweep": " ".join(sweep) or None} for sweep in sweeps]
        old, new = ({"clock": "steps"} | flat(config) for config in configs)
        changed = [
            f"{key.removeprefix('variants.')} was {old.get(key)!r:.60}, not {new.get(key)!r:.60}"
            for key in old | new
            if old.get(key) != new.get(key)
        ]
        if changed:
            more = f", and {len(changed) - 3} more" if len(changed) > 3 else ""
            raise TaskError(
                f"{self.path} holds a run with a different configuration: "
                f"{'; '.join(changed[:3])}{more}. Choose another folder."
            )

    def _rewrite(self) -> None:
        _replace(self.path / RESULTS, _lines(self.in_order()))


def _ends_with_line_break(path: Path) -> bool:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - 1))
        return stream.read() == b"\n"


def _lines(results: Iterable[EpisodeResult]) -> str:
    return "".join(as_line(result.model_dump(by_alias=True)) for result in results)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path`, in a run's folder, into an error that gives the remedy."""
    try:
        yield
    except OSError as error:
        raise InfrastructureError(
            f"Cannot write {path}: {error.strerror}. The finished episodes are kept. Make room, "
            "or move the folder, and the same command resumes the run."
        ) from error


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.draft")
    with writing(path):
        try:
            with open(draft, "w", encoding="utf-8") as stream:
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
