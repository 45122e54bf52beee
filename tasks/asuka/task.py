"""A task: the vague request, the hidden criteria, the starting files and the reference app."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import File, read_files, write_files
from teamgym.repo import Origin
from teamgym.schema import Model, read_text
from teamgym.tasks.asuka import marks, script, values
from teamgym.tasks.catalogue import Catalogue, check_vacant, read_manifest, reference_dir

FILENAME = "task.toml"
Kind = Literal["existence", "functionality", "robustness"]
_WEIGHTS: dict[Kind, float] = {"existence": 1, "functionality": 3, "robustness": 2}
_MARKABLE = (".html", ".js", ".jsx", ".css")


class CriterionEntry(Model):
    """One `[criteria.NAME]` table of a manifest."""

    kind: Kind = "functionality"
    weight: PositiveFloat | None = None
    needs: tuple[str, ...] = ()
    says: str
    script: str


class AsukaManifest(Model):
    """The contents of `task.toml`. See docs/asuka-tasks.md."""

    format: Literal[1]
    category: str
    split: str = Field("test", min_length=1)
    request: str
    words: dict[str, str] = Field(default_factory=dict)
    values: dict[str, str] = Field(default_factory=dict)
    routines: dict[str, str] = Field(default_factory=dict)
    criteria: dict[str, CriterionEntry] = Field(min_length=1)

    @field_validator("words")
    @classmethod
    def _check_words(cls, words: dict[str, str]) -> dict[str, str]:
        for name, choices in words.items():
            if not all(choice.strip() for choice in choices.split("|")):
                raise ValueError(f"{name!r} has an empty choice, which any page would match.")
        return words


@dataclass(frozen=True)
class Criterion:
    """A hidden requirement, with its script parsed into outcomes."""

    id: str
    kind: Kind
    weight: float
    needs: tuple[str, ...]
    says: str
    outcomes: tuple[script.Outcome, ...]


@dataclass(frozen=True, eq=False)
class AsukaTask:
    """A loaded task folder."""

    name: str
    folder: Path
    manifest: AsukaManifest
    criteria: tuple[Criterion, ...]
    """Each comes after its prerequisites."""

    @property
    def split(self) -> str:
        return self.manifest.split

    @functools.cached_property
    def hash(self) -> str:
        return cache.digest(self.manifest.model_dump(mode="json"), self.origin.fingerprint)

    @functools.cached_property
    def origin(self) -> Origin:
        """The workspace's first commit."""
        return Origin(read_files(self.folder / "starter"))

    def summary(self) -> dict[str, Any]:
        """A row of `teamgym tasks list`."""
        return {
            "name": self.name,
            "split": self.split,
            "category": self.manifest.category,
            "criteria": len(self.criteria),
            "outcomes": sum(len(criterion.outcomes) for criterion in self.criteria),
        }

    def describe(self) -> dict[str, Any]:
        """What `teamgym tasks show` prints."""
        files = {path: File(data) for path, data in self.reference().items()}
        return {
            "name": self.name,
            **self.manifest.model_dump(mode="json"),
            "requirements": self.requirements(),
            "reference_dir": reference_dir(files),
        }

    def starter(self) -> dict[str, bytes]:
        """The data files that the user hands over with the request."""
        return read_folder(self.folder / "starter")

    def reference(self, without: Collection[str] = ()) -> dict[str, bytes]:
        """The reference app, less the code that the criteria in `without` depend on."""
        files = self.starter() | read_folder(self.folder / "reference")
        for name, source in self._sources().items():
            try:
                files[name] = marks.without(source, without).encode()
            except TaskError as error:
                raise TaskError(f"{self.folder / 'reference' / name}: {error}") from None
        return files

    def features(self) -> set[str]:
        """The criteria that the reference can be built without."""
        return {name for source in self._sources().values() for name in marks.marked(source)}

    def requirements(self) -> str:
        """The full requirements, which the agent never sees."""
        lines = [self.manifest.request.strip(), ""]
        for criterion in self.criteria:
            lines += [f"- {criterion.says}", *(f"  - {each.says}" for each in criterion.outcomes)]
        return "\n".join(lines) + "\n"

    def _sources(self) -> dict[str, str]:
        folder = self.folder / "reference"
        names = [name for name in read_folder(folder) if name.endswith(_MARKABLE)]
        return {name: read_text(folder / name) for name in names}


def read_folder(folder: Path) -> dict[str, bytes]:
    """The contents of each file under `folder`, by relative path."""
    return {path: file.data for path, file in read_files(folder).items()}


def load(folder: Path) -> AsukaTask:
    """Read the task in `folder`. Raises `TaskError`, naming the file and the mistake."""
    path = folder / FILENAME
    manifest = read_manifest(path, AsukaManifest)
    try:
        drawn = values.draw(manifest.values, "")
        criteria = [_criterion(name, manifest, drawn) for name in _ordered(manifest.criteria)]
    except TaskError as error:
        raise TaskError(f"{path}: {error}") from None
    return AsukaTask(folder.name, folder, manifest, tuple(criteria))


def scaffold(folder: Path) -> None:
    """Write a small, valid task into a new or empty folder."""
    try:
        check_vacant(folder)
        write_files(folder, read_files(Path(__file__).with_name("template")))
    except OSError as error:
        raise TaskError(f"Cannot write {folder}: {error.strerror}.") from None


def _criterion(name: str, manifest: AsukaManifest, drawn: dict[str, values.Value]) -> Criterion:
    entry = manifest.criteria[name]
    try:
        outcomes = script.parse(entry.script, manifest.routines)
        remembered = set()
        for step in (step for outcome in outcomes for step in outcome.steps):
            for token in filter(None, (step.item, step.region, step.via)):
                values.substitute(token, drawn)
            script.check_numbers(step.verb, [values.substitute(arg, drawn) for arg in step.args])
            if step.verb == "remember":
                remembered.add(step.args)
            elif step.verb == "changed" and step.args not in remembered:
                raise TaskError("`changed` needs an earlier `remember` of the same thing.")
    except TaskError as error:
        raise TaskError(f"Criterion {name!r}: {error}") from None
    weight = entry.weight or _WEIGHTS[entry.kind]
    return Criterion(name, entry.kind, weight, entry.needs, entry.says, outcomes)


def _ordered(entries: dict[str, CriterionEntry]) -> list[str]:
    """The order of the file, except that prerequisites move ahead of what needs them."""
    order: dict[str, None] = {}

    def place(name: str, path: tuple[str, ...]) -> None:
        if name in path:
            raise TaskError(f"These criteria need each other: {' needs '.join((*path, name))}.")
        if name not in entries:
            raise TaskError(f"Criterion {path[-1]!r}: {unknown('prerequisite', name, entries)}")
        if name not in order:
            for needed in entries[name].needs:
                place(needed, (*path, name))
            order[name] = None

    for name in entries:
        place(name, ())
    return list(order)


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), FILENAME, load)
