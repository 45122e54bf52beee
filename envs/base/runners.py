"""Holding more episodes than the process's limit on open files has room for.

Each sandbox's runner takes two file descriptors, and no state: all that lasts is in files. So when
descriptors run short, the runner that has been idle for longest is stopped. It starts again with
its sandbox's next command. Under a generous limit, none ever is.

A warm runner takes about 25 MB more than a new one, so only those that were used last are kept.
"""

import os
import resource
import sys
import threading
import time
import weakref
from collections.abc import Iterable

from teamgym.sandbox import Sandbox

_DESCRIPTORS_PER_RUNNER = 2
_DESCRIPTORS_FOR_THE_REST = 768
"""For graders, connections to models, and the files that episodes have open for a moment."""
_FEWEST_RUNNERS = 16
_MOST_WARM = max(16, 4 * (os.cpu_count() or 1))
_MOST_LAUNCHES = 16
"""At once. A launch needs several more descriptors while it lasts."""


def most_runners() -> int:
    """How many agents' runners this process may keep alive."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    return max(_FEWEST_RUNNERS, (limit - _DESCRIPTORS_FOR_THE_REST) // _DESCRIPTORS_PER_RUNNER)


class _LiveRunners:
    """The agents' sandboxes in this process that may have a runner.

    A command on a runner that is already there takes no lock, since thousands of threads would
    queue for it. Its sandbox says that it is busy, and then looks whether it still has its place.
    Whoever stops a runner takes the place away, and then looks whether the sandbox is busy. So at
    least one of them notices the other.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.changed = threading.Condition()
        self.launching = threading.Semaphore(_MOST_LAUNCHES)
        self.placed: weakref.WeakSet[AgentSandbox] = weakref.WeakSet()
        self.warm: weakref.WeakSet[AgentSandbox] = weakref.WeakSet()
        self.waiting = 0
        """How many sandboxes are looking for a place."""

    def has_room_for(self, sandbox: "AgentSandbox") -> bool:
        return sandbox in self.placed or len(self.placed) < most_runners()

    def claim(self, sandbox: "AgentSandbox") -> bool:
        """Keep a place for its runner, waiting if all are busy. Gives whether the place is new."""
        sandbox.is_busy = True
        if sandbox in self.placed:
            return False
        with self.changed:
            self.waiting += 1
            try:
                while not self.has_room_for(sandbox):
                    if not self._stop_one_of(self.placed):
                        self.changed.wait()
            finally:
                self.waiting -= 1
            self.placed.add(sandbox)
        return True

    def release(self, sandbox: "AgentSandbox") -> None:
        """Mark its runner as idle, so that it can give way to another."""
        sandbox.last_used, sandbox.is_busy = time.monotonic(), False
        if self.waiting:
            with self.changed:
                self.changed.notify()

    def note_warm(self, sandbox: "AgentSandbox") -> None:
        """Count its runner among the warm ones, and stop an idle one if they are too many."""
        with self.changed:
            self.warm.add(sandbox)
            if len(self.warm) > _MOST_WARM:
                self._stop_one_of(self.warm)

    def _stop_one_of(self, sandboxes: Iterable["AgentSandbox"]) -> bool:
        """Stop the runner that has been idle for longest. False if they are all busy."""
        for sandbox in sorted(self.placed & set(sandboxes), key=lambda each: each.last_used):
            self.placed.discard(sandbox)
            if not sandbox.is_busy:
                self.remove(sandbox)
                sandbox.stop()
                return True
            self.placed.add(sandbox)
        return False

    def remove(self, sandbox: "AgentSandbox") -> None:
        with self.changed:
            self.warm.discard(sandbox)
            self.placed.discard(sandbox)
            self.changed.notify()


_live = _LiveRunners()
os.register_at_fork(after_in_child=_live.clear)


class AgentSandbox(Sandbox):
    """An agent's sandbox, whose runner gives way to others while it is idle."""

    is_busy = False
    last_used = 0.0

    def start(self) -> None:
        """Launch the runner early, if no other has to stop for it."""
        if _live.has_room_for(self):
            try:
                _live.claim(self)
                with _live.launching:
                    super().start()
            finally:
                _live.release(self)

    def close(self) -> None:
        """End the runner, remove the files, and leave the runner's place to another."""
        try:
            super().close()
        finally:
            _live.remove(self)

    def _ask(self, operation: str, arguments: dict[str, object], timeout: float) -> list[bytes]:
        try:
            if _live.claim(self):
                with _live.launching:
                    super().start()
            reply = super()._ask(operation, arguments, timeout)
            if self._runner and self._runner.is_warm:
                _live.note_warm(self)
            return reply
        finally:
            _live.release(self)
