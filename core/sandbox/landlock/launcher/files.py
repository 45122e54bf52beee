"""Landlock rules, which say what a sandbox may read, write and run.

Landlock also keeps a process from tracing, or reading the memory of, any that has fewer rules.
"""

import os
import struct
from collections.abc import Iterable

from . import kernel

LEAST_VERSION = 3
"""That of Linux 6.2. Earlier ones can't forbid truncating a file."""

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 1 << 1, 1 << 2, 1 << 3
_MAKE_DEVICES, _TRUNCATE = 1 << 6 | 1 << 11, 1 << 14
_ALL = (1 << 15) - 1
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE


def version() -> int:
    """The kernel's version of Landlock, or 0 if it has none or forbids it."""
    try:
        return kernel.syscall(_CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def ruleset(readable: Iterable[str], writable: Iterable[str]) -> int:
    """A descriptor for rules that allow these paths, with all beneath them, and no others."""
    descriptor = kernel.syscall(_CREATE_RULESET, struct.pack("Q", _ALL), 8, 0)
    for path in readable:
        _allow(descriptor, path, _EXECUTE | _READ_FILE | _READ_FOLDER)
    for path in writable:
        _allow(descriptor, path, _ALL & ~_MAKE_DEVICES)
    return descriptor


def enforce(descriptor: int) -> None:
    """Put this process, and all that it starts, under a ruleset."""
    kernel.syscall(_RESTRICT_SELF, descriptor, 0)


def _allow(descriptor: int, path: str, rights: int) -> None:
    if not os.path.isdir(path):
        rights &= _OF_FILES
    target = os.open(path, os.O_PATH)
    try:
        kernel.syscall(_ADD_RULE, descriptor, 1, struct.pack("=Qi", rights, target), 0)
    finally:
        os.close(target)
