"""What all benchmarks' tasks share: finding, reading, showing and checking them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, fingerprint, write_files
from teamgym.schema import Model, check_format, read_data

_MOST_NAMED = 5


class Task(Protocol):
    """What shared code needs of a task. Loading one reads its manifest and fetches nothing."""

    @property
    def name(self) -> str: ...

    @property
    def split(self) -> str: ...

    @property
    def folder(self) -> Path: ...

    @property
    def hash(self) -> str:
        """Changes whenever anything that could move a score does."""

    def summary(self) -> dict[str, Any]:
        """A row of `teamgym tasks list`, with at least `name` and `split`."""

    def describe(self) -> dict[str, Any]:
        """What `teamgym tasks show` prints: the manifest, and `reference_dir`."""


@dataclass(frozen=True)
class Check:
    """One thing that validation tried to prove of a task."""

    name: str
    ok: bool
    detail: str = ""

    @classmethod
    def unless(cls, name: str, exceptions: Sequence[str]) -> Self:
        """A claim that holds if it has no `exceptions`. The first few are its detail."""
        left = len(exceptions) - _MOST_NAMED
        more = f" and {left} more" if left > 0 else ""
        return cls(name, not exceptions, ", ".join(exceptions[:_MOST_NAMED]) + more)


T = TypeVar("T", bound=Task)
M = TypeVar("M", bound=Model)


class Catalogue(Generic[T]):
    """The task folders under `root`, at any depth. A task folder is one that holds `manifest`."""

    def __init__(self, root: Path, manifest: str, read: Callable[[Path], T]) -> None:
        self.root, self.manifest, self._read = root.resolve(), manifest, read
        self._folders: dict[str, Path] = {}
        self._loaded: dict[Path, tuple[object, T]] = {}

    def names(self, split: str | None = None) -> list[str]:
        if not self._folders:
            found = self.root.glob(f"**/{self.manifest}")
            self._folders = dict(sorted((path.parent.name, path.parent) for path in found))
        if split is None:
            return list(self._folders)
        splits = {name: self.load(name).split for name in self._folders}
        if split not in splits.values():
            raise TaskError(unknown("split", split, set(splits.values())))
        return [name for name in splits if splits[name] == split]

    def load(self, task: str | os.PathLike[str]) -> T:
        """A task by its name in the catalogue, or else by its folder."""
        folder = self._locate(task)
        # Users edit their own tasks while a process lives. The catalogue's don't change.
        stamp = folder.is_relative_to(self.root) or [
            (path, path.lstat().st_mtime_ns) for path in sorted(folder.rglob("*"))
        ]
        known = self._loaded.pop(folder, None)
        self._loaded[folder] = known if known and known[0] == stamp else (stamp, self._read(folder))
        loaded = self._loaded[folder][1]
        for stale in list(self._loaded)[:-32]:  # A used task holds its repository in memory.
            self._loaded.pop(stale, None)
        return loaded

    def address(self, task: T) -> str:
        """What `load` takes to find this task again, in any process."""
        inside = task.folder.resolve().is_relative_to(self.root)
        return task.folder.name if inside else str(task.folder.resolve())

    def _locate(self, task: object) -> Path:
        if not isinstance(task, str | os.PathLike):
            raise TaskError(f"A task is a name or a folder, not {task!r:.80}.")
        if isinstance(task, str) and task in self.names():
            return self._folders[task]
        folder = Path(task).expanduser()
        folder = folder.parent if folder.name == self.manifest else folder
        if os.path.isfile(folder / self.manifest):
            return folder.resolve()
        if os.sep in str(task) or (task and os.path.isdir(folder)):
            raise TaskError(f"{task} is not a task folder: it has no {self.manifest}.")
        if not self.names():
            raise TaskError(f"There is no task {task}: {self.root} holds no {self.manifest}.")
        raise TaskError(unknown("task", task, self.names()))


def read_manifest(path: Path, model: type[M], newest: int = 1) -> M:
    """A file from a newer release is refused as that, before its keys are looked at."""
    data = read_data(path)
    if isinstance(data, dict):
        check_format(data.get("format", newest), newest, path)
    return model.parse(data, path)


def reference_dir(files: Files) -> str:
    """A folder in the cache that holds a reference solution."""
    return str(cache.entry("reference", fingerprint(files), lambda to: write_files(to, files)))


def check_vacant(folder: Path, advice: str = "Give --out a new one.") -> None:
    """Refuse to make a task where it would overwrite something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TaskError(f"{folder} exists and is not an empty folder. {advice}")
