"""Noticing a full disk or a deleted folder, which would otherwise look like an agent's fault."""

import contextlib
import errno
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from teamgym.errors import InfrastructureError

RESERVE_BYTES = 32 << 20
RESERVE_FILES = 1000
"""A disk with less room than either of these counts as full, since writes may have failed."""


def full(folder: Path | str) -> InfrastructureError:
    """The error for a full disk under `folder`."""
    return InfrastructureError(
        f"The disk or quota that holds {folder} is full, or has under {RESERVE_BYTES >> 20} MB "
        "free. Make room (`teamgym clean` may help), or set TEAMGYM_CACHE to another disk."
    )


def check_present(folder: Path | str) -> None:
    """Raise `InfrastructureError` if a folder of ours is gone, as when the cache is deleted."""
    if not os.path.isdir(folder):
        raise InfrastructureError(
            f"{folder} was deleted while it was in use. Close the environment and make a new one."
        )


def is_low(folder: Path | str) -> bool:
    """Whether the disk that holds `folder` has less than the reserve free."""
    try:
        room = os.statvfs(folder)
    except OSError:
        return False
    counts_files = room.f_files > 0  # Btrfs, for one, has no fixed number.
    few_files = counts_files and room.f_favail < RESERVE_FILES
    return few_files or room.f_bavail * room.f_frsize < RESERVE_BYTES


@contextlib.contextmanager
def writing(folder: Path | str) -> Iterator[None]:
    """Wrap writes under `folder`. If they fail as it is full or gone, the error says so."""
    try:
        yield
    except Exception as error:
        # libgit2 and uv report a full disk in their own words, so the disk is asked too.
        no_space = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if no_space or is_low(folder):
            raise full(folder) from error
        check_present(folder)
        raise


def check_room(folder: Path) -> None:
    """Check that `folder` has room, by a trial write too, since a quota shows in no other way.

    Raises:
        InfrastructureError: It hasn't.
    """
    if is_low(folder):
        raise full(folder)
    with writing(folder), tempfile.TemporaryFile(dir=folder) as trial:
        trial.write(bytes(512 << 10))
