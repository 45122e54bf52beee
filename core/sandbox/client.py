"""The host's end of the protocol that `guest/teamgym_runner.py` speaks."""

import contextlib
import io
import logging
import marshal
import os
import struct
import weakref
from collections.abc import Mapping

from teamgym.sandbox.spec import Connection

_log = logging.getLogger(__name__)
_GRACE_SECONDS = 300.0
"""How long a runner may take, beyond a command's own time, before it counts as dead."""


class DiedBeforeRequest(Exception):
    """The runner ended before it took the request, so nothing ran. The text is its stderr."""


class DiedDuringRequest(Exception):
    """The runner ended, or was stopped, when the request may already have had effects."""


class RunnerClient:
    """One launched runner, which ends when this object is stopped or collected.

    Args:
        connection: The runner's standard input and output.
        configuration: The arguments of the runner's `configure`.
    """

    def __init__(self, connection: Connection, configuration: Mapping[str, object]) -> None:
        self.connection = connection
        self._finalizer = weakref.finalize(self, _close_if_owner, connection, os.getpid())
        self.is_warm = False
        """Whether it has imported the module of `Spec.on_signal`, and so takes more memory."""
        self._configured = False
        self._received = bytearray()
        with contextlib.suppress(OSError):  # If it is dead, the first request says why.
            connection.send(_encode("configure", configuration))

    @property
    def alive(self) -> bool:
        """False once it has been stopped, or found dead."""
        return self._finalizer.alive

    def ask(self, operation: str, arguments: Mapping[str, object], timeout: float) -> list[bytes]:
        """Call the runner's method `operation`, which takes up to `timeout` seconds.

        Returns:
            The fields of its reply.

        Raises:
            DiedBeforeRequest: The runner is dead, and the request can be sent to a new one.
            DiedDuringRequest: The runner is dead, and the request may have run in part.
        """
        taken = False
        try:
            if not self._configured:
                self._receive(_GRACE_SECONDS)
                self._configured = True
            self.connection.send(_encode(operation, arguments))
            self._receive(_GRACE_SECONDS)  # An empty reply, which says that it has the request.
            taken = True
            condition, *reply = self._receive(timeout + _GRACE_SECONDS)
        except (OSError, EOFError):
            stopped_by_another_thread = not self.alive
            stderr = self.stop()
            _log.info("A sandbox's runner ended during %r: %s", operation, stderr or "no stderr")
            if taken or stopped_by_another_thread:
                raise DiedDuringRequest from None
            raise DiedBeforeRequest(stderr) from None
        except BaseException:
            self.stop()  # An interrupt leaves a reply unread.
            raise
        self.is_warm = condition == b"warm"
        if condition == b"restart":
            self.stop()
        return reply

    def stop(self) -> str:
        """End the runner, from any thread, and return the end of its stderr."""
        return self._finalizer() or ""

    def _receive(self, timeout: float) -> list[bytes]:
        """One reply: the number of fields, the size of each, and then the fields."""
        (count,) = struct.unpack("!I", self._read(4, timeout))
        if not count:
            return []
        sizes = struct.unpack(f"!{count}I", self._read(4 * count, timeout))
        return list(map(io.BytesIO(self._read(sum(sizes), timeout)).read, sizes))

    def _read(self, size: int, timeout: float) -> bytes:
        while len(self._received) < size:
            chunk = self.connection.receive(timeout)
            if not chunk:
                raise EOFError
            self._received += chunk
        data = bytes(self._received[:size])
        del self._received[:size]
        return data


def _encode(operation: str, arguments: Mapping[str, object]) -> bytes:
    body = marshal.dumps((operation, dict(arguments)), 4)
    return struct.pack("!Q", len(body)) + body


def _close_if_owner(connection: Connection, owner: int) -> str:
    if os.getpid() != owner:  # A forked child must leave its parent's sandbox alone.
        return ""
    return connection.close()
