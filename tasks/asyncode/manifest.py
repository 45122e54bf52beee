"""The file that defines a task."""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from teamgym.errors import unknown
from teamgym.grading.suite import GradingName
from teamgym.schema import Model
from teamgym.sources.environments import Pin
from teamgym.sources.git import Commit
from teamgym.sources.pypi import Release
from teamgym.tasks.asyncode.drift import Interface

FILENAME = "task.json"
FORMAT = 1
MOST_AGENTS = 8
INTEGRATOR = "integrator"
"""In an imported task, the end of a dependency that is no one agent's: the tree as a whole."""

Kind = Literal["interface", "api_contract", "shared_state", "integration"]


def by_file(tests: Iterable[str]) -> list[list[str]]:
    """Test ids in one list for each test file."""
    groups: dict[str, list[str]] = {}
    for test in tests:
        groups.setdefault(test.partition("::")[0], []).append(test)
    return list(groups.values())


def compact(tests: Iterable[str]) -> dict[str, str]:
    """Ids of test functions as a manifest stores them: by file or class, between spaces."""
    groups: dict[str, list[str]] = {}
    for test in tests:
        holder, _, name = test.rpartition("::")
        groups.setdefault(holder, []).append(name)
    return {holder: " ".join(names) for holder, names in groups.items()}


def expand(compacted: Mapping[str, str]) -> list[str]:
    """The ids that `compact` was given."""
    return [f"{holder}::{name}" for holder, names in compacted.items() for name in names.split()]


def _expand_if_compact(tests: object) -> object:
    if isinstance(tests, dict) and all(isinstance(names, str) for names in tests.values()):
        return expand(tests)
    return tests


def _check_inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} must be a relative path with no `..`.")
    return path


Tests = Annotated[tuple[str, ...], BeforeValidator(_expand_if_compact), Field(min_length=1)]
"""A list of pytest ids, or the `compact` form of one."""
Inside = Annotated[str, AfterValidator(_check_inside)]


class Assignment(Model):
    """One agent's share of a task: the files that it owns, and the tests that its brief names."""

    role: str
    files: tuple[str, ...] = Field(min_length=1)
    tests: tuple[str, ...]


class Dependency(Model):
    """Something that one agent's code needs of another's, and the tests that check it."""

    id: str
    producer: str
    consumer: str
    kind: Kind
    contract: str
    upstream: Tests
    downstream: Tests
    integrated: Tests


class Manifest(Model):
    """The contents of a task's `task.json`."""

    format: int = FORMAT
    name: str
    split: str = Field(default="test", min_length=1)
    """Any name. The built-in catalogue has `train` and `test`."""
    problem: str
    source: Release | Commit | Inside
    """A release on PyPI, a git commit, or a folder within the task's own that holds the project."""
    released: datetime.date | None = None
    """When the source came out. It moves no score, so the task's hash leaves it out."""
    start: Inside | None = None
    """A folder within the task's own that holds the owned files as they start."""
    imported_from: str = ""
    """The benchmark that defined this task, if it was not the factory."""
    previous: Release | None = None
    """The release that owned files start from. With neither, their bodies are removed."""
    retired: tuple[Inside, ...] = ()
    """Modules that only `previous` has. They stay in the tree, since its others import them."""
    license: str = ""
    remove: tuple[str, ...] = ()
    """Files, and folders ending in a slash, that are left out of the tree."""
    add: dict[Inside, str] = Field(default_factory=dict)
    """Files that an installer would have written, such as the package's metadata."""
    lock: tuple[Pin, ...]
    import_roots: tuple[str, ...] = (".",)
    pytest_options: tuple[str, ...] = ()
    grading: GradingName = "trimmed"
    agents: dict[str, Assignment] = Field(min_length=2, max_length=MOST_AGENTS)
    order: tuple[str, ...]
    """Producers before consumers, with cycles broken by agent id."""
    keep: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By file, the functions whose bodies stay: importing or collecting runs them, or a copy of
    them is in the sandbox anyway."""
    dependencies: tuple[Dependency, ...] = Field(min_length=1)
    tests: Tests
    """The whole test list, behind `success` and `pass_rate`."""
    drift: tuple[Interface, ...] = ()
    """The interfaces that contract drift may rename."""
    left_out: dict[str, int] = Field(default_factory=dict)
    """How many of the project's test functions are not in `tests`, by the reason."""

    @field_validator("agents")
    @classmethod
    def _sort_agents(cls, agents: dict[str, Assignment]) -> dict[str, Assignment]:
        """The order of a JSON object's keys means nothing, and tools often change it."""
        return dict(sorted(agents.items()))

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        ids = [f"dev_{index}" for index in range(len(self.agents))]
        if list(self.agents) != ids:
            raise ValueError(f"`agents` must be {', '.join(ids)}.")
        if sorted(self.order) != ids:
            raise ValueError(f"`order` must list each of {', '.join(ids)} once.")
        owned = Counter(path for share in self.agents.values() for path in share.files)
        for path, owners in owned.items():
            if owners > 1:
                raise ValueError(f"{path} has more than one owner.")
        for name, uses in Counter(dependency.id for dependency in self.dependencies).items():
            if uses > 1:
                raise ValueError(f"Two dependencies have the id {name!r}.")
        if self.start and self.previous:
            raise ValueError("Owned files start from either `start` or `previous`, not both.")
        ends = [*ids, INTEGRATOR] if self.imported_from else ids
        for dependency in self.dependencies:
            for end in (dependency.producer, dependency.consumer):
                if end not in ends:
                    problem = unknown("agent", end, ends)
                    raise ValueError(f"In the dependency {dependency.id}: {problem}")
            if dependency.producer == dependency.consumer and not self.imported_from:
                raise ValueError(f"The dependency {dependency.id} must join two different agents.")
        return self
