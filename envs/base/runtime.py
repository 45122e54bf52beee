"""The live parts of an episode: a sandbox for each agent, and the store of commits."""

import os
import threading
import weakref
from collections.abc import Mapping
from concurrent.futures import wait

from teamgym import threads
from teamgym.cancellation import Cancellation
from teamgym.envs.base.runners import AgentSandbox
from teamgym.envs.base.sandboxes import TeamSandboxes
from teamgym.errors import InfrastructureError
from teamgym.folders import File, Files, overlay
from teamgym.repo import Checkout, Origin, Store
from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.sandbox.sandbox import layout
from teamgym.sandbox.spec import MEGABYTE

Delta = Mapping[str, File | None]
"""The files that differ from an agent's start, by path. None marks a deleted one."""

_MOST_SPARES = 8
_guard = threading.Lock()


class Runtime:
    """An environment's sandboxes and its store of commits.

    It is kept from one episode to the next, so that a reset starts no process and rewrites only the
    files that changed.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.sandboxes = TeamSandboxes()
        self.command_seconds: dict[str, float] = {}
        """By agent, how long the commands of its current turn have taken."""
        self.cancellation = Cancellation()
        """Ends the checks that the current episode runs outside its agents' sandboxes."""
        self._process, self._interrupted = os.getpid(), False
        self.origins: Mapping[str, Origin] = {}
        self._store: Store | None = None
        self._start: Files = {}
        self._original: weakref.ref[Runtime] | None = None
        """For a fork, the runtime of the environment that the first fork was made from."""
        self._spares: list[Runtime] = []
        """The runtimes of closed forks, which the next forks reuse."""

    @property
    def store(self) -> Store:
        """The commits of the current episode."""
        assert self._store is not None
        return self._store

    @property
    def is_inherited(self) -> bool:
        """Whether it belongs to the process from which `os.fork` made this one."""
        return self._process != os.getpid()

    def start(self, specs: Mapping[str, Spec]) -> None:
        """Start a sandbox for each agent in `specs` and close any other, without waiting."""
        self._end_work()
        self._interrupted, self.cancellation = False, Cancellation()
        self.command_seconds = dict.fromkeys(specs, 0.0)
        for agent in list(self.sandboxes):
            if self.sandboxes[agent].spec != specs.get(agent):
                self.sandboxes.pop(agent).close()
        for agent, spec in specs.items():
            if agent not in self.sandboxes:
                self.sandboxes[agent] = AgentSandbox(self.backend, spec)
            self.sandboxes[agent].start()

    def for_fork(self) -> "Runtime":
        """A runtime for a fork of this episode. Its sandboxes start in the background."""
        original = self._spare_keeper()
        with _guard:
            spare = original._spares.pop() if original._spares else None
        runtime = spare or Runtime(self.backend)
        runtime._original = weakref.ref(original)
        if not spare:
            runtime.origins, runtime._start = self.origins, self._start
        runtime.start({agent: sandbox.spec for agent, sandbox in self.sandboxes.items()})
        return runtime

    def set(self, origins: Mapping[str, Origin], deltas: Mapping[str, Delta] | None) -> None:
        """Give each agent a checkout of every origin, in a folder of that name, plus its delta."""
        if self._store and not (origins == self.origins and self._store.recycle()):
            self._store.close()
            self._store = None
        self._store = self._store or Store(origins.values())
        if origins != self.origins or not self._start:
            self.origins = origins
            self._start = layout(
                {
                    _prefix(repo) + path: file
                    for repo, origin in origins.items()
                    for path, file in {**origin.files, **origin.git_files}.items()
                }
            )
        for agent, sandbox in self.sandboxes.items():
            sandbox.mirror.load(overlay(self._start, deltas[agent]) if deltas else self._start)

    def checkout(self, agent: str, repo: str) -> Checkout:
        """The working copy of `repo` in the sandbox of `agent`."""
        sandbox = self.sandboxes[agent]
        prefix = f"workspace/{_prefix(repo)}"
        return Checkout(sandbox.mirror, prefix, self.origins[repo], self.store, sandbox.spec.limits)

    def delta(self, agent: str) -> Delta:
        """How all of an agent's folders differ from their start."""
        sandbox = self.sandboxes[agent]
        now = sandbox.mirror.capture(sandbox.spec.limits.workspace_mb * MEGABYTE)
        paths = sorted(now.keys() | self._start.keys())
        return {path: now.get(path) for path in paths if now.get(path) != self._start.get(path)}

    def interrupt(self) -> None:
        """Stop every command that is running, from any thread. No call runs until `start`."""
        self._interrupted = True
        self.cancellation.cancel()
        work = list(self.sandboxes.work.values())
        while True:  # Background work may have been just about to start a command.
            for sandbox in list(self.sandboxes.values()):
                sandbox.stop()
            if not wait(work, 0.05).not_done:
                return

    def check_not_interrupted(self) -> None:
        """Raise `InfrastructureError` after an `interrupt`."""
        if self._interrupted:
            raise InfrastructureError("The episode was interrupted: call reset() or restore().")

    def release(self) -> None:
        """Close this runtime, unless it is a fork's and can be kept as a spare for the next."""
        self._end_work()
        with _guard:
            original = self._spare_keeper()
            if original is not self and len(original._spares) < _MOST_SPARES:
                original._spares.append(self)
                return
        self.close()

    def close(self) -> None:
        """End the sandboxes, the store and the spares."""
        self._end_work()
        with _guard:
            sandboxes, self.sandboxes = self.sandboxes, TeamSandboxes()
            spares, self._spares = self._spares, []
            store, self._store = self._store, None
        parts: list[Sandbox | Runtime | Store | None] = [store, *sandboxes.values(), *spares]
        threads.side_by_side(part.close for part in parts if part)

    def _end_work(self) -> None:
        """Stop the commands that are running in the background, and forget them."""
        self.cancellation.cancel()
        if not all(work.done() for work in self.sandboxes.work.values()):
            self.interrupt()
        self.sandboxes.work.clear()

    def _spare_keeper(self) -> "Runtime":
        """The runtime that keeps the spares: the original's while that is open, or else this."""
        original = self._original() if self._original else None
        return original if original and original.sandboxes else self


def _prefix(repo: str) -> str:
    return f"{repo}/" if repo else ""
