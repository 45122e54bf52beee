"""The host's view of a folder that sandboxed code writes.

The host looks only between commands, when no sandboxed process is alive, and follows no link.
"""

import contextlib
import itertools
import operator
import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from teamgym.errors import InfrastructureError
from teamgym.folders import EPOCH, FOLDER, SYMLINK, File, Files, create, remove

MAX_PATH = 700
"""Bytes. Longer paths are not looked at, since the host's own prefix must fit too."""

_stamp = operator.attrgetter("st_ino", "st_mode", "st_size", "st_mtime_ns", "st_ctime_ns")


class Mirror:
    """Remembers what it wrote, so that untouched files are never read or written again."""

    def __init__(self, folder: Path) -> None:
        self._root = f"{folder}/"
        self._written: dict[str, tuple[File, os.stat_result]] = {}
        self._owed: list[Callable[[], None]] = []
        self._unlocked: dict[str, os.stat_result] = {}
        """What the host has made readable in order to look, and how each was before."""
        self._loaded: Files | None = None
        """What `load` last took, for as long as only the host has written here."""
        self._touched: set[str] = set()
        """What the host has written since, and the folders that lead there."""

    def defer(self, writing: Callable[[], None]) -> None:
        """Put off writes inside a `.git` folder, since no command may ever come to look."""
        self._owed.append(writing)

    def expose(self) -> None:
        """Call this before anything but the mirror uses the folder."""
        self.settle()
        self._lock_again()
        self._loaded = None

    def settle(self) -> None:
        """Make the deferred writes."""
        while self._owed:
            self._owed.pop(0)()

    def walk(
        self, top: str = "", enter: Callable[[str], bool] = lambda _: True
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Every entry under `top` (empty, or ending in a slash), in the folders that pass `enter`.

        An entry that its owner can't read is readable until the folder is next changed or exposed.
        """
        pending = [top]
        while pending:
            folder = pending.pop()
            for name in sorted(os.listdir(self._root + folder)):
                path = folder + name
                if len(path if path.isascii() else os.fsencode(path)) <= MAX_PATH:
                    status = self._readable(path)
                    yield path, status
                    if stat.S_ISDIR(status.st_mode) and enter(path):
                        pending.append(path + "/")

    def find(self, path: str) -> os.stat_result | None:
        """An entry as `walk` would find it: readable, and reached through folders alone."""
        folder = path.rpartition("/")[0]
        if folder and not ((above := self.find(folder)) and stat.S_ISDIR(above.st_mode)):
            return None
        try:
            return self._readable(path)
        except FileNotFoundError:
            return None

    def ordinary(self, path: str) -> str | None:
        """Where the host can open `path`, if it would find there just what a sandbox does.

        That takes open folders, which lead to an open file or to nothing, and no deferred write.
        """
        self._lock_again()
        *folders, name = path.split("/")
        if len(path) > 255 or not {"", ".", "..", ".git"}.isdisjoint((*folders, name)):
            return None
        for folder in itertools.accumulate(folders, "{}/{}".format):
            if self._mode(folder) & ~0o077 != stat.S_IFDIR | 0o700:
                return None
        self._touch(path)
        is_open = self._mode(path) & ~0o177 in (0, stat.S_IFREG | 0o600)
        return self._root + path if is_open else None

    def untouched(self, path: str, status: os.stat_result) -> File | None:
        """What was written at `path`, if nothing has changed it since."""
        written = self._written.get(path)
        same = written and (written[1] is status or _stamp(written[1]) == _stamp(status))
        return written[0] if written and same else None

    def intact(self, path: str) -> bool:
        """Whether a file is as it was written. Changing it and changing it back shows too."""
        try:
            return self.untouched(path, os.lstat(self._root + path)) is not None
        except OSError:
            return False

    def read(self, path: str, status: os.stat_result) -> File:
        """An entry that `walk` or `find` found."""
        if known := self.untouched(path, status):
            return known
        if stat.S_ISLNK(status.st_mode):
            return File(os.readlink(os.fsencode(self._root + path)), SYMLINK)
        if not stat.S_ISREG(status.st_mode):
            return File(b"", status.st_mode)
        with open(os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as stream:
            return File(stream.read(), status.st_mode, status.st_mtime_ns)

    def capture(self, most_bytes: int) -> dict[str, File]:
        """Everything that `load` needs to make a copy. Sockets are dead by now, and left out."""
        self.settle()
        found = [entry for entry in self.walk() if not stat.S_ISSOCK(entry[1].st_mode)]
        if (size := sum(status.st_size for _, status in found)) > most_bytes:
            raise InfrastructureError(
                f"Cannot copy a workspace of {size >> 20} MB: the limit is {most_bytes >> 20} MB."
            )
        return {path: self.read(path, status) for path, status in found}

    def load(self, entries: Files) -> None:
        """Make the folder hold exactly `entries`, which list its folders too and never change."""
        self._owed.clear()
        self._unlocked.clear()
        # If the host alone has written since the same entries were loaded, it knows where to look.
        kept = entries.keys() - self._touched if entries is self._loaded else set()
        self._loaded, self._touched = None, set()
        self._sweep("", entries, kept)
        missing = sorted(entries.keys() - kept)
        for path in missing:
            if stat.S_ISDIR(entries[path].mode):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(self._root + path)
            else:
                create(self._root + path, entries[path])
        changed = {*missing, *(path.rpartition("/")[0] for path in missing)} - {""}
        self._written = {path: self._written[path] for path in kept}
        for path in sorted(changed, reverse=True):  # A folder is locked after all that it holds.
            if stat.S_ISDIR(entries[path].mode):
                os.chmod(self._root + path, entries[path].mode & 0o777)
                os.utime(self._root + path, (EPOCH, EPOCH))
            self._written[path] = (entries[path], os.lstat(self._root + path))
        self._loaded = entries

    def put(self, path: str, file: File | None) -> list[str]:
        """Write or delete one file. Returns the new names of things that had to be moved aside."""
        self._open_folders(path)
        self._touch(path)
        moved: list[str] = []
        *parents, _ = path.split("/")
        for depth in range(1, len(parents) + 1):
            parent = "/".join(parents[:depth])
            mode = self._mode(parent)
            if stat.S_ISDIR(mode):
                continue
            if file is None:
                return moved
            if mode:
                moved.append(self.move_aside(parent))
            os.mkdir(self._root + parent)
        if stat.S_ISDIR(mode := self._mode(path)):
            try:
                os.rmdir(self._root + path)
            except OSError:
                moved += [self.move_aside(path)] if file else []
        elif mode:
            os.unlink(self._root + path)
        if file:
            create(self._root + path, file)
            self._written[path] = (file, os.lstat(self._root + path))
        return moved

    def _touch(self, path: str) -> None:
        if self._loaded is not None:
            self._touched.update(itertools.accumulate(path.split("/"), "{}/{}".format))

    def _mode(self, path: str) -> int:
        """An entry's `st_mode`, or 0 if there is none."""
        try:
            return os.lstat(self._root + path).st_mode
        except OSError:
            return 0

    def move_aside(self, path: str) -> str:
        self._open_folders(path)
        self._loaded = None
        folder, slash, name = path.rpartition("/")
        target, number = f"{folder}{slash}{name[:60]}~yours", 1
        while self._mode(target):
            target, number = f"{folder}{slash}{name[:60]}~yours{number + 1}", number + 1
        os.rename(self._root + path, self._root + target)
        return target

    def _sweep(self, folder: str, wanted: Files, kept: set[str]) -> bool:
        """Remove what differs from `wanted`, and say whether this folder lost nothing.

        Wanted folders stay in place, since some are mounted.
        """
        whole = True
        for name in os.listdir(self._root + folder):
            if (path := folder + name) in kept:
                continue
            status, file = os.lstat(self._root + path), wanted.get(path)
            same = file is not None and self.untouched(path, status) == file
            if file and stat.S_ISDIR(status.st_mode) and stat.S_ISDIR(file.mode):
                if not (same := same and file.mode & 0o700 == 0o700):
                    _scrub(self._root + path)
                same &= self._sweep(path + "/", wanted, kept)
            elif not same:
                remove(self._root + path)
                whole = False
            if same:
                kept.add(path)
        return whole

    def _readable(self, path: str) -> os.stat_result:
        if path in self._unlocked:
            return self._unlocked[path]
        as_loaded = self._loaded is not None and path in self._loaded and path not in self._touched
        status = self._written[path][1] if as_loaded else os.lstat(self._root + path)
        needed = 0o500 if stat.S_ISDIR(status.st_mode) else 0o400
        if status.st_mode & needed != needed:
            self._touch(path)
            os.chmod(self._root + path, stat.S_IMODE(status.st_mode) | needed)
            self._unlocked[path] = status
        return status

    def _lock_again(self) -> None:
        while self._unlocked:
            path, status = self._unlocked.popitem()
            os.chmod(self._root + path, stat.S_IMODE(status.st_mode))

    def _open_folders(self, path: str) -> None:
        """Let the host write in the folders that lead to `path`, as far as they are folders."""
        self._lock_again()
        for folder in itertools.accumulate(path.split("/")[:-1], "{}/{}".format):
            if not stat.S_ISDIR(mode := self._mode(folder)):
                return
            if mode & 0o700 != 0o700:
                os.chmod(self._root + folder, mode & 0o777 | 0o700)


def with_folders(files: Files) -> dict[str, File]:
    """`files`, and an entry for each folder that holds them."""
    entries = dict(files)
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in entries:
            entries[path] = File(b"", FOLDER)
    return entries


def _scrub(folder: str) -> None:
    os.chmod(folder, 0o700)
    with contextlib.suppress(OSError, AttributeError):  # Not every system has extended attributes.
        for attribute in os.listxattr(folder):
            if attribute.startswith(("user.", "system.posix_acl")):
                os.removexattr(folder, attribute)
