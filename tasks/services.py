"""Checkers that are slow to start, such as a browser, and so stay alive between uses."""

import contextlib
import contextvars
import dataclasses
import json
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from teamgym import cache, disk
from teamgym.cancellation import stoppable
from teamgym.errors import InfrastructureError, NotInstalledError
from teamgym.sandbox import Backend, Connection, Mount, Spec
from teamgym.sandbox.landlock import Landlock
from teamgym.sandbox.mounted import MountedEntries
from teamgym.sandbox.pool import Pool

_asked: contextvars.ContextVar[set[MountedEntries]] = contextvars.ContextVar("asked")
"""Inside a lease: the mounts of each service that has been asked something."""


def check_backend(backend: Backend, purpose: str) -> None:
    """Check that `backend` can hold a service. Call this at reset, so as to refuse at once.

    Args:
        backend: The episode's backend.
        purpose: What needs the service, as the subject of the error's sentence.

    Raises:
        NotInstalledError: It can't.
    """
    if isinstance(backend, Landlock):
        raise NotInstalledError(
            f"{purpose} needs a /proc and process ids of its own, which the landlock sandbox can't "
            "give. Use bubblewrap or Docker: `teamgym doctor` says what each of them lacks."
        )


class Service:
    """A program of ours in a sandbox of its own, which answers each line of JSON with another.

    It ends when this object is closed or collected.

    Args:
        name: What to call it in errors, such as "The browser".
        backend: What isolates it.
        spec: Its mounts, programs and limits.
        command: The program, which must exit when its standard input closes.
        writable: The paths at which it gets an empty folder that it may write to.
    """

    def __init__(
        self,
        name: str,
        backend: Backend,
        spec: Spec,
        command: Sequence[str],
        writable: Sequence[str] = ("/tmp",),
    ) -> None:
        check_backend(backend, name)
        scratch, mounts = cache.Scratch(), list(spec.mounts)
        for target in writable:
            source = scratch.path / os.path.basename(target)
            source.mkdir()
            mounts.append(Mount(source, target, writable=True))
        self._name = name
        self._mounted = MountedEntries(backend, spec)
        self._connection = backend.launch(dataclasses.replace(spec, mounts=tuple(mounts)), command)
        self._end = weakref.finalize(self, _end, self._connection, scratch, os.getpid())

    @property
    def alive(self) -> bool:
        """False once it has been closed, or has failed."""
        return self._end.alive

    def ask(self, request: object, patience: float) -> Any:
        """Send one JSON value, and return the reply.

        Raises:
            InfrastructureError: The program ended, or was silent for `patience` seconds. It is
                closed then.
        """
        _asked.get(set()).add(self._mounted)
        reply = bytearray()
        try:
            with stoppable(self.close):
                self._connection.send(json.dumps(request).encode() + b"\n")
                while not reply.endswith(b"\n"):
                    if not (chunk := self._connection.receive(patience)):
                        raise ConnectionError("Its sandbox ended.")
                    reply += chunk
        except OSError as error:
            raise self.fault(str(error) or "It stopped answering.") from error
        except BaseException:
            self.close()  # An interrupt leaves a reply unread.
            raise
        return json.loads(reply)

    def fault(self, cause: str) -> InfrastructureError:
        """End the program, and give the error to raise, with the end of its stderr."""
        return InfrastructureError(f"{self._name} failed: {cause} {self._end() or ''}".strip())

    def close(self) -> None:
        """End the program, and remove its folders."""
        self._end()


def _end(connection: Connection, scratch: cache.Scratch, owner: int) -> str:
    if os.getpid() != owner:  # A forked child must leave its parent's sandbox alone.
        return ""
    with scratch:
        return connection.close()


def _verify(asked: set[MountedEntries]) -> None:
    disk.check_room(cache.owner_folder())
    for mounted in asked:
        mounted.verify()


class _Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=_Closable)


class ServicePool(Generic[C]):
    """Idle checkers, which all the episodes of a process share.

    They are kept for as long as `Pool.shared()` is: until the last environment is closed.

    Args:
        most: How many idle ones to keep. Beyond that, the longest unused is closed.
    """

    def __init__(self, most: float = math.inf) -> None:
        self._most, self._guard = most, threading.Lock()
        self._idle = weakref.WeakKeyDictionary[Pool, list[tuple[object, C]]]()
        os.register_at_fork(after_in_child=self._renew_guard)

    def _renew_guard(self) -> None:
        self._guard = threading.Lock()  # Another thread may have held it at the fork.

    @contextlib.contextmanager
    def lease(self, key: object, make: Callable[[], C]) -> Iterator[C]:
        """Borrow an idle checker that was made under `key`, or else a new one from `make`.

        If the block raises, the checker is closed and never lent again.

        Raises:
            InfrastructureError: On leaving the block, if the cache was damaged or the disk is full.
                So store a verdict after the block, never inside it.
        """
        pool = Pool.shared()
        with self._guard:
            idle = self._idle.setdefault(pool, [])
            places = [index for index, (made_under, _) in enumerate(idle) if made_under == key]
            found = idle.pop(places[-1])[1] if places else None
        checker = found or make()
        asked: set[MountedEntries] = set()
        token = _asked.set(asked)
        try:
            try:
                yield checker
            except InfrastructureError:
                _verify(asked)  # If damage to the cache was the cause, this mends and names it.
                raise
            _verify(asked)
        except BaseException:
            checker.close()
            raise
        finally:
            _asked.reset(token)
        with self._guard:
            idle.append((key, checker))
            surplus = idle.pop(0)[1] if len(idle) > self._most else None
        if surplus:
            surplus.close()
