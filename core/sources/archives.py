"""Reading an archive as a tree of files, without letting it touch the disk."""

import io
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from teamgym.errors import TaskError
from teamgym.folders import EXECUTABLE, REGULAR, File

MAX_BYTES = 1 << 30
MAX_FILES = 100_000


def unpack(name: str, data: bytes) -> dict[str, File]:
    """The regular files of a tar or zip archive. Links, devices and `.git` are left out.

    Args:
        name: What to call it in errors. Unless that ends in `.whl`, a single top folder is dropped.
        data: The archive.

    Raises:
        TaskError: It is unreadable, too large, or holds a path outside its own folder.
    """
    files: dict[str, File] = {}
    room = MAX_BYTES
    try:
        for member, mode, size, stream in _members(data):
            path = posixpath.normpath(member)
            if path.startswith("/") or path.split("/")[0] in (".", ".."):
                raise TaskError(f"{name} holds a path outside its own folder: {member!r}.")
            room -= size
            if room < 0 or len(files) >= MAX_FILES:
                raise TaskError(f"{name} holds more than {MAX_BYTES} bytes or {MAX_FILES} files.")
            if ".git" not in path.lower().split("/"):
                files[path] = File(stream.read(size), EXECUTABLE if mode & 0o100 else REGULAR)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise TaskError(f"{name} is not a readable archive: {error}") from error
    tops = {path.partition("/")[0] for path in files}
    if len(tops) == 1 and tops.isdisjoint(files) and not name.endswith(".whl"):
        files = {path.partition("/")[2]: file for path, file in files.items()}
    return dict(sorted(files.items()))


def _members(data: bytes) -> Iterator[tuple[str, int, int, IO[bytes]]]:
    """Each regular file's name, mode, size and contents."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            for info in zipped.infolist():
                mode = info.external_attr >> 16
                if not info.is_dir() and mode & 0o170000 in (0, 0o100000):
                    yield info.filename, mode, info.file_size, zipped.open(info)
        return
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in tar:
            if member.isreg() and (stream := tar.extractfile(member)):
                yield member.name, member.mode, member.size, stream
