"""A sandbox that is a child process of this one."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Sequence

from teamgym.sandbox.spec import START_ENVIRONMENT


class Process:
    """A `Connection` to a child process, through a socket.

    No signal ends it with its parent, since Linux sends that when the spawning thread ends.

    Args:
        arguments: The command, which must exit by itself when the socket closes.
        clean_up: Called once it has ended.
    """

    def __init__(self, arguments: Sequence[str], clean_up: Callable[[], object]) -> None:
        self._clean_up = clean_up
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `close`)
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                arguments,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._errors,
                env=START_ENVIRONMENT,
                cwd="/",
                start_new_session=True,
            )

    def send(self, data: bytes) -> None:
        """Write to its standard input."""
        self._socket.sendall(data)

    def receive(self, timeout: float | None) -> bytes:
        """Some of its standard output, or nothing once it has ended."""
        self._socket.settimeout(timeout)
        return self._socket.recv(1 << 16)

    def close(self) -> str:
        """End it, and return the end of its stderr."""
        if self._errors.closed:
            return ""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        try:
            self._process.wait(5)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._socket.close()
        self._clean_up()
        with self._errors as errors:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 2000))
            return errors.read().decode(errors="replace").strip()
