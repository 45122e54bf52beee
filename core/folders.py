"""Writing and removing folders that sandboxed code may have changed."""

import hashlib
import os
import shutil
import stat
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

REGULAR, EXECUTABLE, SYMLINK, FOLDER = 0o100644, 0o100755, 0o120000, 0o040755
EPOCH = 946684800
"""The time of every starting file and commit, so that neither depends on the clock."""


class File(NamedTuple):
    """A file's contents and its `st_mode`. A symlink's data is its target."""

    data: bytes
    mode: int = REGULAR
    mtime_ns: int = EPOCH * 10**9


Files = Mapping[str, File]
"""A tree of files by relative path."""


def write_files(folder: Path, files: Files) -> None:
    """Write a tree into an empty folder. Links come last, so that no write passes through one."""
    for parent in sorted({path.rpartition("/")[0] for path in files}):
        os.makedirs(f"{folder}/{parent}", exist_ok=True)
    for path, file in sorted(files.items(), key=lambda item: item[1].mode == SYMLINK):
        create(f"{folder}/{path}", file)


def create(path: str, file: File) -> None:
    """Create one file, link or FIFO where nothing is."""
    if file.mode == SYMLINK:
        os.symlink(file.data, os.fsencode(path))
    elif stat.S_ISFIFO(file.mode):
        os.mkfifo(path, file.mode & 0o777)
    else:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            view = memoryview(file.data)
            while view:
                view = view[os.write(descriptor, view) :]
            os.fchmod(descriptor, file.mode & 0o777)
        finally:
            os.close(descriptor)
    os.utime(path, ns=(file.mtime_ns, file.mtime_ns), follow_symlinks=False)


def overwrite(path: str, data: bytes) -> None:
    """Write a file in place. Emptying it first would make ext4 flush it to the disk."""
    if not os.path.lexists(path):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        os.chmod(path, REGULAR & 0o777)
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as stream:
        stream.write(data)
        stream.truncate()


def overlay(files: Files, changes: Mapping[str, File | None]) -> dict[str, File]:
    """`files` with `changes` applied, where None deletes."""
    return {path: file for path, file in {**files, **changes}.items() if file is not None}


def fingerprint(files: Mapping[str, File | None]) -> str:
    """A hash of paths, modes and contents."""
    digest = hashlib.sha256()
    for path, file in sorted(files.items()):
        digest.update(repr((path, file and (file.mode, len(file.data)))).encode())
        digest.update(file.data if file else b"")
    return digest.hexdigest()[:32]


def read_files(folder: Path) -> dict[str, File]:
    """The regular files under a trusted folder."""
    return {
        path.relative_to(folder).as_posix(): File(
            path.read_bytes(), EXECUTABLE if path.stat().st_mode & 0o100 else REGULAR
        )
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not path.is_symlink()
    }


def remove(path: Path | str) -> None:
    """Remove a file or folder, however deep or locked, following no link."""
    try:
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        # These two walk by descriptor, so they manage depths that Python's recursion can't.
        if not os.path.islink(path):
            subprocess.run(["chmod", "-R", "u+rwx", path], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", path], capture_output=True, check=False)
