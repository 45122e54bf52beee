"""A `swecraft_v1` world: a `_v0` world, and a second file with what its maintainers are held to."""

import functools
import re
from pathlib import Path
from typing import ClassVar, Literal, Self

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files, fingerprint
from teamgym.schema import Model
from teamgym.tasks.catalogue import Catalogue, read_manifest
from teamgym.tasks.swecraft.reference import Edit, Optimisation, Optimised
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.world import CHECKS, MANIFEST, World, read_checks

MAINTAINERS = "maintainers.json"
_FOLDER = Path(__file__).with_name("catalogue")
_IMPORT = re.compile(rb"^\s*(?:from|import)\s+(\w+)", re.MULTILINE)


class Sample(Model):
    """What a package's owner may know of one workload that calls the package directly."""

    name: str
    """What agents call it. It reveals neither the dependent nor the workload."""
    package: str
    dependent: str
    workload: str
    calls: tuple[str, ...]
    """The most frequent calls into the package, with examples of their arguments."""
    time: dict[str, float]
    """By maintained package, the share of the workload's time that lay under those calls."""
    functions: dict[str, float]
    """The same for the costliest functions."""


class Maintainers(Model):
    """The contents of `maintainers.json`."""

    format: Literal[1] = 1
    tests: dict[str, tuple[str, ...]]
    """By package, the ids of its own tests that every release must pass."""
    samples: tuple[Sample, ...]


class JointChange(Model):
    """One package's part of a gain that needs several. It is made after the package's own."""

    package: str
    summary: str
    edits: tuple[Edit, ...]


class JointReference(Model):
    """The contents of `reference/joint.toml`. Each change relies on those before it."""

    format: Literal[1]
    includes: tuple[str, ...] = ()
    """Other such files, by their paths from this one, whose own changes come first."""
    changes: tuple[JointChange, ...] = ()


class WorldV1(World):
    """A world whose packages have tests of their own to keep, and samples to aim at."""

    warm: ClassVar[bool] = True
    needs_gates: ClassVar[bool] = False

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a world's folder.

        Raises:
            TaskError: A manifest is invalid, or the world was made for `swecraft_v0`.
        """
        world = super().load(folder)
        if not (folder / MAINTAINERS).exists():
            raise TaskError(
                f"{folder} has no {MAINTAINERS}, so it is a world for swecraft_v0. "
                "Build it again with `teamgym tasks make swecraft_v1`."
            )
        return world

    @staticmethod
    @functools.cache
    def support() -> Files:
        """Modules of ours that every workload may import."""
        return read_checks(_FOLDER / "support")

    @functools.cached_property
    def maintainers(self) -> Maintainers:
        """Each package's tests, and the samples."""
        path = self.folder / MAINTAINERS
        found = read_manifest(path, Maintainers)
        self._check_packages(path, [*found.tests, *(sample.package for sample in found.samples)])
        workloads = [f"{each.name}.{name}" for each in self.hidden for name in each.workloads]
        for sample in found.samples:
            if (name := f"{sample.dependent}.{sample.workload}") not in workloads:
                raise TaskError(f"{path}: {unknown('workload', name, workloads)}")
        return found

    @functools.cached_property
    def hash(self) -> str:
        """Changes whenever a manifest, a workload, a test or a support module does."""
        checks = {**self.support(), **read_checks(self.folder / CHECKS)}
        return cache.digest(self.model_dump(), self.maintainers.model_dump(), fingerprint(checks))

    @functools.cached_property
    def joint_changes(self) -> tuple[JointChange, ...]:
        """The part of the reference that needs several packages to change together, in order."""
        path = self.folder / "reference" / "joint.toml"
        if not path.exists():
            return ()
        own = read_manifest(path, JointReference)
        parts = [*(read_manifest(path.parent / at, JointReference) for at in own.includes), own]
        changes = tuple(change for part in parts for change in part.changes)
        names = [change.package for change in changes]
        self._check_packages(path, names)
        if len(set(names)) < len(names):
            raise TaskError(f"{path}: a package is listed twice.")
        return changes

    def jointly_optimised(self, change: JointChange) -> Optimised:
        """A package's repository after its own optimisation and then `change`."""
        package = self.package(change.package)
        own = package.name in self.optimisations
        files = self.optimised(package.name).files if own else package.repository()
        edits = Optimisation(format=1, summary=change.summary, edits=change.edits)
        return edits.apply(files, package.import_root)

    def reference_repositories(self) -> dict[str, Files]:
        """Every package's repository, as the whole reference leaves it."""
        joint = {each.package: self.jointly_optimised(each).files for each in self.joint_changes}
        return super().reference_repositories() | joint

    def releases(self, repositories: dict[str, Files]) -> dict[str, Files]:
        """The libraries of those repositories that differ from the starting ones."""
        found = {name: self.package(name).library(files) for name, files in repositories.items()}
        return {
            name: files
            for name, files in found.items()
            if files != self.package(name).starting_library()
        }

    def imported_by(self, name: str, releases: Releases) -> list[str]:
        """The other maintained packages that a package's source imports, directly or not.

        This finds optional dependencies too, which `Package.requires` leaves out.
        """
        owners = {module: package.name for package in self.packages for module in package.modules}
        found = [name]
        for current in found:
            package = self.package(current)
            library = releases.get(current, package.starting_library())
            sources = (file.data for path, file in library.items() if path.endswith(".py"))
            modules = {module.decode() for source in sources for module in _IMPORT.findall(source)}
            needed = {*package.requires, *(owners[module] for module in modules & owners.keys())}
            found.extend(sorted(needed - set(found)))
        return found[1:]

    def _check_packages(self, path: Path, names: list[str]) -> None:
        known = [package.name for package in self.packages]
        if strangers := [name for name in names if name not in known]:
            raise TaskError(f"{path}: {unknown('package', strangers[0], known)}")


CATALOGUE = Catalogue(_FOLDER, MANIFEST, WorldV1.load)
