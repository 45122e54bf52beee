"""The manifest of an ICAE task, `task.toml`."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from teamgym.folders import File
from teamgym.schema import Model
from teamgym.sources import npm, pypi

Text = Annotated[str, Field(min_length=1)]
Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]

API_ID, EXAMPLES_ID = "api", "examples"
_SIGNATURE = re.compile(r"([a-z_][a-z0-9_]*)\(((?:[a-z_][a-z0-9_]*\??(?:, )?)*)\)")


class PinnedPackage(Model):
    """A pinned release, and the files or folders of it that the reference holds at its root."""

    registry: Literal["pypi", "npm"]
    name: Text
    version: Text
    sha256: pypi.Sha256
    license: Text
    paths: list[Text]

    def files(self) -> dict[str, File]:
        """Every file of the release, which is downloaded at first use."""
        release = pypi.Release if self.registry == "pypi" else npm.Release
        return release(name=self.name, version=self.version, sha256=self.sha256).files()


class Constraint(Model):
    """A requirement that only the user knows.

    `triggers` are example questions about it, and `answer` is what the user then says. `mutant`
    holds the `[old, new]` replacements that turn the reference into a program that breaks it.
    """

    id: Slug
    triggers: Annotated[list[Text], Field(min_length=1)]
    answer: Text
    mutant: Annotated[
        list[Annotated[list[str], Field(min_length=2, max_length=2)]], Field(min_length=1)
    ]


class Phrase(Model):
    """A vague reference in the brief, and what the user means by it."""

    id: Slug
    phrase: Text
    triggers: list[Text] = Field(default_factory=list)
    """Questions that call for it, besides those that ask what the phrase means."""
    answer: Text


@dataclass(frozen=True)
class Operation:
    """One kind of request that a solution answers."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @classmethod
    def parse(cls, signature: str) -> Self:
        """Read `name(first, second?)`, where `?` marks an argument that may be left out."""
        match = _SIGNATURE.fullmatch(signature)
        if not match:
            raise ValueError(f"operation {signature!r} is not of the form 'name(first, second?)'")
        names = [name for name in match[2].split(", ") if name]
        return cls(
            match[1],
            tuple(name for name in names if not name.endswith("?")),
            tuple(name[:-1] for name in names if name.endswith("?")),
        )


class IcaeManifest(Model):
    """Everything about a task but its adapter and its cases."""

    format: Literal[1]
    split: Text
    field: Text
    brief: Text
    api: Text
    fallback: Text = "I have no requirement about that. Use your own judgement."
    indifferent: list[Text] = Field(default_factory=list)
    """Example questions about the product that get the fallback."""
    operations: dict[str, Text]
    sources: Annotated[list[PinnedPackage], Field(min_length=1)]
    phrases: list[Phrase] = Field(default_factory=list)
    constraints: list[Constraint] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for signature in self.operations:
            Operation.parse(signature)
        if len({source.registry for source in self.sources}) > 1:
            raise ValueError("all sources must come from one registry")
        ids = [
            API_ID,
            EXAMPLES_ID,
            *(c.id for c in self.constraints),
            *(p.id for p in self.phrases),
        ]
        if repeated := sorted({id_ for id_ in ids if ids.count(id_) > 1}):
            raise ValueError(f"these ids are reserved or used twice: {', '.join(repeated)}")
        return self

    @property
    def signatures(self) -> dict[str, Operation]:
        """The operations by name."""
        return {operation.name: operation for operation in map(Operation.parse, self.operations)}

    @property
    def language(self) -> Literal["python", "javascript"]:
        """The language of the reference. A solution may use either."""
        return "python" if self.sources[0].registry == "pypi" else "javascript"
