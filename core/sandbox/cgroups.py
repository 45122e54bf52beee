"""Kernel caps on a bubblewrap sandbox's memory and processes, where this user may make cgroups."""

import contextlib
import functools
import itertools
import os
import time
from pathlib import Path

from teamgym.sandbox.spec import Limits

_MOUNT = Path("/sys/fs/cgroup")
_numbers = itertools.count()


@functools.cache
def parents() -> tuple[Path, ...]:
    """The cgroups under which ours are made: none, one of version 2, or two of version 1.

    They are this process's own, so that its limits still bind its sandboxes. Version 2 lets no
    occupied cgroup have limited children, so there `TEAMGYM_CGROUP` names a delegated one.
    """
    try:
        lines = Path("/proc/self/cgroup").read_text(encoding="utf-8").splitlines()
    except OSError:
        return ()
    own = {controller: path[1:] for _, controller, path in (line.split(":", 2) for line in lines)}
    if "memory" in own and "pids" in own:
        found = tuple(_MOUNT / controller / own[controller] for controller in ("memory", "pids"))
    else:
        unified = Path(os.environ.get("TEAMGYM_CGROUP") or _MOUNT / own.get("", ""))
        control = unified / "cgroup.subtree_control"
        enabled = control.read_text(encoding="utf-8").split() if control.exists() else []
        found = (unified,) if {"memory", "pids"} <= set(enabled) else ()
    if not all(os.access(parent, os.W_OK) for parent in found):
        return ()
    reclaim(found)
    return found


def create(limits: Limits) -> list[Path]:
    """Make one sandbox's cgroups, one under each of `parents()`."""
    name = f"teamgym-{_namespace()}-{os.getpid()}-{time.monotonic_ns()}-{next(_numbers)}"
    groups = [parent / name for parent in parents()]
    settings = {
        "memory.limit_in_bytes": limits.hard_memory,
        "memory.max": limits.hard_memory,
        "memory.swap.max": 0,
        "pids.max": limits.hard_processes,
    }
    for group in groups:
        group.mkdir()
        for setting, value in settings.items():
            if (group / setting).exists():
                (group / setting).write_text(str(value), encoding="utf-8")
    return groups


def join_file(group: Path) -> Path:
    """The file through which a process joins. Version 1's `tasks` avoids a slow global lock."""
    return group / "tasks" if (group / "tasks").exists() else group / "cgroup.procs"


def remove(groups: list[Path]) -> None:
    """Remove cgroups, waiting up to five seconds for their processes to end."""
    deadline = time.monotonic() + 5
    for group in groups:
        while group.exists() and time.monotonic() < deadline:
            try:
                group.rmdir()
            except OSError:  # Its last process is still on its way out.
                time.sleep(0.002)


def reclaim(under: tuple[Path, ...]) -> int:
    """Remove the empty cgroups of dead processes, and return how many there were."""
    removed = 0
    for group in (group for parent in under for group in parent.glob(f"teamgym-{_namespace()}-*")):
        if not Path("/proc", group.name.split("-")[2]).exists():
            with contextlib.suppress(OSError):
                group.rmdir()
                removed += 1
    return removed


def _namespace() -> int:
    """Identifies this process's PID namespace. Only there does its id name it."""
    return os.stat("/proc/self/ns/pid").st_ino
