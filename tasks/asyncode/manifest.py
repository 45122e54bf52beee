"""The file that defines a task."""

from collections import Counter
from typing import Literal, Self

from pydantic import Field, model_validator

from teamgym.errors import unknown
from teamgym.schema import Model
from teamgym.sources.environments import Pin
from teamgym.sources.pypi import Release

FILENAME = "task.json"
FORMAT = 1


class Assignment(Model):
    """One agent's share."""

    role: str
    files: tuple[str, ...] = Field(min_length=1)
    tests: tuple[str, ...]


class Dependency(Model):
    """Something that one agent's code needs of another's, and the tests that check it."""

    id: str
    producer: str
    consumer: str
    kind: Literal["interface", "api_contract", "shared_state", "integration"]
    contract: str
    upstream: tuple[str, ...] = Field(min_length=1)
    downstream: tuple[str, ...] = Field(min_length=1)
    integrated: tuple[str, ...] = Field(min_length=1)


class Manifest(Model):
    format: int = FORMAT
    name: str
    split: str = "test"
    problem: str
    source: Release
    lock: tuple[Pin, ...]
    import_roots: tuple[str, ...] = (".",)
    pytest_options: tuple[str, ...] = ()
    agents: dict[str, Assignment] = Field(min_length=2, max_length=4)
    order: tuple[str, ...]
    """Producers before consumers, with cycles broken by agent id."""
    keep: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By file, the functions whose bodies stay because importing or collecting runs them."""
    dependencies: tuple[Dependency, ...] = Field(min_length=1)
    tests: tuple[str, ...] = Field(min_length=1)
    """The whole test list, behind `success` and `pass_rate`."""

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        ids = [f"dev_{index}" for index in range(len(self.agents))]
        if list(self.agents) != ids:
            raise ValueError(f"`agents` must be {', '.join(ids)}, in that order.")
        if sorted(self.order) != ids:
            raise ValueError(f"`order` must list each of {', '.join(ids)} once.")
        owned = Counter(path for share in self.agents.values() for path in share.files)
        for path in (path for path, owners in owned.items() if owners > 1):
            raise ValueError(f"{path} has more than one owner.")
        for name, uses in Counter(dependency.id for dependency in self.dependencies).items():
            if uses > 1:
                raise ValueError(f"Two dependencies have the id {name!r}.")
        for dependency in self.dependencies:
            for end in {dependency.producer, dependency.consumer} - set(ids):
                raise ValueError(f"In the dependency {dependency.id}: {unknown('agent', end, ids)}")
            if dependency.producer == dependency.consumer:
                raise ValueError(f"The dependency {dependency.id} must join two different agents.")
        return self
