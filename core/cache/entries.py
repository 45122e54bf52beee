"""Cache entries: folders that are built once, checked before use, and shared by every process."""

import contextlib
import functools
import hashlib
import json
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from teamgym import disk
from teamgym.cache import seals
from teamgym.cache.location import locked, root
from teamgym.cache.scratch import Scratch, owner_folder
from teamgym.errors import InfrastructureError

Build = Callable[[Path], object]
"""Fills the empty folder that it is given."""

_log = logging.getLogger(__name__)


class Entry:
    """What this process knows of a cache entry that it has used.

    Attributes:
        folder: The entry's folder, with its files and the records of them.
        files: The folder of what was built.
        stamp: What `seals.stamp` gave when it was last found sound. A rebuilt entry has another.
        rebuild: The function that builds it, which is kept for entries that sandboxes mount.
    """

    __slots__ = ("_checked_at", "_inside", "_pinned_in", "files", "folder", "rebuild", "stamp")

    def __init__(self, folder: Path) -> None:
        self.folder, self.files = folder, folder / seals.FILES
        self._inside = os.fsencode(self.files) + b"/"
        """`files`, in the form that is quickest to test. Every command tests it."""
        self.stamp: int | None = None
        self.rebuild: Build | None = None
        self._checked_at = 0.0
        self._pinned_in = 0
        """The id of the process that has marked it as in use. A forked child must do so anew."""

    def exists(self) -> bool:
        """Whether it is there at all, and marked as in use by this process."""
        return self._pinned_in == os.getpid() and os.access(self._inside, os.F_OK)

    def seconds_unchecked(self) -> float:
        """How long ago its files were last looked at."""
        return time.monotonic() - self._checked_at

    def refresh(self, build: Build | None = None) -> None:
        """Look at every file, and build the entry if it is missing or damaged.

        Raises:
            InfrastructureError: It could not be built.
        """
        started = time.monotonic()
        if not (
            self.exists() and self.stamp is not None and seals.stamp(self.folder) == self.stamp
        ):
            owner = owner_folder()
            kind, name = self.folder.parts[-2:]
            with disk.writing(owner), locked(f"{kind}-{name}"):
                stamp = seals.verify(self.folder) if self.folder.exists() else None
                if stamp is None:
                    self.stamp = None
                    stamp = self._build(build or self.rebuild)
                self.stamp = stamp
                os.utime(self.folder)
                with open(owner / "pins", "a", encoding="utf-8") as pins:
                    pins.write(f"{kind}/{name}\n")
            self._pinned_in = os.getpid()
        self._checked_at = started

    def _build(self, build: Build | None) -> int | None:
        """Put a new entry in place of whatever is there, and return its stamp."""
        if build is None:
            raise InfrastructureError(
                f"The cache entry {self.folder} was damaged while it was in use, so the result "
                "was discarded. It is built again at its next use: play the episode anew."
            )
        _log.info("Building the cache entry %s", self.folder)
        with Scratch() as scratch:
            draft = scratch.path / "draft"
            (draft / seals.FILES).mkdir(parents=True)
            build(draft / seals.FILES)
            if disk.is_low(draft):  # An installer may have ignored a failed write.
                raise disk.full(root())
            seals.seal(draft)
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):
                self.folder.rename(scratch.path / "damaged")
            draft.rename(self.folder)
        return seals.verify(self.folder)


@functools.lru_cache(maxsize=256)
def _known(files: str) -> Entry:
    """The entry with these files. One that has been forgotten is checked anew at its next use."""
    return Entry(Path(files).parent)


def digest(*parts: object) -> str:
    """A hash of JSON-like values, which is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def entry(kind: str, key: str, build: Build, *, mounted: bool = False) -> Path:
    """A cached folder, which is built only once however many processes ask for it.

    The folder appears whole or not at all, and `prune` spares it while this process lives. Each
    call checks that it still holds what was built, and builds it again if not.

    Args:
        kind: The sort of thing that it holds, such as `download`.
        key: A hash of everything that decides its contents.
        build: Fills the empty folder that it is given, which is then moved into place.
        mounted: Whether it is only ever mounted in sandboxes. Those check their mounts themselves,
            so only the first call looks at every file, and `build` is kept for their repairs.

    Returns:
        The folder. Nothing may write to it.

    Raises:
        InfrastructureError: The cache can't be written.
    """
    # teamgym 0.1 may share this cache. Its entries have no hashes, so ours have other names.
    known = _known(f"{root()}/entries/{kind}/{key}-sealed/{seals.FILES}")
    if mounted:
        known.rebuild = build
    if not (mounted and known.stamp is not None and known.exists()):
        known.refresh(build)
    return known.files


def entry_holding(path: Path) -> Entry | None:
    """The entry that `path` is in, if it is in one."""
    above, separator, _ = f"{path}/".partition(f"-sealed/{seals.FILES}/")
    if separator and above.startswith(f"{root()}/entries/"):
        return _known(above + separator.removesuffix("/"))
    return None


def prune(days: float) -> int:
    """Remove what has been unused for `days`: entries, and the results that graders stored.

    An entry that a live process has used is spared.

    Returns:
        How many were removed.
    """
    cutoff = time.time() - days * 86400
    removed = 0
    for folder in root().glob("entries/*/*"):
        kind, key = folder.parts[-2:]
        with locked(f"{kind}-{key}"):
            if folder.stat().st_mtime <= cutoff and f"{kind}/{key}" not in _pins():
                with Scratch() as scratch:  # Moved first, so that nobody finds half an entry.
                    folder.rename(scratch.path / key)
                removed += 1
    for verdict in root().glob("verdicts/*/*"):
        if verdict.stat().st_mtime <= cutoff:
            verdict.unlink(missing_ok=True)
            removed += 1
    return removed


def _pins() -> set[str]:
    """The entries, as `kind/key`, that running processes have marked as in use."""
    pins: set[str] = set()
    for path in root().glob("run/*/pins"):
        with contextlib.suppress(FileNotFoundError):
            pins.update(path.read_text(encoding="utf-8").splitlines())
    return pins
