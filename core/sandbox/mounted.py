"""Checking that the cache entries in a running sandbox are still what was built."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.sandbox.spec import Backend, Spec, Toolset


@runtime_checkable
class CachedRoot(Protocol):
    """A backend whose sandboxes have a cache entry as their root folder."""

    def root(self, toolsets: Sequence[Toolset]) -> Path:
        """That entry, for a sandbox with these toolsets."""


class MountedEntries:
    """The cache entries that one launch of a sandbox mounts, as they were at that launch.

    Make it just before launching. It builds again any entry that has been deleted.
    """

    def __init__(self, backend: Backend, spec: Spec) -> None:
        sources = [mount.source for mount in spec.mounts]
        if isinstance(backend, CachedRoot):
            sources.append(backend.root(spec.toolsets))
        entries = [entry for source in sources if (entry := cache.entry_holding(source))]
        for entry in entries:
            if not entry.exists():
                entry.refresh()
        self._stamps = [(entry, entry.stamp) for entry in entries]

    def outdated(self) -> bool:
        """Whether an entry is gone, or is known to have changed. This reads next to nothing."""
        return any(entry.stamp != stamp or not entry.exists() for entry, stamp in self._stamps)

    def verify(self, *, skip_within: float = 0) -> None:
        """Look at every file, and build again each entry that is damaged.

        Args:
            skip_within: Entries that were looked at in the last so many seconds are trusted.

        Raises:
            InfrastructureError: An entry has changed since the launch, so nothing that the sandbox
                has done can be trusted.
        """
        for entry, stamp in self._stamps:
            if entry.seconds_unchecked() >= skip_within:
                entry.refresh()
            if entry.stamp != stamp:
                raise InfrastructureError(
                    f"The cache entry {entry.folder} changed while a sandbox was using it, so the "
                    "result was discarded. The entry is sound again: play the episode anew."
                )
