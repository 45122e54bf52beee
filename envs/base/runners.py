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
import weakref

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
    """The agents' sandboxes in this process that may have a runner."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        self.launching = threading.Semaphore(_MOST_LAUNCHES)
        self.is_busy: weakref.WeakKeyDictionary[Sandbox, bool] = weakref.WeakKeyDictionary()
        """In the order of their last use."""
        self.warm: weakref.WeakKeyDictionary[Sandbox, None] = weakref.WeakKeyDictionary()
        """Those whose runners are warm, in the same order."""

    def has_room_for(self, sandbox: Sandbox) -> bool:
        return sandbox in self.is_busy or len(self.is_busy) < most_runners()

    def claim(self, sandbox: Sandbox) -> bool:
        """Keep a place for its runner, waiting if all are busy. Gives whether the place is new."""
        with self.lock:
            is_new = self.is_busy.pop(sandbox, None) is None
            while is_new and len(self.is_busy) >= most_runners():
                idle = next((each for each, busy in self.is_busy.items() if not busy), None)
                if idle is None:
                    self.changed.wait()
                else:
                    self._stop(idle)
            self.is_busy[sandbox] = True
        return is_new

    def release(self, sandbox: Sandbox) -> None:
        """Mark its runner as idle, so that it can give way to another."""
        with self.lock:
            if sandbox in self.is_busy:
                self.is_busy[sandbox] = False
            self.changed.notify()

    def note_warm(self, sandbox: Sandbox) -> None:
        """Count its runner among the warm ones, and stop an idle one if they are too many."""
        with self.lock:
            self.warm.pop(sandbox, None)
            self.warm[sandbox] = None
            idle = next((each for each in self.warm if not self.is_busy.get(each)), None)
            if idle and len(self.warm) > _MOST_WARM:
                self._stop(idle)

    def _stop(self, sandbox: Sandbox) -> None:
        self.remove(sandbox)
        sandbox.stop()

    def remove(self, sandbox: Sandbox) -> None:
        with self.lock:
            self.warm.pop(sandbox, None)
            self.is_busy.pop(sandbox, None)
            self.changed.notify()


_live = _LiveRunners()
os.register_at_fork(after_in_child=_live.clear)


class AgentSandbox(Sandbox):
    """An agent's sandbox, whose runner gives way to others while it is idle."""

    def start(self) -> None:
        """Launch the runner early, if no other has to stop for it."""
        if _live.has_room_for(self):
            _live.claim(self)
            try:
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
        is_new = _live.claim(self)
        try:
            if is_new:
                with _live.launching:
                    super().start()
            reply = super()._ask(operation, arguments, timeout)
            if self._runner and self._runner.is_warm:
                _live.note_warm(self)
            return reply
        finally:
            _live.release(self)
