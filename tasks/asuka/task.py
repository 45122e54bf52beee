"""A task: the vague request, the hidden criteria, the starting files and the reference app."""

import dataclasses
import functools
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import File, fingerprint, read_files, write_files
from teamgym.repo import Origin
from teamgym.schema import read_data, read_text
from teamgym.tasks.asuka import everyday, marks, script, values
from teamgym.tasks.asuka.manifest import AsukaManifest, CriterionEntry, Kind
from teamgym.tasks.catalogue import Catalogue, check_vacant, read_manifest, reference_dir
from teamgym.tasks.index import Summary

FILENAME = "task.toml"
_HERE = Path(__file__).resolve().parent
_WEIGHTS: dict[Kind, float] = {"existence": 1, "functionality": 3, "robustness": 2}
_KIT_APP = "with_kit.js"
_MARKABLE = (".html", ".js", ".jsx", ".css")


@dataclass(frozen=True)
class Criterion:
    """A hidden requirement, with its script parsed into outcomes."""

    id: str
    kind: Kind
    weight: float
    needs: tuple[str, ...]
    says: str
    outcomes: tuple[script.Outcome, ...]
    late: bool = False
    replaces: tuple[str, ...] = ()

    def steps(self) -> Iterator[script.Step]:
        """Every step of its script, the checks after `or` among them."""
        for outcome in self.outcomes:
            for step in outcome.steps:
                yield step
                yield from step.alternatives


@dataclass(frozen=True, eq=False)
class AsukaTask:
    """A task folder, with its facts drawn from one seed."""

    name: str
    folder: Path
    manifest: AsukaManifest
    criteria: tuple[Criterion, ...]
    """Each comes after its prerequisites. `wanted` gives those of one round."""
    facts: Mapping[str, values.Value] = field(default_factory=dict)

    @property
    def split(self) -> str:
        """The part of the catalogue that it is in."""
        return self.manifest.split

    @functools.cached_property
    def hash(self) -> str:
        """A digest of the manifest and the starter files."""
        return cache.digest(self.manifest.content(), self.origin.fingerprint)

    def reference_hash(self) -> str:
        """A digest of the reference app with its marks, and of the scripts as they are played."""
        files = fingerprint(read_files(self._files_folder / "reference"))
        return cache.digest(files, self._sources(), repr(self.criteria))

    @functools.cached_property
    def origin(self) -> Origin:
        """The workspace's first commit."""
        return Origin(read_files(self._files_folder / "starter"))

    def with_seed(self, seed: int) -> "AsukaTask":
        """This task with the facts of an episode. A task is loaded with those of seed 0."""
        return _draw(self.folder, self.manifest, seed) if self.manifest.facts else self

    def wanted(self, round_number: int) -> tuple[Criterion, ...]:
        """The criteria that hold in a round, counting from 1."""
        if round_number <= 1:
            return tuple(each for each in self.criteria if not each.late)
        replaced = {name for each in self.criteria for name in each.replaces}
        return tuple(each for each in self.criteria if each.id not in replaced)

    def notes(self) -> str:
        """What the user hands over with the request, with the facts filled in."""
        return values.substitute(self.manifest.notes.strip(), self.facts)

    def summary(self) -> Summary:
        """A row of `teamgym tasks list`."""
        return {
            "name": self.name,
            "split": self.split,
            "category": self.manifest.category,
            "criteria": len(self.criteria),
            "outcomes": sum(len(criterion.outcomes) for criterion in self.criteria),
        }

    def describe(self) -> dict[str, object]:
        """What `teamgym tasks show` prints."""
        files = {path: File(data) for path, data in self.reference().items()}
        return {
            "name": self.name,
            **self.manifest.content(),
            "requirements": self.requirements(),
            "reference_dir": reference_dir(files),
        }

    def starter(self) -> dict[str, bytes]:
        """The data files that the user hands over with the request."""
        return read_folder(self._files_folder / "starter")

    def reference(self, without: Collection[str] = ()) -> dict[str, bytes]:
        """The reference app as it finally stands, less the code of the marks in `without`."""
        folder = self._files_folder / "reference"
        files = {name: data for name, data in read_folder(folder).items() if name != _KIT_APP}
        files = self.starter() | files
        for name, source in self._sources().items():
            try:
                files[name] = marks.without(source, without).encode()
            except TaskError as error:
                raise TaskError(f"{folder / name}: {error}") from None
        return files

    def marks(self) -> set[str]:
        """The names of the reference's marks: `NAME` for a criterion, `NAME.2` for an outcome."""
        return {name for source in self._sources().values() for name in marks.marked(source)}

    def features(self) -> set[str]:
        """The criteria that the reference can be built without."""
        return self.marks() & {criterion.id for criterion in self.criteria}

    def late_features(self) -> set[str]:
        """The features that the first round's app must be without."""
        return {criterion.id for criterion in self.criteria if criterion.late}

    def requirements(self) -> str:
        """The full requirements, which the agent never sees."""
        lines = [self.manifest.request.strip(), *filter(None, [self.notes()]), ""]
        for criterion in self.criteria:
            lines += [f"- {criterion.says}", *(f"  - {each.says}" for each in criterion.outcomes)]
        return "\n".join(lines) + "\n"

    @property
    def _files_folder(self) -> Path:
        base = self.manifest.based_on
        return Path(CATALOGUE.locate(base.task)) if base else self.folder

    def _sources(self) -> dict[str, str]:
        """The reference's source files, edited and with the facts filled in."""
        folder, base = self._files_folder / "reference", self.manifest.based_on
        names = [name for name in read_folder(folder) if name.endswith(_MARKABLE)]
        sources = {name: read_text(folder / name) for name in names}
        if _KIT_APP in sources:
            sources["index.html"] = _with_kit(sources.pop(_KIT_APP), self.manifest.criteria)
        for old, new in base.edits if base else ():
            if not any(old in source for source in sources.values()):
                raise TaskError(f"{self.folder / FILENAME}: the reference has no {old!r} to edit.")
            sources = {name: source.replace(old, new) for name, source in sources.items()}
        if base and base.additions:
            sources["index.html"] = _with_additions(sources["index.html"], base.additions)

        def fact(match: re.Match[str]) -> str:
            return str(self.facts.get(match[1], match[0]))

        return {name: re.sub(r"\{\{(\w+)\}\}", fact, text) for name, text in sources.items()}


def read_folder(folder: Path) -> dict[str, bytes]:
    """The contents of each file under `folder`, by relative path."""
    return {path: file.data for path, file in read_files(folder).items()}


def load(folder: Path) -> AsukaTask:
    """Read the task in `folder`. Raises `TaskError`, naming the file and the mistake."""
    manifest = read_manifest(folder / FILENAME, AsukaManifest)
    try:
        manifest = everyday.expanded(manifest)
    except TaskError as error:
        raise TaskError(f"{folder / FILENAME}: {error}") from None
    return _draw(folder, manifest, 0)


def scaffold(folder: Path) -> None:
    """Write a small, valid task into a new or empty folder."""
    try:
        check_vacant(folder)
        write_files(folder, read_files(_HERE / "template"))
    except OSError as error:
        raise TaskError(f"Cannot write {folder}: {error.strerror}.") from None


def _with_kit(app: str, criteria: Collection[str]) -> str:
    kit = marks.only(read_text(_HERE / "kit" / "kit.js"), criteria)
    return read_text(_HERE / "kit" / "index.html").replace("// CODE", f"{kit}\n{app}")


def _with_additions(page: str, additions: str) -> str:
    code = read_text(_HERE / "additions.js").replace("  // ADDITIONS", additions.rstrip())
    page = page.replace(
        "function render() {", "function render() {\n  queueMicrotask(renderAdditions);"
    )
    return page.replace("</script>", f"{code}</script>")


def _draw(folder: Path, manifest: AsukaManifest, seed: int) -> AsukaTask:
    try:
        if manifest.based_on and manifest.based_on.task not in CATALOGUE.names():
            raise TaskError(unknown("task", manifest.based_on.task, CATALOGUE.names()))
        if twice := sorted(manifest.facts.keys() & manifest.values.keys()):
            raise TaskError(f"{twice[0]!r} is both a fact and a value.")
        facts = values.draw(manifest.facts, f"facts/{seed}")
        _check_notes(manifest, facts)
        sample = values.draw(manifest.values, "", facts)
        for choices in manifest.words.values():
            values.substitute(choices, sample)
        criteria = [_criterion(name, manifest, sample) for name in _ordered(manifest.criteria)]
        if facts:
            criteria = [_with_facts(criterion, facts) for criterion in criteria]
    except TaskError as error:
        raise TaskError(f"{folder / FILENAME}: {error}") from None
    if folder.parent == CATALOGUE.root:
        criteria = [_corrected(folder.name, criterion) for criterion in criteria]
    return AsukaTask(folder.name, folder, manifest, tuple(criteria), facts)


def _check_notes(manifest: AsukaManifest, facts: Mapping[str, values.Value]) -> None:
    if doubled := re.search(r"\{(\{\w+\})\}", manifest.notes):
        raise TaskError(f"In the notes write {doubled[1]}. Double braces are for the reference.")
    try:
        values.substitute(manifest.notes, facts)
    except TaskError as error:
        raise TaskError(f"The notes can use only what [facts] has. {error}") from None


def _criterion(name: str, manifest: AsukaManifest, sample: dict[str, values.Value]) -> Criterion:
    entry = manifest.criteria[name]
    weight = entry.weight or _WEIGHTS[entry.kind]
    try:
        outcomes = script.parse(entry.script, manifest.routines)
        criterion = Criterion(
            name, entry.kind, weight, entry.needs, entry.says, outcomes, entry.late, entry.replaces
        )
        _check_steps(criterion, sample)
        if entry.replaces and not entry.late:
            raise TaskError("Only a criterion with `late = true` can replace another.")
        early = [key for key, other in manifest.criteria.items() if not other.late]
        for replaced in entry.replaces:
            if replaced not in early:
                raise TaskError(unknown("earlier criterion", replaced, early))
    except TaskError as error:
        raise TaskError(f"Criterion {name!r}: {error}") from None
    return criterion


def _check_steps(criterion: Criterion, sample: dict[str, values.Value]) -> None:
    remembered = set()
    for step in criterion.steps():
        for token in filter(None, (step.item, step.region, step.via, step.subject)):
            values.substitute(token, sample)
        script.check_numbers(step.verb, [values.substitute(arg, sample) for arg in step.args])
        if step.verb == "remember":
            remembered.add(step.args)
        elif step.verb == "changed" and step.args not in remembered:
            raise TaskError("`changed` needs an earlier `remember` of the same thing.")


def _with_facts(criterion: Criterion, facts: Mapping[str, values.Value]) -> Criterion:
    outcomes = tuple(
        script.Outcome(values.substitute(each.says, facts), each.steps)
        for each in criterion.outcomes
    )
    says = values.substitute(criterion.says, facts)
    return dataclasses.replace(criterion, says=says, outcomes=outcomes)


@functools.cache
def _corrections() -> dict[str, dict[str, dict[str, str]]]:
    corrections: dict[str, dict[str, dict[str, str]]] = read_data(_HERE / "corrections.toml")
    return corrections


def _corrected(task: str, criterion: Criterion) -> Criterion:
    outcomes = list(criterion.outcomes)
    for number, checks in _corrections().get(task, {}).get(criterion.id, {}).items():
        old = outcomes[int(number) - 1]
        [extra] = script.parse(f"> {old.says} => {checks}", {})
        outcomes[int(number) - 1] = script.Outcome(old.says, old.steps + extra.steps)
    return dataclasses.replace(criterion, outcomes=tuple(outcomes))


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


CATALOGUE = Catalogue(_HERE / "catalogue", FILENAME, load)
"""The tasks of `asuka_v0`."""
CATALOGUE_V1 = Catalogue(_HERE / "catalogue_v1", FILENAME, load)
"""The tasks of `asuka_v1`."""
