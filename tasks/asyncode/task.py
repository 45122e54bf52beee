"""A manifest, and the trees that follow from it."""

import functools
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, fingerprint, read_files, write_files
from teamgym.grading import Suite
from teamgym.grading.suite import GRADINGS
from teamgym.repo import Origin
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments
from teamgym.tasks.asyncode import stubs, trees, upgrades
from teamgym.tasks.asyncode.manifest import FILENAME, FORMAT, Manifest
from teamgym.tasks.catalogue import Catalogue, read_manifest

_BUILDERS = (Path(__file__), Path(stubs.__file__), Path(trees.__file__))


class AsynCodeTask:
    """A library to be written by a team. Its files are fetched when they are first needed.

    Args:
        folder: The folder that holds the manifest.
        manifest: The task's definition.
    """

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.name, self.split = manifest.name, manifest.split
        defining = manifest.model_dump(mode="json", exclude_defaults=True, exclude={"released"})
        self.hash = cache.digest(defining)
        for inner in (manifest.source, manifest.start):
            if isinstance(inner, str):
                self.hash = cache.digest(self.hash, fingerprint(self._read_folder(inner)))

    @classmethod
    def read(cls, folder: Path) -> "AsynCodeTask":
        """The task in `folder`.

        Raises:
            TaskError: The manifest is missing or invalid.
        """
        return cls(folder, read_manifest(folder / FILENAME, Manifest, FORMAT))

    @property
    def package(self) -> str:
        """The library's name, or the task's if it is made of a folder. Hold tasks out by this."""
        source = self.manifest.source
        return self.name if isinstance(source, str) else source.name

    def files_of(self, agents: Iterable[str]) -> list[str]:
        """The paths that these agents own."""
        return [path for agent in agents for path in self.manifest.agents[agent].files]

    @functools.cached_property
    def owned(self) -> frozenset[str]:
        """Every file that some agent owns. Changes to any other file are never graded."""
        return frozenset(self.files_of(self.manifest.agents))

    @functools.cached_property
    def reference(self) -> Files:
        """The whole tree, with the library as published."""
        return read_files(self._built() / "reference")

    @functools.cached_property
    def start(self) -> Files:
        """The whole tree as agents first see it."""
        return {**self.reference, **read_files(self._built() / "stubs")}

    @functools.cached_property
    def origin(self) -> Origin:
        """The starting tree as a git repository of one commit."""
        return Origin(self.start)

    @functools.cached_property
    def suite(self) -> Suite:
        """The starting tree, with what a grader needs to run its tests."""
        manifest = self.manifest
        return Suite(
            self.start,
            manifest.lock,
            manifest.import_roots,
            manifest.pytest_options,
            manifest.grading,
        )

    @property
    def variables(self) -> tuple[tuple[str, str], ...]:
        """Environment variables that make an agent's own `pytest` run as the grader's does."""
        options = ["--continue-on-collection-errors"]
        if not GRADINGS[self.manifest.grading].own_addopts:
            options = ["-o", "addopts=", *options]
        return (
            *environments.variables(self.manifest.import_roots),
            ("PYTEST_ADDOPTS", shlex.join([*options, *self.manifest.pytest_options])),
        )

    def wanted(self, agents: Iterable[str]) -> list[str]:
        """The lines of a brief that say what must become of these agents' files."""
        if self.manifest.start:
            return []  # The problem says it.
        if self.manifest.previous is None:
            return ["Unfinished functions raise NotImplementedError."]
        return [
            *upgrades.release_notes(self.start, self.manifest.previous.version),
            *(
                line
                for path in self.files_of(agents)
                for line in upgrades.changes(path, self.start[path].data, self.reference[path].data)
            ),
        ]

    def work_of(self, agents: Iterable[str]) -> Files:
        """The reference's version of these agents' files."""
        return {path: self.reference[path] for path in self.files_of(agents)}

    def summary(self) -> dict[str, Any]:
        """A row of `teamgym tasks list`."""
        return {
            "name": self.name,
            "split": self.split,
            "package": self.package,
            "source": str(self.manifest.source),
            "from": self.manifest.previous.version if self.manifest.previous else "",
            "released": str(self.manifest.released or ""),
            "agents": len(self.manifest.agents),
            "dependencies": len(self.manifest.dependencies),
            "tests": len(self.manifest.tests),
            "driftable": bool(self.manifest.drift),
        }

    def describe(self) -> dict[str, Any]:
        """What `teamgym tasks show` prints: the manifest, and where the reference is."""
        return self.manifest.model_dump(mode="json") | {
            "driftable": bool(self.manifest.drift),
            "reference_dir": str(self._built() / "reference"),
        }

    def _built(self) -> Path:
        return cache.entry(
            "asyncode", cache.digest(self.hash, source_digest(_BUILDERS)), self._build
        )

    def _build(self, folder: Path) -> None:
        manifest = self.manifest
        files = trees.reference(self._source(), manifest.remove, manifest.add)
        old = manifest.previous.files() if manifest.previous else None
        files |= trees.retired(manifest.retired, old or {})
        if missing := sorted(self.owned - files.keys()):
            raise TaskError(f"{self.folder / FILENAME}: {unknown('file', missing[0], files)}")
        write_files(folder / "reference", files)
        write_files(folder / "stubs", self._unfinished(files, old))

    def _unfinished(self, reference: Files, old: Files | None) -> Files:
        manifest = self.manifest
        if manifest.start is None:
            return trees.unfinished(reference, self.owned, manifest.keep, old)
        given = self._read_folder(manifest.start)
        if odd := sorted(self.owned ^ given.keys()):
            where = self.folder / manifest.start
            raise TaskError(f"{where} must hold just the owned files, and differs in {odd[0]}.")
        return given

    def _source(self) -> Files:
        source = self.manifest.source
        return self._read_folder(source) if isinstance(source, str) else source.files()

    def _read_folder(self, name: str) -> Files:
        if not (self.folder / name).is_dir():
            raise TaskError(f"{self.folder / FILENAME}: the folder {name!r} is missing.")
        return read_files(self.folder / name)


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), FILENAME, AsynCodeTask.read)
