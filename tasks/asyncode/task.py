"""A manifest, and the trees that follow from it."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, read_files, write_files
from teamgym.grading import Suite
from teamgym.repo import Origin
from teamgym.sandbox.sandbox import source_digest
from teamgym.schema import check_format, read_data
from teamgym.tasks.asyncode.manifest import FILENAME, FORMAT, Manifest
from teamgym.tasks.catalogue import Catalogue

_BUILDERS = (Path(__file__), Path(__file__).with_name("stubs.py"))


class AsynCodeTask:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.name, self.split = manifest.name, manifest.split
        self.hash = cache.digest(manifest.model_dump(mode="json", exclude_defaults=True))

    @classmethod
    def read(cls, folder: Path) -> "AsynCodeTask":
        path = folder / FILENAME
        data = read_data(path)
        if isinstance(data, dict):
            check_format(data.get("format", FORMAT), FORMAT, path)
        return cls(folder, Manifest.parse(data, path))

    def files_of(self, agents: Iterable[str]) -> list[str]:
        return [path for agent in agents for path in self.manifest.agents[agent].files]

    @functools.cached_property
    def owned(self) -> frozenset[str]:
        """Every file that some agent owns. Changes to any other file are never graded."""
        return frozenset(self.files_of(self.manifest.agents))

    @functools.cached_property
    def reference(self) -> Files:
        return read_files(self._built() / "reference")

    @functools.cached_property
    def start(self) -> Files:
        return {**self.reference, **read_files(self._built() / "stubs")}

    @functools.cached_property
    def origin(self) -> Origin:
        return Origin(self.start)

    @functools.cached_property
    def suite(self) -> Suite:
        manifest = self.manifest
        return Suite(self.start, manifest.lock, manifest.import_roots, manifest.pytest_options)

    def work_of(self, agents: Iterable[str]) -> Files:
        """The reference's version of these agents' files."""
        return {path: self.reference[path] for path in self.files_of(agents)}

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "split": self.split,
            "source": str(self.manifest.source),
            "agents": len(self.manifest.agents),
            "dependencies": len(self.manifest.dependencies),
            "tests": len(self.manifest.tests),
        }

    def describe(self) -> dict[str, Any]:
        reference_dir = str(self._built() / "reference")
        return self.manifest.model_dump(mode="json") | {"reference_dir": reference_dir}

    def _built(self) -> Path:
        return cache.entry(
            "asyncode", cache.digest(self.hash, source_digest(_BUILDERS)), self._build
        )

    def _build(self, folder: Path) -> None:
        from teamgym.tasks.asyncode.stubs import stub  # libcst takes a second to import.

        files = self.manifest.source.files()
        for path in self.owned - files.keys():
            raise TaskError(f"{self.folder / FILENAME}: {unknown('file', path, files)}")
        stubs = {
            path: files[path]._replace(
                data=stub(files[path].data, self.manifest.keep.get(path, ()))
            )
            for path in self.owned
        }
        write_files(folder / "reference", files)
        write_files(folder / "stubs", stubs)


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), FILENAME, AsynCodeTask.read)
