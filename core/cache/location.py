"""Where the cache is, and the locks that processes take in it."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path

import platformdirs


def root() -> Path:
    """The cache folder: `TEAMGYM_CACHE`, or else `teamgym` in the user's cache folder."""
    variables = (os.environ.get(name) for name in ("TEAMGYM_CACHE", "XDG_CACHE_HOME", "HOME"))
    return _root(*variables).absolute()


@functools.lru_cache(1)
def _root(chosen: str | None, *_deciding_the_default: str | None) -> Path:
    """Remembered, since each reset asks several times and platformdirs is slow."""
    return Path(chosen or platformdirs.user_cache_dir("teamgym")).expanduser()


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Hold the lock `name`, against every other thread and process that uses this cache."""
    import filelock  # Slow to import, and not needed until something is played.

    folder = root() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / name).acquire(poll_interval=0.01):
        yield
