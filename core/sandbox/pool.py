"""Warm sandboxes for graders, shared by all the episodes in a process."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator

from teamgym.sandbox.sandbox import Sandbox
from teamgym.sandbox.spec import Backend, Spec

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_pools: weakref.WeakValueDictionary[int, "Pool"] = weakref.WeakValueDictionary()
_guard = threading.Lock()


def _renew_guard() -> None:
    """A thread that held the lock at a fork doesn't exist in the child, and never releases it."""
    global _guard
    _guard = threading.Lock()


os.register_at_fork(after_in_child=_renew_guard)


class Pool:
    """Lends at most one sandbox per core, since graded runs have time limits to keep.

    Its sandboxes end when the last reference to the pool goes.
    """

    def __init__(self) -> None:
        self._slots = threading.Semaphore(_CORES)
        self._idle: list[Sandbox] = []

    @staticmethod
    def shared() -> "Pool":
        """This process's pool. Hold it to keep graders warm from one environment to the next."""
        with _guard:
            return _pools.get(os.getpid()) or _pools.setdefault(os.getpid(), Pool())

    @contextlib.contextmanager
    def lease(self, backend: Backend, spec: Spec) -> Iterator[Sandbox]:
        """Borrow a sandbox with this backend and spec, after waiting for a free core.

        It still holds its last user's files, so `load` it first. If the block raises, the sandbox
        is closed and never lent again.

        Raises:
            InfrastructureError: On leaving the block, if the cache was damaged or the disk is full.
                So store a verdict after the block, never inside it.
        """
        with self._slots:
            with _guard:
                matches = [s for s in self._idle if s.backend is backend and s.spec == spec]
                if matches:
                    self._idle.remove(matches[-1])
            reusable = matches and matches[-1].folder.exists()  # The cache may have been deleted.
            sandbox = matches[-1] if reusable else Sandbox(backend, spec)
            try:
                yield sandbox
                sandbox.verify()
            except BaseException:
                sandbox.close()
                raise
            with _guard:
                self._idle.append(sandbox)
                surplus = self._idle.pop(0) if len(self._idle) > _CORES + 4 else None
            if surplus:
                surplus.close()
