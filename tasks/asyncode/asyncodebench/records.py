"""Reading AsynCodeBench's own files. Only the keys that a task needs are looked at."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import pydantic
from pydantic import Field

from teamgym.errors import TaskError
from teamgym.schema import Model, read_document, read_text

_INDEXES = "manifests/release/*/task_index.json"
_CURATED = "configs/tasks/commit0_curated_tasks.*.json"
_LOOSE_TASKS = "manifests/pilot/*/tasks/commit0_*.json"
_OVERLAY_PATH = re.compile(r"data/overlays/[\w./-]+\.patch")


class _Record(Model):
    model_config = pydantic.ConfigDict(extra="ignore")


class FileReference(_Record):
    """A file of the clone."""

    path: str
    sha256: str = ""

    def locate(self, clone: Path) -> Path:
        """The file, checked against its hash. Raises `TaskError` if it is missing or differs."""
        path = clone / self.path
        if not (path.resolve().is_relative_to(clone.resolve()) and path.is_file()):
            raise TaskError(f"the clone lacks {self.path}.")
        if self.sha256 and hashlib.sha256(path.read_bytes()).hexdigest() != self.sha256:
            raise TaskError(
                f"{self.path} differs from the hash that the benchmark records. "
                "Restore it, and clone with core.autocrlf off."
            )
        return path


class _Source(_Record):
    repository: str
    base_sha: str = ""
    overlays: tuple[FileReference, ...] | None = None
    python_dependencies: tuple[str, ...] = ()


class _Artifacts(_Record):
    task: FileReference
    scenarios: FileReference
    metrics: FileReference


class IndexEntry(_Record):
    """Where one task's files are."""

    task_id: str
    source_task_id: str
    source: _Source
    artifacts: _Artifacts

    @property
    def name(self) -> str:
        """The task's name, which is fit to be a folder's."""
        return re.sub(r"[^\w-]+", "-", self.task_id.rpartition(":")[2])


class _Index(_Record):
    tasks: tuple[IndexEntry, ...]


class _Curated(_Record):
    tasks: tuple[_Source, ...]


class _Problem(_Record):
    problem_statement: str
    evaluator_command: tuple[str, ...]
    upstream_version: str


class Specialist(_Record):
    """One agent of a scenario."""

    agent_id: str
    role: str
    writable_paths: tuple[str, ...]
    primary_test_targets: tuple[str, ...]


class _Scenario(_Record):
    execution_mode: str
    assignments: tuple[Specialist, ...]


class _Scenarios(_Record):
    scenarios: tuple[_Scenario, ...]


class DependencyPoint(_Record):
    """A dependency, with its checker."""

    dependency_id: str
    dependency_type: str
    producer_agent: str
    consumer_agent: str
    contract_summary: str
    upstream_probe_tests: tuple[str, ...]
    downstream_probe_tests: tuple[str, ...]
    integrated_probe_tests: tuple[str, ...]


class _Metrics(_Record):
    dependency_points: tuple[DependencyPoint, ...] = Field(min_length=1)


@dataclass(frozen=True)
class OriginalTask:
    """All that the benchmark says of one task."""

    repository: str
    commit: str
    overlays: tuple[Path, ...]
    requirements: tuple[str, ...]
    problem: str
    evaluator: tuple[str, ...]
    specialists: tuple[Specialist, ...]
    dependencies: tuple[DependencyPoint, ...]


def entries(clone: Path) -> list[IndexEntry]:
    """The tasks of the clone's newest release, or all its Commit0 tasks if it has no release.

    Raises:
        TaskError: The folder is not such a clone.
    """
    if index := _newest(clone, _INDEXES):
        return list(read_document(index, _Index).tasks)
    found = {path.stem: _loose_entry(clone, path) for path in _by_version(clone, _LOOSE_TASKS)}
    if not found:
        raise TaskError(f"{clone} is not a clone of AsynCodeBench: it has no {_INDEXES}.")
    return list(found.values())


def read(clone: Path, entry: IndexEntry) -> OriginalTask:
    """Read one task's files.

    Raises:
        TaskError: The task needs a C++ build, or a file is missing, changed or malformed.
    """
    source, artifacts = entry.source, entry.artifacts
    if source.repository == "apache/tvm":
        raise TaskError("it needs a C++ build of Apache TVM.")
    if not entry.source_task_id.startswith("commit0:"):
        raise TaskError(f"only Commit0's tasks can be imported, and it is {entry.source_task_id}.")
    task_file = artifacts.task.locate(clone)
    problem = read_document(task_file, _Problem)
    overlays = source.overlays
    if overlays is None:  # With no index, take those that are there, and require those it names.
        present = clone.glob(f"data/overlays/commit0/{source.repository}/*.patch")
        paths = {path.relative_to(clone).as_posix() for path in present}
        paths.update(_OVERLAY_PATH.findall(read_text(task_file)))
        overlays = tuple(FileReference(path=path) for path in sorted(paths))
    return OriginalTask(
        repository=source.repository,
        commit=source.base_sha or problem.upstream_version,
        overlays=tuple(overlay.locate(clone) for overlay in overlays),
        requirements=_requirements(clone, source.repository),
        problem=problem.problem_statement,
        evaluator=problem.evaluator_command,
        specialists=_specialists(read_document(artifacts.scenarios.locate(clone), _Scenarios)),
        dependencies=read_document(artifacts.metrics.locate(clone), _Metrics).dependency_points,
    )


def _specialists(document: _Scenarios) -> tuple[Specialist, ...]:
    """A task here has one division of files, so the scenarios must agree on theirs."""
    teams = {each.execution_mode: each.assignments for each in document.scenarios}
    if "serial_specialists" not in teams:
        raise TaskError("it has no serial_specialists scenario.")
    owners = {each.agent_id: set(each.writable_paths) for each in teams["serial_specialists"]}
    for mode, team in teams.items():
        if len(team) > 1 and owners != {each.agent_id: set(each.writable_paths) for each in team}:
            raise TaskError(f"its files have other owners under {mode} than in serial work.")
    return teams["serial_specialists"]


def _requirements(clone: Path, repository: str) -> tuple[str, ...]:
    path = _newest(clone, _CURATED)
    listed = read_document(path, _Curated).tasks if path else ()
    return next((each.python_dependencies for each in listed if each.repository == repository), ())


def _loose_entry(clone: Path, task: Path) -> IndexEntry:
    name, folder = task.stem.removeprefix("commit0_"), task.parents[1].relative_to(clone)
    artifacts = _Artifacts(
        task=FileReference(path=f"{folder}/tasks/{task.name}"),
        scenarios=FileReference(path=f"{folder}/scenarios/{task.name}"),
        metrics=FileReference(path=f"{folder}/metrics/{task.stem}_async_metrics.json"),
    )
    source = _Source(repository=name)
    return IndexEntry(
        task_id=name, source_task_id=f"commit0:{name}", source=source, artifacts=artifacts
    )


def _by_version(clone: Path, pattern: str) -> list[Path]:
    def numbers(path: Path) -> tuple[list[int], Path]:
        return list(map(int, re.findall(r"\d+", str(path.relative_to(clone))))), path

    return sorted(clone.glob(pattern), key=numbers)


def _newest(clone: Path, pattern: str) -> Path | None:
    found = _by_version(clone, pattern)
    return found[-1] if found else None
