"""Reading a sandbox's folder, without reading again what the host itself wrote there."""

import operator
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from teamgym import disk
from teamgym.folders import SYMLINK, File, Files
from teamgym.mirror.paths import prefixes

MAX_PATH = 700
"""Bytes. Longer paths are skipped, so that they fit the system's limit under the host's prefix."""

# No program can change a file and leave all of these as they were.
_stamp = operator.attrgetter("st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


class FolderReader:
    """The reading half of `Mirror`. All paths are relative to `folder`.

    Sandboxed code can take away its owner's permission to read a file or folder. Such an entry is
    unlocked in order to be read, and locked again before the folder is next changed or exposed.
    """

    def __init__(self, folder: Path) -> None:
        self._root = f"{folder}/"
        self._written: dict[str, tuple[File, os.stat_result]] = {}
        """Each entry that the host wrote, with its status just afterwards."""
        self._unlocked: dict[str, os.stat_result] = {}
        """Each entry that the host has made readable, with its status before that."""
        self._loaded: Files | None = None
        """The tree that was last loaded, or None once a sandbox may have changed the folder."""
        self._changed_since_load: set[str] = set()
        """What the host has written since `_loaded` was loaded, and the folders that lead there."""

    def walk(
        self, top: str = "", enter: Callable[[str], bool] = lambda _: True
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the path and status of every entry under a folder.

        Args:
            top: That folder, ending in a slash. Empty means the whole mirror.
            enter: Says whether to look inside the folder at a path.
        """
        pending = [top]
        while pending:
            folder = pending.pop()
            for name in sorted(os.listdir(self._root + folder)):
                path = folder + name
                if len(path if path.isascii() else os.fsencode(path)) <= MAX_PATH:
                    status = self._unlock(path)
                    yield path, status
                    if stat.S_ISDIR(status.st_mode) and enter(path):
                        pending.append(path + "/")

    def find(self, path: str) -> os.stat_result | None:
        """The status of one entry, or None if it is missing or lies behind a link."""
        if folder := path.rpartition("/")[0]:
            above = self.find(folder)
            if above is None or not stat.S_ISDIR(above.st_mode):
                return None
        try:
            return self._unlock(path)
        except FileNotFoundError:
            disk.check_present(self._root)  # Or it would seem that an agent had deleted it.
            return None

    def read(self, path: str, status: os.stat_result) -> File:
        """The contents of an entry, given the `status` that `walk` or `find` returned for it."""
        if known := self.untouched(path, status):
            return known
        if stat.S_ISLNK(status.st_mode):
            return File(os.readlink(os.fsencode(self._root + path)), SYMLINK)
        if not stat.S_ISREG(status.st_mode):
            return File(b"", status.st_mode)
        with open(os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as stream:
            return File(stream.read(), status.st_mode, status.st_mtime_ns)

    def untouched(self, path: str, status: os.stat_result) -> File | None:
        """What the host wrote at `path`, if `status` shows that nothing has changed it since."""
        if written := self._written.get(path):
            file, then = written
            if then is status or _stamp(then) == _stamp(status):
                return file
        return None

    def intact(self, path: str) -> bool:
        """Whether a file is as the host wrote it. One that was changed and changed back is not."""
        try:
            return self.untouched(path, os.lstat(self._root + path)) is not None
        except OSError:
            return False

    def _mode(self, path: str) -> int:
        """An entry's `st_mode`, or 0 if there is none."""
        try:
            return os.lstat(self._root + path).st_mode
        except OSError:
            return 0

    def _note_change(self, path: str) -> None:
        if self._loaded is not None:
            self._changed_since_load.update(prefixes(path))

    def _unlock(self, path: str) -> os.stat_result:
        """Make an entry readable if it isn't, and return its status from before."""
        if path in self._unlocked:
            return self._unlocked[path]
        if self._loaded and path in self._loaded and path not in self._changed_since_load:
            status = self._written[path][1]
        else:
            status = os.lstat(self._root + path)
        needed = 0o500 if stat.S_ISDIR(status.st_mode) else 0o400
        if status.st_mode & needed != needed:
            self._note_change(path)
            os.chmod(self._root + path, stat.S_IMODE(status.st_mode) | needed)
            self._unlocked[path] = status
        return status

    def _lock_again(self) -> None:
        while self._unlocked:
            path, status = self._unlocked.popitem()
            os.chmod(self._root + path, stat.S_IMODE(status.st_mode))
