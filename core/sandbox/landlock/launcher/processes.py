"""Which of the machine's processes belong to a sandbox, and ending them."""

import contextlib
import os
import signal
from typing import NamedTuple


class Place(NamedTuple):
    """A process's parent and its process group."""

    parent: int
    group: int


def place(pid: int) -> Place | None:
    """The place of a process or a thread, or None if there is no such thing."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as status:
            _, parent, group, *_ = status.read(1024).rpartition(b")")[2].split()
    except (OSError, ValueError):
        return None
    return Place(int(parent), int(group))


def is_under(pid: int, ancestor: int) -> bool:
    """Whether `pid` descends from `ancestor`."""
    while found := place(pid):
        if found.parent == ancestor:
            return True
        pid = found.parent
    return False


def descendants(ancestor: int) -> list[int]:
    """Every process that descends from `ancestor`."""
    children: dict[int, list[int]] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if found := place(pid):
            children.setdefault(found.parent, []).append(pid)
    family = children.pop(ancestor, [])
    for pid in family:  # The list grows as it is read.
        family += children.pop(pid, [])
    return family


def send(pid: int, number: int) -> None:
    """Signal a process, unless it has gone."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def kill_descendants(ancestor: int, tracer: int) -> None:
    """Kill every descendant but `tracer`, which is paused meanwhile so that none can fork."""
    send(tracer, signal.SIGSTOP)
    seen = {tracer}
    while new := set(descendants(ancestor)) - seen:
        for pid in new:
            send(pid, signal.SIGKILL)
        seen |= new
    send(tracer, signal.SIGCONT)
