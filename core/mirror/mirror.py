"""Writing a sandbox's folder, in time that follows what has changed."""

import contextlib
import itertools
import os
import stat
from collections.abc import Callable
from pathlib import Path

from teamgym import disk
from teamgym.errors import InfrastructureError
from teamgym.folders import EPOCH, File, Files, create, remove
from teamgym.mirror.paths import parents
from teamgym.mirror.reader import FolderReader


class Mirror(FolderReader):
    """A folder, and a record of what the host wrote there.

    A file that nothing has touched since is never read or written again.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._deferred: list[Callable[[], None]] = []

    def defer(self, writing: Callable[[], None]) -> None:
        """Put off a write inside a `.git` folder until something could look at it."""
        self._deferred.append(writing)

    def settle(self) -> None:
        """Make the deferred writes."""
        while self._deferred:
            writing = self._deferred.pop(0)
            writing()

    def expose(self) -> None:
        """Get the folder ready for a command. Call this before anything but the mirror uses it."""
        self.settle()
        self._lock_again()
        self._loaded = None

    def host_path(self, path: str) -> str | None:
        """Where the host can open a file and find just what a sandbox would, or else None.

        The file must be missing or regular, outside `.git`, and reached through folders alone, and
        its owner must have full access. The caller may write to it.
        """
        self._lock_again()
        if len(path) > 255 or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
            return None
        for folder in parents(path):
            if self._mode(folder) & ~0o077 != stat.S_IFDIR | 0o700:
                return None
        self._note_change(path)
        accessible = self._mode(path) & ~0o177 in (0, stat.S_IFREG | 0o600)
        return self._root + path if accessible else None

    def capture(self, most_bytes: int) -> dict[str, File]:
        """Every entry, for `load` to make a copy from. Sockets are left out, as nothing listens.

        Raises:
            InfrastructureError: The entries hold more than `most_bytes`.
        """
        self.settle()
        found = [entry for entry in self.walk() if not stat.S_ISSOCK(entry[1].st_mode)]
        if (size := sum(status.st_size for _, status in found)) > most_bytes:
            raise InfrastructureError(
                f"Cannot copy a workspace of {size >> 20} MB: the limit is {most_bytes >> 20} MB."
            )
        return {path: self.read(path, status) for path, status in found}

    def load(self, entries: Files) -> None:
        """Make the folder hold exactly `entries`.

        Args:
            entries: The files, and the folders that hold them. The mirror keeps this mapping, so
                it must never change.

        Raises:
            InfrastructureError: The disk is full.
        """
        with disk.writing(self._root):
            self._load(entries)

    def _load(self, entries: Files) -> None:
        self._deferred.clear()
        self._unlocked.clear()
        # If only the host has written since these entries were loaded, it knows what is unchanged.
        kept = entries.keys() - self._changed_since_load if entries is self._loaded else set()
        self._loaded, self._changed_since_load = None, set()
        self._remove_differing("", entries, kept)
        missing = sorted(entries.keys() - kept)
        for path in missing:
            if stat.S_ISDIR(entries[path].mode):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(self._root + path)
            else:
                create(self._root + path, entries[path])
        changed = {*missing, *(path.rpartition("/")[0] for path in missing)} - {""}
        self._written = {path: self._written[path] for path in kept}
        for path in sorted(changed, reverse=True):  # Deepest first: a folder's mode may lock it.
            if stat.S_ISDIR(entries[path].mode):
                os.chmod(self._root + path, entries[path].mode & 0o777)
                os.utime(self._root + path, (EPOCH, EPOCH))
            self._written[path] = (entries[path], os.lstat(self._root + path))
        self._loaded = entries

    def put(self, path: str, file: File | None) -> list[str]:
        """Write one file, or delete it if `file` is None.

        Returns:
            The new paths of whatever was in the way, and has been moved aside.

        Raises:
            InfrastructureError: The disk is full.
        """
        with disk.writing(self._root):
            return self._put(path, file)

    def _put(self, path: str, file: File | None) -> list[str]:
        self._make_parents_writable(path)
        self._note_change(path)
        moved: list[str] = []
        for parent in parents(path):
            mode = self._mode(parent)
            if stat.S_ISDIR(mode):
                continue
            if file is None:
                return moved
            if mode:
                moved.append(self.move_aside(parent))
            os.mkdir(self._root + parent)
        mode = self._mode(path)
        if stat.S_ISDIR(mode):
            try:
                os.rmdir(self._root + path)
            except OSError:  # The folder isn't empty.
                if file:
                    moved.append(self.move_aside(path))
        elif mode:
            os.unlink(self._root + path)
        if file:
            create(self._root + path, file)
            self._written[path] = (file, os.lstat(self._root + path))
        return moved

    def move_aside(self, path: str) -> str:
        """Rename an entry to a free name that ends in `~yours`, and return its new path."""
        self._make_parents_writable(path)
        self._loaded = None
        folder, slash, name = path.rpartition("/")
        target = first_choice = f"{folder}{slash}{name[:60]}~yours"
        numbers = itertools.count(2)
        while self._mode(target):
            target = f"{first_choice}{next(numbers)}"
        os.rename(self._root + path, self._root + target)
        return target

    def _remove_differing(self, folder: str, wanted: Files, kept: set[str]) -> bool:
        """Remove what differs from `wanted` under `folder`, and add what doesn't to `kept`.

        A wanted folder is reset in place and never removed, since a sandbox may have it mounted.

        Returns:
            Whether nothing was removed directly from `folder`, which would change its time.
        """
        nothing_removed = True
        for name in os.listdir(self._root + folder):
            if (path := folder + name) in kept:
                continue
            status, file = os.lstat(self._root + path), wanted.get(path)
            same = file is not None and self.untouched(path, status) == file
            if file and stat.S_ISDIR(status.st_mode) and stat.S_ISDIR(file.mode):
                same = same and file.mode & 0o700 == 0o700
                if not same:
                    _reset_permissions(self._root + path)
                same &= self._remove_differing(path + "/", wanted, kept)
            elif not same:
                remove(self._root + path)
                nothing_removed = False
            if same:
                kept.add(path)
        return nothing_removed

    def _make_parents_writable(self, path: str) -> None:
        """Let the host write in the folders that lead to `path`, as far as they are folders."""
        self._lock_again()
        for folder in parents(path):
            if not stat.S_ISDIR(mode := self._mode(folder)):
                return
            if mode & 0o700 != 0o700:
                os.chmod(self._root + folder, mode & 0o777 | 0o700)


def _reset_permissions(folder: str) -> None:
    """Give the owner full access, and drop any access lists and extended attributes."""
    os.chmod(folder, 0o700)
    with contextlib.suppress(OSError, AttributeError):  # Not every system has extended attributes.
        for attribute in os.listxattr(folder):
            if attribute.startswith(("user.", "system.posix_acl")):
                os.removexattr(folder, attribute)
