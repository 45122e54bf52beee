"""The live parts of an episode: a sandbox for each agent, and the store of commits."""

from collections.abc import Mapping

from teamgym.folders import File, Files, overlay
from teamgym.repo import Checkout, Origin, Store
from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.sandbox.sandbox import layout
from teamgym.sandbox.spec import MEGABYTE

Delta = Mapping[str, File | None]


class Stage:
    """It outlives its episodes, so that a reset keeps the runners and the untouched files."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.sandboxes: dict[str, Sandbox] = {}
        self.origins: Mapping[str, Origin] = {}
        self._store: Store | None = None
        self._start: Files = {}

    @property
    def store(self) -> Store:
        assert self._store is not None
        return self._store

    def set(
        self,
        origins: Mapping[str, Origin],
        specs: Mapping[str, Spec],
        deltas: Mapping[str, Delta] | None = None,
    ) -> None:
        """Give each agent a checkout of every origin, in a folder of that name, plus its delta."""
        for agent in list(self.sandboxes):
            if self.sandboxes[agent].spec != specs.get(agent):
                self.sandboxes.pop(agent).close()
        for agent, spec in specs.items():
            if agent not in self.sandboxes:
                self.sandboxes[agent] = Sandbox(self.backend, spec)
            self.sandboxes[agent].start()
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

    def close(self) -> None:
        while self.sandboxes:
            self.sandboxes.popitem()[1].close()
        if self._store:
            self._store.close()
            self._store = None


def _prefix(repo: str) -> str:
    return f"{repo}/" if repo else ""
