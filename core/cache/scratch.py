"""The scratch folders of running processes.

Each process owns one folder under `run/` and holds a lock on it. The kernel drops the lock when
the process dies, so an unlocked folder is a leftover that anyone may remove.
"""

import atexit
import fcntl
import logging
import os
import tempfile
import threading
import weakref
from pathlib import Path

from teamgym.cache.location import locked, root
from teamgym.errors import InfrastructureError
from teamgym.folders import remove

_log = logging.getLogger(__name__)
_owner_folders: dict[tuple[int, Path], Path] = {}
"""By process id and cache folder."""
_guard = threading.Lock()


class Scratch:
    """A private folder at `path`, removed when it is closed or collected, or its process dies."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="", dir=owner_folder()))
        self._finalizer = weakref.finalize(self, _remove_if_owner, self.path, os.getpid())

    def close(self) -> None:
        """Remove the folder and all that it holds."""
        self._finalizer()

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def owner_folder() -> Path:
    """This process's folder under `run/`. The first call also removes dead processes' folders.

    Raises:
        InfrastructureError: The cache can't be written.
    """
    key = (os.getpid(), root())
    with _guard:
        if key not in _owner_folders or not _owner_folders[key].exists():
            try:
                reclaim()
                _owner_folders[key] = _claim_folder()
            except OSError as error:
                raise InfrastructureError(
                    f"Cannot write the cache in {root()}: {error.strerror}. "
                    "Set TEAMGYM_CACHE to a writable folder."
                ) from error
        return _owner_folders[key]


def is_held(folder: Path) -> bool:
    """Whether a live process owns this folder under `run/`."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def reclaim() -> int:
    """Remove the folders of dead processes, and return how many there were."""
    with locked("run"):
        dead = [folder for folder in root().glob("run/*") if not is_held(folder)]
    for folder in dead:
        _log.debug("Removing %s, which a dead process left", folder)
        remove(folder)
    return len(dead)


def _claim_folder() -> Path:
    with locked("run"):  # Keeps `reclaim` from seeing the folder before it is locked.
        (root() / "run").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=root() / "run"))
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # Open until the process ends.
    atexit.register(_remove_if_owner, folder, os.getpid())
    return folder


def _remove_if_owner(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's folders.
        remove(path)
