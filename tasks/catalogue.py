"""What all benchmarks' tasks share: finding, reading, showing and checking them."""

import importlib.util
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, Self, TypeAlias, TypeVar

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, fingerprint, write_files
from teamgym.schema import Model, check_format, read_data
from teamgym.tasks import index
from teamgym.tasks.index import Summary

TaskName: TypeAlias = str | os.PathLike[str]
"""A task's name in a catalogue, or its folder."""
CatalogueName: TypeAlias = str | os.PathLike[str]
"""A folder of tasks, or the name of an installed package that holds them."""

MOST_LOADED = 32
"""How many tasks stay in memory. One that has been played holds its whole repository."""
_MOST_NAMED = 5


class Task(Protocol):
    """What shared code needs of a task. Loading one reads its manifest and fetches nothing."""

    @property
    def name(self) -> str:
        """Its name in lists and results."""

    @property
    def split(self) -> str:
        """The part of its catalogue that it is in, such as `train` or `test`."""

    @property
    def folder(self) -> Path:
        """Where its manifest is."""

    @property
    def hash(self) -> str:
        """Changes whenever anything that could move a score does."""

    def summary(self) -> Summary:
        """A row of `teamgym tasks list`, with at least `name` and `split`."""

    def describe(self) -> Mapping[str, object]:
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
    """A set of tasks: the folders under `root`, at any depth, that hold a manifest.

    Args:
        root: The catalogue's folder.
        manifest: The file name that marks a task's folder.
        read: Reads the task in a folder.
        remedy: What to tell someone whose folder lacks the manifest.
    """

    def __init__(
        self, root: Path, manifest: str, read: Callable[[Path], T], remedy: str = ""
    ) -> None:
        self._remedy = remedy
        self.root, self.manifest, self._read = root.resolve(), manifest, read
        self._own_root = self.root
        """Where the environment's own tasks are. They never change, and a name finds them."""
        self._folders: dict[str, str] = {}
        self._summaries: dict[str, Summary] = {}
        self._loaded: dict[Path, tuple[object, T]] = {}

    def at(self, where: "CatalogueName | None") -> "Catalogue[T]":
        """Another catalogue of the same kind of task.

        Args:
            where: A folder, or the name of an installed package. None gives this catalogue.

        Raises:
            TaskError: There is no such folder or package, or it holds no task.
        """
        if where is None:
            return self
        other = Catalogue(_catalogue_folder(where), self.manifest, self._read)
        other._own_root, other._loaded = self._own_root, self._loaded
        if not other.names():
            raise TaskError(f"{other.root} is no catalogue: no folder in it has a {self.manifest}.")
        return other

    def names(self, split: str | None = None) -> list[str]:
        """The tasks' names in alphabetical order: all, or those of one `split`.

        Raises:
            TaskError: No task is in that split, or two tasks have one name.
        """
        return list(self._find() if split is None else self.summaries(split))

    def summaries(self, split: str | None = None) -> dict[str, Summary]:
        """The tasks' summaries by name: all, or those of one `split`. They come from an index.

        Raises:
            TaskError: No task is in that split, or a new or changed task can't be read.
        """
        if not self._summaries:
            code = os.stat(inspect.getfile(self._read)).st_mtime_ns
            key = cache.digest(str(self.root), self._read.__module__, self._read.__qualname__, code)
            self._summaries = index.summaries(self._find(), key, self._summarise)
        rows = {name: row for name, row in self._summaries.items() if split in (None, row["split"])}
        if split is not None and not rows:
            splits = {row["split"] for row in self._summaries.values()}
            raise TaskError(unknown("split", split, splits))
        return rows

    def load(self, task: TaskName) -> T:
        """A task by its name in the catalogue, or else by its folder.

        Raises:
            TaskError: There is no such task, or its files are wrong.
        """
        folder = Path(self.locate(task))
        stamp = None
        if not folder.is_relative_to(self._own_root):  # Users edit theirs while a process lives.
            stamp = [(path, path.lstat().st_mtime_ns) for path in sorted(folder.rglob("*"))]
        known = self._loaded.pop(folder, None)
        if known is None or known[0] != stamp:
            known = (stamp, self._read(folder))
            if self._folders.get(folder.name) == str(folder):
                self._check_name(known[1], str(folder))
        self._loaded[folder] = known
        for oldest in list(self._loaded)[:-MOST_LOADED]:
            self._loaded.pop(oldest, None)
        return known[1]

    def locate(self, task: TaskName) -> str:
        """The folder of a task that is given by name or by path. The task itself is not read.

        Raises:
            TaskError: There is no such task.
        """
        if not isinstance(task, str | os.PathLike):
            raise TaskError(f"A task is a name or a folder, not {task!r:.80}.")
        if isinstance(task, str) and task in self._find():
            return self._folders[task]
        folder = Path(task).expanduser()
        if folder.name == self.manifest:
            folder = folder.parent
        if os.path.isfile(folder / self.manifest):
            return str(folder.resolve())
        if os.sep in str(task) or (task and os.path.isdir(folder)):
            lack = f"{task} is not a task folder: it has no {self.manifest}."
            raise TaskError(f"{lack} {self._remedy}".rstrip())
        if not self.names():
            raise TaskError(f"There is no task {task}: {self.root} holds no {self.manifest}.")
        raise TaskError(unknown("task", task, self.names()))

    def address(self, task: T) -> str:
        """What finds `task` again in any process: the name of one of ours, and else its folder."""
        folder = task.folder.resolve()
        return task.folder.name if folder.is_relative_to(self._own_root) else str(folder)

    def _summarise(self, folder: str) -> Summary:
        task = self._read(Path(folder))
        self._check_name(task, folder)
        return task.summary()

    def _check_name(self, task: T, folder: str) -> None:
        if task.name != os.path.basename(folder):
            raise TaskError(
                f"The task in {folder} is named {task.name}. In a catalogue, give a task's folder "
                "the task's own name."
            )

    def _find(self) -> dict[str, str]:
        if not self._folders:
            self._folders = index.find_tasks(self.root, self.manifest)
        return self._folders


def _catalogue_folder(where: CatalogueName) -> Path:
    if not isinstance(where, str | os.PathLike):
        raise TaskError(f"A catalogue is a folder or a package's name, not {where!r:.80}.")
    folder = Path(where).expanduser()
    if where and os.path.isdir(folder):
        return folder
    try:
        package = importlib.util.find_spec(str(where))
    except (ImportError, ValueError):
        package = None
    if package is None or not package.submodule_search_locations:
        raise TaskError(
            f"The catalogue {str(where)!r} is neither a folder nor an installed package."
        )
    return Path(next(iter(package.submodule_search_locations)))


def read_manifest(path: Path, model: type[M], newest: int = 1) -> M:
    """Read the TOML or JSON file at `path` into `model`.

    Raises:
        TaskError: The file doesn't fit `model`, or its `format` is above `newest`.
    """
    data = read_data(path)
    if isinstance(data, dict):
        check_format(data.get("format", newest), newest, path)
    return model.parse(data, path)


def reference_dir(files: Files) -> str:
    """A folder in the cache that holds `files`, which are a reference solution."""
    return str(cache.entry("reference", fingerprint(files), lambda to: write_files(to, files)))


def check_vacant(folder: Path, advice: str = "Give --out a new one.") -> None:
    """Raise a `TaskError` that ends with `advice`, unless `folder` is new or empty."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TaskError(f"{folder} exists and is not an empty folder. {advice}")
