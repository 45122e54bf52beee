"""The tasks that one environment draws from."""

import functools
import os
from collections.abc import Sequence
from typing import overload

from teamgym.errors import TaskError
from teamgym.tasks.catalogue import MOST_LOADED, Catalogue, T, TaskName


class Selection(Sequence[T]):
    """Some of a catalogue's tasks, in order. Each is read when it is first needed.

    Args:
        catalogue: Where names are looked up.
        tasks: Names and folders.

    Raises:
        TaskError: The list is empty, or names something that is no task.
    """

    def __init__(self, catalogue: Catalogue[T], tasks: Sequence[TaskName]) -> None:
        if not tasks:
            raise TaskError("The list of tasks is empty.")
        self.catalogue = catalogue
        self.folders = [catalogue.locate(task) for task in tasks]
        self._load = functools.lru_cache(MOST_LOADED)(catalogue.load)

    def __len__(self) -> int:
        return len(self.folders)

    @overload
    def __getitem__(self, place: int) -> T: ...
    @overload
    def __getitem__(self, place: slice) -> list[T]: ...
    def __getitem__(self, place: int | slice) -> T | list[T]:
        if isinstance(place, slice):
            return [self._load(folder) for folder in self.folders[place]]
        return self._load(self.folders[place])

    def names(self) -> list[str]:
        """The tasks' names, in order."""
        indexed = self._indexed
        return [indexed.get(folder) or self._load(folder).name for folder in self.folders]

    def addresses(self) -> list[str]:
        """What finds these tasks again in any process, given the same catalogue."""
        indexed = self._indexed
        return [indexed.get(folder) or folder for folder in self.folders]

    def find(self, task: TaskName) -> T:
        """The task of that name here, or else whatever the catalogue finds for it."""
        names = self.names()
        return self[names.index(task)] if task in names else self.catalogue.load(task)

    def find_version(self, address: str, task_hash: str) -> T:
        """The task that has `task_hash`, and that was at `address` when something was stored.

        Raises:
            TaskError: The task is missing, or has changed.
        """
        wanted = os.path.basename(address)
        for folder in self.folders:
            worth_reading = len(self) <= MOST_LOADED or os.path.basename(folder) == wanted
            if worth_reading and self._load(folder).hash == task_hash:
                return self._load(folder)
        task = self.catalogue.load(address)
        if task.hash != task_hash:
            raise TaskError(f"The task {address} has changed since the snapshot was taken.")
        return task

    def examples(self, columns: Sequence[str] | None) -> list[str]:
        """The folders of tasks that stand for all: one for each value of these summary `columns`.

        That is every task if `columns` is None, or if there are few.
        """
        if columns is None or len(self) <= MOST_LOADED:
            return self.folders
        summaries = self.catalogue.summaries()
        found: dict[str, str] = {}
        for folder in self.folders:
            name = self._indexed.get(folder)
            kind = repr([summaries[name][column] for column in columns]) if name else folder
            found.setdefault(kind, folder)
        return list(found.values())

    def load(self, folder: str) -> T:
        """The task in one of `folders`."""
        return self._load(folder)

    @functools.cached_property
    def _indexed(self) -> dict[str, str]:
        """The names of the catalogue's tasks, by folder."""
        return {self.catalogue.locate(name): name for name in self.catalogue.names()}
