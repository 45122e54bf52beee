"""Telling whether a cache entry still holds what was built.

An entry's folder holds `files/`, which is what was built, and two records of it. `hashes.json` has
each file's mode and hash. `stamp` sums up the files' inodes, sizes and change times, which is quick
to compute and which any write changes. Contents are hashed again only when the stamp differs, as
after damage or after the cache was copied.
"""

import contextlib
import hashlib
import json
import logging
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from teamgym.folders import remove

_log = logging.getLogger(__name__)
FILES = "files"


def seal(entry: Path) -> None:
    """Record what an entry holds, just after it was built."""
    (entry / "hashes.json").write_text(json.dumps(_hashes(entry / FILES)), encoding="utf-8")
    (entry / "stamp").write_text(str(stamp(entry)), encoding="utf-8")


def stamp(entry: Path) -> int | None:
    """A number that changes whenever anything in the entry does. None if it can't be read."""
    try:
        return sum(
            hash((status.st_ino, status.st_size, status.st_ctime_ns))
            for _, status in _walk(entry / FILES)
        )
    except OSError:
        return None


def verify(entry: Path) -> int | None:
    """The entry's stamp if it holds what was built, and otherwise None.

    Files that were added, as by someone who ran Python there, are removed.
    """
    current = stamp(entry)
    with contextlib.suppress(OSError):
        if (entry / "stamp").read_bytes() == str(current).encode():
            return current
    try:
        built = json.loads((entry / "hashes.json").read_bytes())
        found = _hashes(entry / FILES)
        changed = [path for path, expected in built.items() if found.get(path) != expected]
    except (OSError, ValueError, AttributeError) as error:
        _log.warning("The cache entry %s is damaged: %s", entry, error)
        return None
    if changed:
        _log.warning("The cache entry %s is damaged: %s is changed or gone", entry, changed[0])
        return None
    if added := found.keys() - built.keys():
        for path in added:
            remove(entry / FILES / path)
        current = stamp(entry)
    with contextlib.suppress(OSError):  # Without it, the next check is only slower.
        (entry / "stamp").write_text(str(current), encoding="utf-8")
    return current


def _hashes(folder: Path) -> dict[str, str]:
    """Each entry's kind, its owner's permissions and its contents, by relative path."""
    found = {}
    for path, status in _walk(folder):
        contents = ""
        if stat.S_ISLNK(status.st_mode):
            contents = os.readlink(path)
        elif stat.S_ISREG(status.st_mode):
            with open(path, "rb") as file:
                contents = hashlib.file_digest(file, "sha256").hexdigest()
        found[os.path.relpath(path, folder)] = f"{stat.filemode(status.st_mode)[:4]} {contents}"
    return found


def _walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """`folder` and all that it holds, following no link."""
    yield str(folder), os.lstat(folder)
    pending = [str(folder)]
    while pending:
        above = pending.pop()
        descriptor = os.open(above, os.O_RDONLY | os.O_DIRECTORY)  # Spares a lookup of each path.
        try:
            for name in os.listdir(descriptor):
                status = os.lstat(name, dir_fd=descriptor)
                yield f"{above}/{name}", status
                if stat.S_ISDIR(status.st_mode):
                    pending.append(f"{above}/{name}")
        finally:
            os.close(descriptor)
