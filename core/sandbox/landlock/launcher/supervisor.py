"""Answers the system calls that the filter passes on, until the sandbox ends."""

import ctypes
import errno
import fcntl
import os
import select
import signal
import struct
from collections.abc import Sequence

from . import calls, kernel, metadata, processes

_RECEIVE, _RESPOND, _LET_IT_RUN = 0xC0502100, 0xC0182101, 1
_REQUEST = struct.Struct("=QIIiIQ6Q")
_PIDFD_OPEN = 434


class Supervisor:
    """Watches over the processes of one sandbox: PRoot, its child the runner, and the commands.

    Commands may signal each other and nothing else. To the runner it gives what PID 1 has in a
    namespace: no command can signal it, and its `kill(-1)` reaches every command.

    Args:
        listener: The descriptor on which the filter's requests arrive.
        proot: The id of PRoot.
        writable: The host's folders in which the sandbox may change files.
    """

    def __init__(self, listener: int, proot: int, writable: Sequence[str]) -> None:
        self._listener, self._proot, self._writable = listener, proot, writable
        self._runner = 0
        self._events = select.poll()

    def serve(self) -> None:
        """Return once the owner has closed standard input, or PRoot or the runner has ended."""
        self._events.register(self._listener, select.POLLIN)
        self._events.register(0, select.POLLRDHUP)
        self._watch(self._proot)
        while self._events.poll() == [(self._listener, select.POLLIN)]:
            request = bytearray(_REQUEST.size)
            try:
                fcntl.ioctl(self._listener, _RECEIVE, request)
            except FileNotFoundError:
                continue  # Its caller was interrupted.
            ticket, pid, _, number, _, _, *arguments = _REQUEST.unpack(request)
            if pid == self._proot and number == calls.KILL:
                # PRoot is quitting, or is helping one process to trace another, such as the runner.
                return
            self._answer(ticket, pid, number, arguments)

    def _watch(self, pid: int) -> None:
        self._events.register(kernel.syscall(_PIDFD_OPEN, pid, 0), select.POLLIN)

    def _answer(self, ticket: int, pid: int, number: int, arguments: list[int]) -> None:
        error = flags = 0
        try:
            if number not in (calls.KILL, calls.TKILL, calls.TGKILL):
                metadata.change(pid, number, arguments, self._writable)
            elif self._signal(pid, number, *(ctypes.c_int(each).value for each in arguments[:2])):
                flags = _LET_IT_RUN  # Safe, as its arguments are numbers, which can't be changed.
        except OSError as refusal:
            error = refusal.errno or errno.EPERM
        try:  # noqa: SIM105
            fcntl.ioctl(self._listener, _RESPOND, struct.pack("=QqiI", ticket, 0, -error, flags))
        except FileNotFoundError:
            pass  # Its caller has been killed.

    def _signal(self, sender: int, number: int, target: int, signal_number: int) -> bool:
        """Decide on a signal: True if the kernel is to send it, or False if it has been sent here.

        Raises:
            OSError: It is refused.
        """
        if not self._runner:
            self._runner = sender  # PRoot's child stops itself to be traced, before all else.
            self._watch(sender)
        if target > 0:
            if target == sender or processes.is_under(target, self._runner):
                return True
            raise OSError(errno.EPERM if processes.place(target) else errno.ESRCH, "Not ours")
        if number != calls.KILL:
            raise OSError(errno.EINVAL, "Not a thread's id")
        if target == -1 and sender == self._runner and signal_number == signal.SIGKILL:
            processes.kill_descendants(self._runner, self._proot)
            return False
        commands = processes.descendants(self._runner)
        if target == -1:
            for pid in commands:
                if not os.path.exists(f"/proc/{pid}/task/{sender}"):
                    processes.send(pid, signal_number)
            return False
        # Each command has a session of its own, so a group with one of them in it has no outsider.
        groups = {
            pid: found.group for pid in [sender, *commands] if (found := processes.place(pid))
        }
        group = -target or groups.get(sender)
        if group != os.getpgrp() and group in groups.values():
            return True
        raise OSError(errno.ESRCH, "No such group of ours")
