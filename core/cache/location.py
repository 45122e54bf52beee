"""Where the cache is, and the locks that processes take in it."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs


def root() -> Path:
    """The cache folder: `TEAMGYM_CACHE`, or else `teamgym` in the user's cache folder."""
    chosen = os.environ.get("TEAMGYM_CACHE") or platformdirs.user_cache_dir("teamgym")
    return Path(chosen).expanduser().absolute()


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Hold the lock `name`, against every other thread and process that uses this cache."""
    import filelock  # Slow to import, and not needed until something is played.

    folder = root() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / name).acquire(poll_interval=0.01):
        yield
