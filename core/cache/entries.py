"""Cache entries: folders that are built once, and then shared by every process."""

import contextlib
import hashlib
import json
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from teamgym.cache.location import locked, root
from teamgym.cache.scratch import Scratch, owner_folder

_log = logging.getLogger(__name__)
_pinned: set[tuple[int, Path]] = set()
"""The entries that a process has marked as in use, with its id."""


def digest(*parts: object) -> str:
    """A hash of JSON-like values, which is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def entry(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """A cached folder, which is built only once however many processes ask for it.

    The folder appears whole or not at all, and `prune` spares it while this process lives.

    Args:
        kind: The sort of thing that it holds, such as `download`.
        key: A hash of everything that decides its contents.
        build: Fills the empty folder that it is given, which is then moved into place.

    Returns:
        The folder. Nothing may write to it.
    """
    folder = root() / "entries" / kind / key
    if (os.getpid(), folder) in _pinned and folder.exists():
        return folder
    owner = owner_folder()
    with locked(f"{kind}-{key}"):
        if not folder.exists():
            _log.info("Building the cache entry %s/%s", kind, key)
            with Scratch() as scratch:
                draft = scratch.path / key
                draft.mkdir()
                build(draft)
                folder.parent.mkdir(parents=True, exist_ok=True)
                draft.rename(folder)
        os.utime(folder)
        with open(owner / "pins", "a", encoding="utf-8") as pins:
            pins.write(f"{kind}/{key}\n")
    _pinned.add((os.getpid(), folder))
    return folder


def prune(days: float) -> int:
    """Remove the entries and verdicts unused for `days`, except those that a live process uses.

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
