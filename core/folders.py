"""Writing and removing folders that sandboxed code may have changed."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

REGULAR, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000


class File(NamedTuple):
    """A file as git sees it. A symlink's data is its target."""

    data: bytes
    mode: int = REGULAR


Files = Mapping[str, File]
"""A tree of files by relative path."""


def write_files(folder: Path, files: Files) -> None:
    """Write a tree into an empty folder. Links come last, so that no write passes through one."""
    for parent in sorted({path.rpartition("/")[0] for path in files}):
        os.makedirs(f"{folder}/{parent}", exist_ok=True)
    for path, file in sorted(files.items(), key=lambda item: item[1].mode == SYMLINK):
        create(f"{folder}/{path}", file)


def create(path: str, file: File) -> None:
    """Create one file or link where nothing is."""
    if file.mode == SYMLINK:
        os.symlink(file.data, os.fsencode(path))
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, file.mode & 0o777)
    with open(descriptor, "wb") as stream:
        stream.write(file.data)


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
        if os.path.isdir(path) and not os.path.islink(path):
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


def empty(folder: Path) -> None:
    """Make a folder as new, in place, since it may be mounted in a running sandbox."""
    os.chmod(folder, 0o755)
    for name in os.listdir(folder):
        remove(f"{folder}/{name}")
    with contextlib.suppress(OSError, AttributeError):  # Not every system has extended attributes.
        for attribute in os.listxattr(folder):
            if attribute.startswith(("user.", "system.posix_acl")):
                os.removexattr(folder, attribute)
    os.utime(folder)
