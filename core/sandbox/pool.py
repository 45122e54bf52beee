"""Warm sandboxes for graders, shared by all the episodes in a process."""

import contextlib
import dataclasses
import functools
import os
import threading
import weakref
from collections.abc import Iterator

from teamgym.cancellation import stoppable
from teamgym.sandbox.sandbox import Sandbox
from teamgym.sandbox.spec import Backend, Spec
from teamgym.threads import CORES, Turns

_LONG_SECONDS = 2.0
_pools: weakref.WeakValueDictionary[int, "Pool"] = weakref.WeakValueDictionary()
_guard = threading.Lock()


def _renew_guard() -> None:
    """A thread that held the lock at a fork doesn't exist in the child, and never releases it."""
    global _guard
    _guard = threading.Lock()


os.register_at_fork(after_in_child=_renew_guard)


class Pool:
    """Lends about one sandbox per core. Their time limits allow for the machine's load.

    A lease that has lasted two seconds may be a hang, so it no longer keeps the next one waiting.
    The sandboxes end when the last reference to the pool goes.

    Args:
        most_per_core: How many may be lent for each core, long leases included.
        niceness: How far its sandboxes' priority is lowered.
    """

    def __init__(self, most_per_core: float = 3, niceness: int = 0) -> None:
        self._launcher = ("nice", "-n", str(niceness)) if niceness else ()
        self._turns = Turns(CORES, _LONG_SECONDS, most=max(1, int(most_per_core * CORES)))
        self._idle: list[Sandbox] = []

    @staticmethod
    def shared() -> "Pool":
        """This process's pool. Hold it to keep graders warm from one environment to the next."""
        with _guard:
            return _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), Pool())

    @functools.cached_property
    def slow(self) -> "Pool":
        """Where code that may hang takes its time, on half of the cores at most.

        It yields to other work, but not so far that a busy machine would outlast its time limits.
        """
        return Pool(most_per_core=0.5, niceness=5)

    @contextlib.contextmanager
    def lease(self, backend: Backend, spec: Spec) -> Iterator[Sandbox]:
        """Borrow a sandbox with this backend and spec, after waiting for a free core.

        It still holds its last user's files, so `load` it first. If the block raises, the sandbox
        is closed and never lent again.

        Raises:
            InfrastructureError: On leaving the block, if the cache was damaged or the disk is full.
                So store a verdict after the block, never inside it.
        """
        if self._launcher:
            spec = dataclasses.replace(spec, launcher=(*self._launcher, *spec.launcher))
        with self._turns.take():
            with _guard:
                matches = [s for s in self._idle if s.backend is backend and s.spec == spec]
                if matches:
                    self._idle.remove(matches[-1])
            reusable = matches and matches[-1].folder.exists()  # The cache may have been deleted.
            sandbox = matches[-1] if reusable else Sandbox(backend, spec, allow_for_load=True)
            try:
                with stoppable(sandbox.stop):
                    yield sandbox
                sandbox.verify()
            except BaseException:
                sandbox.close()
                raise
            with _guard:
                self._idle.append(sandbox)
                surplus = self._idle.pop(0) if len(self._idle) > CORES + 4 else None
            if surplus:
                surplus.close()
