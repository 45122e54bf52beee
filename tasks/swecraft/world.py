"""A world: maintained packages, and the hidden dependents whose speed is the score."""

import datetime
import fnmatch
import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PrivateAttr, StringConstraints, model_validator

from teamgym import cache
from teamgym.errors import unknown
from teamgym.folders import SYMLINK, File, Files, fingerprint, read_files
from teamgym.grading import Suite
from teamgym.repo import Origin
from teamgym.schema import Model, read_text
from teamgym.sources.environments import Pin
from teamgym.sources.pypi import Release
from teamgym.tasks.catalogue import Catalogue, read_manifest, reference_dir
from teamgym.tasks.index import Summary
from teamgym.tasks.swecraft.reference import Optimisation, Optimised, read_optimisation

MANIFEST = "task.json"
CHECKS = "checks"
MINIMUM_SHARE = 0.5
# Only Python source is measured. Compiled code could reach the meter, and bytecode could differ
# from the source that teammates review.
_COMPILED = (".pyc", ".pyo", ".so", ".pyd", ".dylib")
# Leaves room for the folders that a release is copied into.
_LONGEST_PATH = 1000

Name = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9._-]*$")]


class Package(Release):
    """A package that the agents maintain."""

    name: Name
    import_root: str = "."
    modules: tuple[str, ...]
    """Its top-level modules."""
    requires: tuple[str, ...] = ()
    """The maintained packages that it depends on."""
    omit: tuple[str, ...] = ()
    """Folders of the release that the repository leaves out."""
    tests: str = ""
    """The command that runs its own tests in its folder, if the release has any."""

    def repository(self) -> Files:
        """The files of its starting repository."""
        return _repository(self)

    def starting_library(self) -> Files:
        """What its starting version installs."""
        return self.library(self.repository())

    def library(self, repository: Files) -> Files:
        """What a release of `repository` installs, by path from the import root."""
        prefix = "" if self.import_root == "." else f"{self.import_root}/"
        tops = {*self.modules, *(f"{module}.py" for module in self.modules)}
        return {
            inner: File(file.data)
            for path, file in repository.items()
            if path.startswith(prefix)
            and (inner := path.removeprefix(prefix)).partition("/")[0] in tops
            and file.mode != SYMLINK
            and len(path.encode()) <= _LONGEST_PATH
            and not path.endswith(_COMPILED)
            and "__pycache__" not in path.split("/")
        }


class Dependent(Release):
    """A hidden user of the maintained packages."""

    name: Name
    uses: tuple[str, ...]
    """The maintained packages that it imports. A release of any other leaves it alone."""
    workloads: dict[str, float] = Field(min_length=1)
    """Each workload, with the share of its CPU time that lay in maintained packages."""
    gate: tuple[str, ...]
    """The tests that must keep passing."""
    test_files: tuple[str, ...] = ()
    """Patterns of the files of its release that those tests need. A leading ! takes files out."""

    @property
    def workload_module(self) -> str:
        """The module in `checks/` that defines its workloads."""
        return f"{identifier(self.name)}_workloads"


class WorldRecipe(Model):
    """What a world is built from. These are the arguments of `teamgym tasks make swecraft`."""

    dependents: tuple[str, ...] = Field(min_length=1)
    """Each as `name==version`, with any extras."""
    tests: tuple[str, ...] = ()
    """`NAME=PATTERN`: files of a dependent's release to take, in place of its usual tests."""
    fixed: tuple[str, ...] = ()
    """Dependencies that the agents are not to maintain."""
    extra: tuple[str, ...] = ()
    """More requirements for the dependents' tests and workloads."""
    tools: tuple[str, ...] = ()
    """More requirements for the maintained packages' own tests."""
    as_of: datetime.date | None = None


class World(Model):
    """A SWECraft task, as its `task.json` describes it."""

    format: int = 1
    name: str
    split: str = "train"
    recipe: WorldRecipe | None = None
    packages: tuple[Package, ...] = Field(min_length=1)
    hidden: tuple[Dependent, ...] = Field(min_length=1)
    preload: tuple[str, ...] = ()
    """Standard library modules that the warm parent imports."""
    lock: tuple[Pin, ...]
    """What the meter and the gates install."""
    maintainer_lock: tuple[Pin, ...]
    """What the agents get, which names no hidden dependent."""
    warm: ClassVar[bool] = False
    """Whether workloads are measured after a first run, and not in it."""
    needs_gates: ClassVar[bool] = True
    """Whether each dependent must have tests, because nothing else checks behaviour."""
    _folder: Path = PrivateAttr()
    _suites: dict[str, Suite] = PrivateAttr(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a world's folder.

        Raises:
            TaskError: The manifest is missing or invalid.
        """
        world = read_manifest(folder / MANIFEST, cls)
        world._folder = folder
        return world

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        names = [package.name for package in self.packages]
        used = [name for package in self.packages for name in package.requires]
        for name in used + [name for dependent in self.hidden for name in dependent.uses]:
            if name not in names:
                raise ValueError(unknown("package", name, names))
        names += [dependent.name for dependent in self.hidden]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0]} is listed twice.")
        return self

    @property
    def folder(self) -> Path:
        """Where it was read from."""
        return self._folder

    @functools.cached_property
    def hash(self) -> str:
        """Changes whenever the manifest, a workload or a test does."""
        return cache.digest(self.model_dump(), fingerprint(read_checks(self.folder / CHECKS)))

    @functools.cached_property
    def origins(self) -> dict[str, Origin]:
        """Each package's starting repository."""
        return {package.name: Origin(package.repository()) for package in self.packages}

    @functools.cached_property
    def optimisations(self) -> dict[str, Optimisation]:
        """The reference optimisations by package, if the world has any."""
        paths = {p.name: self.folder / "reference" / f"{p.name}.toml" for p in self.packages}
        return {name: read_optimisation(at) for name, at in paths.items() if at.exists()}

    def optimised(self, name: str) -> Optimised:
        """A package's repository with its reference optimisation applied."""
        package = self.package(name)
        return self.optimisations[name].apply(package.repository(), package.import_root)

    def reference_repositories(self) -> dict[str, Files]:
        """Every package's repository, as the whole reference leaves it."""
        trees = {package.name: package.repository() for package in self.packages}
        return trees | {name: self.optimised(name).files for name in self.optimisations}

    def summary(self) -> Summary:
        """Its row in `teamgym tasks list`."""
        return {
            "name": self.name,
            "split": self.split,
            "packages": len(self.packages),
            "hidden": len(self.hidden),
            "workloads": sum(len(dependent.workloads) for dependent in self.hidden),
        }

    def describe(self) -> dict[str, Any]:
        """The manifest, and a folder that holds the optimised repositories."""
        trees = self.reference_repositories()
        files = {f"{name}/{path}": trees[name][path] for name in trees for path in trees[name]}
        return self.model_dump(mode="json") | {"reference_dir": reference_dir(files)}

    def suite(self, dependent: Dependent) -> Suite:
        """A dependent's gate, with the starting packages ahead of those installed."""
        if dependent.name not in self._suites:
            files = dict(self.checks(dependent))
            for name in dependent.uses:
                library = self.package(name).starting_library()
                files |= {f"{self.gate_root(name)}/{path}": library[path] for path in library}
            roots = (".", *map(self.gate_root, dependent.uses))
            self._suites[dependent.name] = Suite(files, self.lock, roots)
        return self._suites[dependent.name]

    @staticmethod
    def gate_root(package: str) -> str:
        """Where a package's library lies in a gate's workspace."""
        return f"maintained/{package}"

    def package(self, name: str) -> Package:
        """The maintained package of this name."""
        return next(package for package in self.packages if package.name == name)

    def checks(self, dependent: Dependent) -> Files:
        """A dependent's workloads and tests: the world's own files, over those of its release."""
        release = Release(**dependent.model_dump(include=set(Release.model_fields)))
        own = own_tests(release, dependent.test_files)
        return {**own, **self.support(), **read_checks(self.folder / CHECKS)}

    @staticmethod
    def support() -> Files:
        """Modules of ours that every workload may import."""
        return {}


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), MANIFEST, World.load)


def identifier(name: str) -> str:
    """A distribution's name as a Python identifier."""
    return name.replace("-", "_").replace(".", "_")


def read_checks(folder: Path) -> Files:
    """A user's workloads and tests. Python files read the same whatever editor saved them."""
    return {
        path: File(read_text(folder / path).encode()) if path.endswith(".py") else file
        for path, file in read_files(folder).items()
        if "__pycache__" not in path
    }


@functools.lru_cache(maxsize=32)
def own_tests(release: Release, patterns: tuple[str, ...]) -> Files:
    """The files of a release that match `patterns`. A leading ! takes files out."""
    files = release.files() if patterns else {}
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return {
        path: file
        for path, file in files.items()
        if _matches(path, wanted) and not _matches(path, unwanted)
    }


def _matches(path: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch.fnmatchcase(path, pattern) for pattern in patterns)


@functools.lru_cache(maxsize=64)
def _repository(package: Package) -> Files:
    omitted = tuple(f"{folder}/" for folder in package.omit)
    return {path: file for path, file in package.files().items() if not path.startswith(omitted)}
