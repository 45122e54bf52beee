"""The cache of built things, and the scratch folders of running processes.

Each process owns one folder under `run/` and holds a lock on it. The kernel drops the lock when
the process dies, which is how leftovers are told from live runs.
"""

import atexit
import contextlib
import fcntl
import hashlib
import json
import os
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

from teamgym.errors import InfrastructureError
from teamgym.folders import remove

_owned: dict[tuple[int, Path], Path] = {}
_pinned: set[tuple[int, Path]] = set()
_guard = threading.Lock()


def root() -> Path:
    """The cache folder: `TEAMGYM_CACHE`, or `teamgym` in the user's cache folder."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "teamgym"
    return Path(os.environ.get("TEAMGYM_CACHE") or default).expanduser().absolute()


def digest(*parts: object) -> str:
    """A stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def entry(kind: str, key: str, build: Callable[[Path], object]) -> Path:
    """The cached folder for `key`, which `build` fills once however many processes ask.

    The folder appears whole or not at all, and `prune` spares it while this process lives.
    """
    folder = root() / "entries" / kind / key
    if (os.getpid(), folder) in _pinned and folder.exists():
        return folder
    owner = owner_folder()
    with _locked(root() / "locks" / f"{kind}-{key}"):
        if not folder.exists():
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


class Scratch:
    """A private folder that goes when it is closed or collected, or after its process dies."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="", dir=owner_folder()))
        self._finalizer = weakref.finalize(self, _remove_own, self.path, os.getpid())

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def owner_folder() -> Path:
    """This process's folder. Claiming it reclaims the folders of dead processes."""
    key = (os.getpid(), root())
    with _guard:
        if key not in _owned or not _owned[key].exists():
            try:
                reclaim()
                with _locked(root() / "locks" / "run"):
                    (root() / "run").mkdir(exist_ok=True)
                    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=root() / "run"))
                    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
            except OSError as error:
                raise InfrastructureError(
                    f"Cannot write the cache in {root()}: {error.strerror}. "
                    "Set TEAMGYM_CACHE to a writable folder."
                ) from error
            atexit.register(_remove_own, folder, os.getpid())
            _owned[key] = folder
        return _owned[key]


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
    """Remove the folders of dead processes, and count them."""
    with _locked(root() / "locks" / "run"):
        dead = [folder for folder in root().glob("run/*") if not is_held(folder)]
    for folder in dead:
        remove(folder)
    return len(dead)


def prune(days: float) -> int:
    """Remove entries and verdicts unused for `days`, except those a live process uses."""
    cutoff = time.time() - days * 86400
    removed = 0
    for folder in root().glob("entries/*/*"):
        kind, key = folder.parts[-2:]
        with _locked(root() / "locks" / f"{kind}-{key}"):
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
    pins: set[str] = set()
    for path in root().glob("run/*/pins"):
        with contextlib.suppress(FileNotFoundError):
            pins.update(path.read_text(encoding="utf-8").splitlines())
    return pins


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # A child forked meanwhile would keep it otherwise.


def _remove_own(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not remove its parent's folders.
        remove(path)
