"""The dependency graph of an installed lock, and how each package's release is laid out."""

import collections
import importlib.metadata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.sources import pypi
from teamgym.tasks.swecraft.world import Package

_BULKY_BYTES, _BULKY_FILES = 3_000_000, 400


@dataclass(frozen=True)
class Distribution:
    """An installed distribution."""

    name: str
    version: str
    requires: frozenset[str]
    sources: frozenset[str]
    """Its Python files."""
    pure: bool
    """Whether it has no compiled code."""

    @property
    def modules(self) -> set[str]:
        """Its top-level modules."""
        return {path.partition("/")[0].removesuffix(".py") for path in self.sources}


def read(environment: Path) -> dict[str, Distribution]:
    """The distributions installed in a folder, by name."""
    graph = {}
    for installed in importlib.metadata.distributions(path=[str(environment)]):
        name = str(canonicalize_name(installed.name))
        files = [str(path) for path in installed.files or () if not str(path).startswith("bin/")]
        needs = map(Requirement, installed.requires or ())
        graph[name] = Distribution(
            name,
            installed.version,
            frozenset(
                canonicalize_name(need.name)
                for need in needs
                if not need.marker or need.marker.evaluate({"extra": ""})
            ),
            frozenset(path for path in files if path.endswith(".py")),
            pure=not any(path.endswith(".so") for path in files),
        )
    return dict(sorted(graph.items()))


def package(node: Distribution, maintained: Iterable[str]) -> Package:
    """Pin the source release, or the wheel where that lacks files that a build would generate."""
    requirement = f"{node.name}=={node.version}"
    try:
        release = pypi.pin(requirement)
        root = _import_root(release.files(), node)
    except TaskError:
        root = None
    if root is None:
        release, root = pypi.pin(requirement, wheel=True), "."
    library = [str(PurePosixPath(root, module)) for module in node.modules]
    return Package(
        **release.model_dump(),
        import_root=root,
        modules=tuple(sorted(node.modules)),
        requires=tuple(sorted(node.requires.intersection(maintained))),
        omit=tuple(_omitted(release.files(), library)),
    )


def owners(graph: Mapping[str, Distribution]) -> dict[str, str]:
    """The distribution of each top-level module."""
    return {module: node.name for node in graph.values() for module in node.modules}


def _import_root(files: Files, node: Distribution) -> str | None:
    for root in (".", "src", "lib"):
        if all(str(PurePosixPath(root, source)) in files for source in node.sources):
            return root
    return None


def _omitted(files: Files, library: list[str]) -> list[str]:
    """Documentation, build records and bulky data, since every agent has every repository."""
    contents = collections.defaultdict(list)
    for path in files:
        for folder in PurePosixPath(path).parents[:-1]:
            contents[folder].append(path)
    omitted: list[str] = []
    for folder in sorted(contents, key=lambda folder: (-len(folder.parts), folder)):
        if any(
            folder.is_relative_to(top) or folder in PurePosixPath(top).parents for top in library
        ):
            continue
        gone = tuple(f"{other}/" for other in omitted)
        sizes = [len(files[path].data) for path in contents[folder] if not path.startswith(gone)]
        documentation = len(folder.parts) == 1 and folder.name.startswith("doc")
        bulky = sum(sizes) > _BULKY_BYTES or len(sizes) > _BULKY_FILES
        if documentation or bulky or folder.suffix == ".egg-info":
            omitted.append(str(folder))
    return sorted(omitted)
