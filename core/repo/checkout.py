"""A repository in an agent's workspace, as the host reads and updates it."""

import functools
import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from teamgym.errors import AgentError
from teamgym.folders import File, Files, overlay
from teamgym.mirror import Mirror, with_folders
from teamgym.repo.objects import git_mode
from teamgym.repo.origin import START_PACK, Origin
from teamgym.repo.store import Store
from teamgym.sandbox.spec import MEGABYTE, Limits


@dataclass(frozen=True)
class Changes:
    """How a checkout's files differ from a commit."""

    paths: dict[str, os.stat_result | None]
    """Changed and new files, and None for deleted ones. Ignored files are left out."""
    unfit: dict[str, str]
    """Paths that can't be committed, each with the reason."""


@dataclass(frozen=True)
class Checkout:
    """One repository's files and `.git` folder, in one agent's sandbox."""

    mirror: Mirror
    prefix: str
    """Its folder within the mirror, ending in a slash."""
    origin: Origin
    store: Store
    limits: Limits

    def changes(self, base: str) -> Changes:
        """How the files differ from the commit `base`."""
        tracked = overlay(self.origin.files, self.store.changes(self.origin.commit, base))
        tracked_with_folders = functools.cache(lambda: with_folders(tracked))
        paths: dict[str, os.stat_result | None] = dict.fromkeys(tracked)
        unfit = {}

        def is_versioned(path: str, suffix: str = "") -> bool:
            if path.rpartition("/")[2].lower() == ".git":
                return False
            ignored = path not in tracked and self.origin.ignores(path + suffix)
            return not ignored or path in tracked_with_folders()

        start = len(self.prefix)
        for full, status in self._walk(lambda folder: is_versioned(folder[start:], "/")):
            path = full[start:]
            if path in tracked and self.mirror.untouched(full, status) == tracked[path]:
                del paths[path]
            elif stat.S_ISDIR(status.st_mode) or not is_versioned(path):
                continue
            elif reason := self._why_unfit(path, status):
                unfit[path] = reason
                paths.pop(path, None)
            elif path in tracked and self._holds(full, status, tracked[path]):
                del paths[path]
            else:
                paths[path] = status
        return Changes(dict(sorted(paths.items())), unfit)

    def holds(self, path: str, file: File | None) -> bool:
        """Whether this is what the checkout has at `path`, where None stands for nothing."""
        status = self.mirror.find(self.prefix + path)
        if status is None or file is None:
            return status is None and file is None
        return self._holds(self.prefix + path, status, file)

    def tree(self, base: str, changes: Changes, paths: Iterable[str]) -> str:
        """Store some of the checkout's changes as a tree.

        Args:
            base: The commit that they are applied to.
            changes: What `changes(base)` returned.
            paths: Which of them to apply.

        Returns:
            The tree's id.

        Raises:
            AgentError: They pass the limits on files or bytes.
        """
        chosen = {path: changes.paths[path] for path in paths}
        size = sum(status.st_size for status in chosen.values() if status)
        if len(chosen) > self.limits.files or size > self.limits.workspace_mb * MEGABYTE:
            raise AgentError(
                f"Your changes come to {len(chosen)} files and {size // MEGABYTE} MB. The limits "
                f"are {self.limits.files} files and {self.limits.workspace_mb} MB."
            )
        return self.store.edit(
            base,
            (
                (path, self.mirror.read(self.prefix + path, status) if status else None)
                for path, status in sorted(chosen.items(), key=lambda item: item[1] is not None)
            ),
        )

    def merge_in(self, base: str, head: str) -> tuple[str, ...]:
        """Bring the changes from `base` to `head` into the files, keeping the agent's own edits.

        Returns:
            The paths that conflict, and the new paths of whatever had to be moved aside.
        """
        incoming = self.store.changes(base, head)
        local = self.changes(base)
        touched = with_folders(dict.fromkeys(incoming, File(b"")))
        colliding = [
            path
            for path in local.paths
            if path in touched or not incoming.keys().isdisjoint(with_folders({path: File(b"")}))
        ]
        ours = self.tree(base, local, colliding)
        merge = self.store.merge(base, ours, head)
        updates = self.store.changes(ours, merge.tree)
        moved = [
            self.mirror.move_aside(self.prefix + path) for path in local.unfit if path in updates
        ]
        for path, file in sorted(updates.items(), key=lambda item: item[1] is not None):
            moved += self.mirror.put(self.prefix + path, file)
        self.point_git_at(head, base)
        return (*merge.conflicts, *(path.removeprefix(self.prefix) for path in moved))

    def point_git_at(self, commit: str, previous: str) -> None:
        """Make `git status` and `git log` in the sandbox start from `commit`. The files stay.

        The host writes the objects itself, since running git here would run the agent's hooks.
        """
        if self._is_kind(f"{self.prefix}{START_PACK}.pack", stat.S_IFREG):
            self.mirror.defer(lambda: self._put(self.store.git_files(commit, previous)))
        else:
            self.mirror.settle()
            self._put({**self.origin.git_files, **self.store.git_files(commit, None)})

    def _put(self, files: Files) -> None:
        for path, file in files.items():
            self.mirror.put(self.prefix + path, file)

    def _is_kind(self, path: str, kind: int) -> bool:
        status = self.mirror.find(path)
        return status is not None and stat.S_IFMT(status.st_mode) == kind

    def _walk(self, enter: Callable[[str], bool]) -> Iterable[tuple[str, os.stat_result]]:
        if not self._is_kind(self.prefix[:-1], stat.S_IFDIR):
            return ()  # The agent removed the checkout, or put something else in its place.
        return self.mirror.walk(self.prefix, enter)

    def _holds(self, path: str, status: os.stat_result, file: File) -> bool:
        if status.st_size != len(file.data):
            return False
        found = self.mirror.read(path, status)
        return found.data == file.data and git_mode(found.mode) == file.mode

    def _why_unfit(self, path: str, status: os.stat_result) -> str:
        """Why this entry can't be committed, or nothing if it can."""
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return "not a regular file"
        if status.st_size >= self.limits.file_mb * MEGABYTE:
            return f"at the limit of {self.limits.file_mb} MB for a file"
        return "" if path.isprintable() else "its name is not printable UTF-8"
