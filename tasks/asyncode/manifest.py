"""The file that defines a task."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from teamgym.errors import unknown
from teamgym.schema import Model
from teamgym.sources.environments import Pin
from teamgym.sources.pypi import Release
from teamgym.tasks.asyncode.drift import Interface

FILENAME = "task.json"
FORMAT = 1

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


def _expand(tests: object) -> object:
    if isinstance(tests, dict) and all(isinstance(names, str) for names in tests.values()):
        return [f"{holder}::{name}" for holder, names in tests.items() for name in names.split()]
    return tests


def _check_inside(path: str) -> str:
    if path.startswith("/") or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} must be a relative path with no `..`.")
    return path


Tests = Annotated[tuple[str, ...], BeforeValidator(_expand), Field(min_length=1)]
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
    source: Release | Inside
    """A release on PyPI, or a folder within the task's own that holds the project."""
    previous: Release | None = None
    """The release that owned files start from. Without one, they start with bodies removed."""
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
    agents: dict[str, Assignment] = Field(min_length=2, max_length=4)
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
        for dependency in self.dependencies:
            for end in (dependency.producer, dependency.consumer):
                if end not in ids:
                    problem = unknown("agent", end, ids)
                    raise ValueError(f"In the dependency {dependency.id}: {problem}")
            if dependency.producer == dependency.consumer:
                raise ValueError(f"The dependency {dependency.id} must join two different agents.")
        return self
