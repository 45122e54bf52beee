"""The live parts of an episode: a sandbox for each agent, and the store of commits."""

import threading
import weakref
from collections.abc import Mapping

from teamgym import threads
from teamgym.folders import File, Files, overlay
from teamgym.repo import Checkout, Origin, Store
from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.sandbox.sandbox import layout
from teamgym.sandbox.spec import MEGABYTE

Delta = Mapping[str, File | None]
_MOST_SPARES = 8
_guard = threading.Lock()


class Runtime:
    """It outlives its episodes, so that a reset keeps the runners and the untouched files."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.sandboxes: dict[str, Sandbox] = {}
        self.origins: Mapping[str, Origin] = {}
        self._store: Store | None = None
        self._start: Files = {}
        self._original: weakref.ref[Runtime] | None = None
        self._spares: list[Runtime] = []
        """The runtimes of closed forks, whose runners the next forks take over."""

    @property
    def store(self) -> Store:
        assert self._store is not None
        return self._store

    def start(self, specs: Mapping[str, Spec]) -> None:
        """Have a sandbox for each of these agents, and no other. It doesn't wait for runners."""
        for agent in list(self.sandboxes):
            if self.sandboxes[agent].spec != specs.get(agent):
                self.sandboxes.pop(agent).close()
        for agent, spec in specs.items():
            if agent not in self.sandboxes:
                self.sandboxes[agent] = Sandbox(self.backend, spec)
            self.sandboxes[agent].start()

    def twin(self) -> "Runtime":
        """A runtime for a fork. Its runners start while the snapshot is taken."""
        original = self._family()
        with _guard:
            spare = original._spares.pop() if original._spares else None
        twin = spare or Runtime(self.backend)
        twin._original = weakref.ref(original)
        if not spare:
            twin.origins, twin._start = self.origins, self._start
        twin.start({agent: sandbox.spec for agent, sandbox in self.sandboxes.items()})
        return twin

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
        for sandbox in self.sandboxes.values():
            sandbox.stop()

    def release(self) -> None:
        """Leave this runtime to the next fork of the same original, or else close it."""
        with _guard:
            original = self._family()
            if original is not self and len(original._spares) < _MOST_SPARES:
                original._spares.append(self)
                return
        self.close()

    def close(self) -> None:
        with _guard:
            sandboxes, self.sandboxes = self.sandboxes, {}
            spares, self._spares = self._spares, []
            store, self._store = self._store, None
        parts: list[Sandbox | Runtime | Store | None] = [store, *sandboxes.values(), *spares]
        threads.side_by_side(part.close for part in parts if part)

    def _family(self) -> "Runtime":
        """The runtime that keeps the spares: the original's while that is open, or else this."""
        original = self._original() if self._original else None
        return original if original and original.sandboxes else self


def _prefix(repo: str) -> str:
    return f"{repo}/" if repo else ""
