"""Changing a file's mode, owner or times on a sandbox's behalf, since Landlock doesn't cover these.

The file is opened first, and then both checked and changed through that descriptor. So the sandbox
can't swap it for another in between.
"""

import ctypes
import errno
import os
from collections.abc import Sequence

from . import calls, kernel

_CURRENT_FOLDER, _NO_FOLLOW, _EMPTY_PATH = -100, 0x100, 0x1000
_LONGEST_PATH = 4096


def change(pid: int, number: int, arguments: Sequence[int], writable: Sequence[str]) -> None:
    """Do what the process `pid` asked with this system call, if the file is under `writable`.

    Raises:
        OSError: The error that the process is to get.
    """
    first, second, third, fourth, fifth, _ = arguments
    match number:
        case calls.FCHMOD | calls.FCHOWN:
            folder, address, flags, values = first, 0, 0, (second, third)
        case calls.CHMOD | calls.CHOWN:
            folder, address, flags, values = _CURRENT_FOLDER, first, 0, (second, third)
        case calls.LCHOWN:
            folder, address, flags, values = _CURRENT_FOLDER, first, _NO_FOLLOW, (second, third)
        case calls.FCHMODAT:
            folder, address, flags, values = first, second, 0, (third, 0)
        case calls.FCHOWNAT:
            folder, address, flags, values = first, second, fifth, (third, fourth)
        case _:
            folder, address, flags, values = first, second, fourth, (third, 0)
    path = _read(pid, address, _LONGEST_PATH).partition(b"\0")[0] if address else b""
    file = _open(pid, ctypes.c_int(folder).value, path, follow=not flags & _NO_FOLLOW)
    try:
        opened = f"/proc/self/fd/{file}"
        real = f"{os.readlink(opened)}/"
        if not any(real.startswith(f"{top}/") for top in writable):
            raise OSError(errno.EROFS, "Not in a writable folder")
        if number in (calls.CHMOD, calls.FCHMOD, calls.FCHMODAT):
            os.chmod(opened, values[0] & 0o1777)  # Never set-user-id: these are the host's files.
        elif number == calls.UTIMENSAT:
            times = _read(pid, values[0], 32).ljust(32, b"\0") if values[0] else 0
            kernel.syscall(calls.UTIMENSAT, file, b"", times, _EMPTY_PATH)
        else:
            kernel.syscall(calls.FCHOWNAT, file, b"", *values, _EMPTY_PATH)
    finally:
        os.close(file)


def _open(pid: int, folder: int, path: bytes, *, follow: bool) -> int:
    """Open what the process means by `path` in `folder`. With no path, that is `folder` itself."""
    start = (
        b"/proc/%d/cwd" % pid if folder == _CURRENT_FOLDER else b"/proc/%d/fd/%d" % (pid, folder)
    )
    if not path:
        return os.open(start, os.O_PATH)
    return os.open(os.path.join(start, path), os.O_PATH if follow else os.O_PATH | os.O_NOFOLLOW)


def _read(pid: int, address: int, size: int) -> bytes:
    """Up to `size` bytes of a process's memory."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        try:
            return os.pread(memory.fileno(), size, address)
        except OverflowError:
            raise OSError(errno.EFAULT, "Bad address") from None
