"""Calls into Linux that Python has no functions for."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long
_PRCTL, _CAPSET, _CAPABILITIES_VERSION = 157, 126, 0x20080522
_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38


def syscall(number: int, *arguments: int | bytes) -> int:
    """Make a system call, where bytes stand for a pointer to them. Raises `OSError`."""
    values = [each if isinstance(each, bytes) else ctypes.c_long(each) for each in arguments]
    result: int = _libc.syscall(ctypes.c_long(number), *values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def adopt_orphans() -> None:
    """Have descendants whose parent dies become this process's children, so none is lost."""
    syscall(_PRCTL, _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def drop_privileges() -> None:
    """Give up every capability, for good: no program that is run later gains one."""
    syscall(_PRCTL, _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    syscall(_CAPSET, _CAPABILITIES_VERSION.to_bytes(8, "little"), bytes(24))
