"""The scratch folders of running processes.

Each process owns one folder under `run/` and holds a lock on it. The kernel drops the lock when
the process dies, so an unlocked folder is a leftover. On a shared file system such as NFS, only
the machine that holds a folder's lock sees it. So a folder's name says which machine that is, and
no other removes it.
"""

import atexit
import fcntl
import functools
import hashlib
import logging
import os
import re
import socket
import tempfile
import threading
import weakref
from pathlib import Path

from teamgym import disk
from teamgym.cache.location import locked, root
from teamgym.errors import InfrastructureError
from teamgym.folders import remove

_log = logging.getLogger(__name__)
_owner_folders: dict[tuple[int, Path], Path] = {}
"""By process id and cache folder."""
_guard = threading.Lock()
_FOLDER_NAME = re.compile(r"\d+-(?P<kernel>[0-9a-f]{8})-(?P<host>[0-9a-f]{8})-\w+")


def _renew_guard() -> None:
    """A thread that held the lock at a fork doesn't exist in the child, and never releases it."""
    global _guard
    _guard = threading.Lock()


os.register_at_fork(after_in_child=_renew_guard)


class Scratch:
    """A private folder at `path`, removed when it is closed or collected, or its process dies."""

    def __init__(self) -> None:
        owner = owner_folder()
        with disk.writing(owner):
            self.path = Path(tempfile.mkdtemp(prefix="", dir=owner))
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
                    "Set TEAMGYM_CACHE to a writable folder with room."
                ) from error
        return _owner_folders[key]


def is_held(folder: Path) -> bool:
    """Whether a live process owns this folder under `run/`, or may do so on another machine."""
    if named := _FOLDER_NAME.fullmatch(folder.name):
        kernel, host = _machine()
        # Containers share their kernel's locks. After a restart, only the host is the same.
        if named["kernel"] != kernel and named["host"] != host:
            return True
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
    prefix = "{}-{}-{}-".format(os.getpid(), *_machine())
    with locked("run"):  # Keeps `reclaim` from seeing the folder before it is locked.
        (root() / "run").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=prefix, dir=root() / "run"))
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # Open until the process ends.
    atexit.register(_remove_if_owner, folder, os.getpid())
    return folder


@functools.cache
def _machine() -> tuple[str, str]:
    """Short hashes that stand for this run of the kernel, and for this host across restarts."""
    host = socket.gethostname() + _read_if_present("/etc/machine-id")
    kernel = _read_if_present("/proc/sys/kernel/random/boot_id") or host
    return _short_hash(kernel), _short_hash(host)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _read_if_present(path: str) -> str:
    return Path(path).read_text(encoding="utf-8") if os.access(path, os.R_OK) else ""


def _remove_if_owner(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's folders.
        remove(path)
