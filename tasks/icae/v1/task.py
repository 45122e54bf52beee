"""An `icae_v1` task as it is stored, before any draw, and the catalogue of them."""

import gzip
import json
import shlex
import zlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from teamgym import cache
from teamgym.errors import TaskError, unknown
from teamgym.folders import File, Files
from teamgym.schema import Model, check_format, read_data, read_text
from teamgym.tasks.catalogue import Catalogue, reference_dir
from teamgym.tasks.icae import task as v0
from teamgym.tasks.icae.cases import Request, Tier
from teamgym.tasks.icae.languages import ENTRY, LANGUAGES
from teamgym.tasks.icae.reference import SUFFIXES, package_code
from teamgym.tasks.icae.task import MANIFEST
from teamgym.tasks.icae.v1.schema import RESET, Draw, DrawnManifest

CASES, COVERAGE = "cases.jsonl.gz", "coverage.json"
HARNESS = Path(__file__).with_name("harness")

_COVERAGE_TYPE: TypeAdapter[dict[str, list[int]]] = TypeAdapter(
    Annotated[dict[str, list[int]], Field(min_length=1)]
)


class StoredCase(Model):
    """A line of `cases.jsonl.gz`. It has no outputs, since those depend on the draw."""

    id: str
    tier: Tier
    needs: list[str]
    """The constraints for which another choice was seen to change a response."""
    requests: list[Request]


class DrawnTask:
    """A task folder. Only `reference` needs the package, which it fetches at first use."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        path = folder / MANIFEST
        data = read_data(path)
        check_format(data.get("format", 2), 2, path)
        if data.get("format") == 1:
            raise TaskError(f"{path} has format 1, so it is a task for icae_v0.")
        self.base = _base(data, path)
        self.manifest = DrawnManifest.parse(_inherit(data, self.base) if self.base else data, path)
        self.split = self.manifest.split

    @cached_property
    def cases(self) -> tuple[StoredCase, ...]:
        """The recorded cases.

        Raises:
            TaskError: The file is damaged, or no hidden case has been recorded.
        """
        path, cases = self.folder / CASES, []
        for number, line in enumerate(self._case_lines(), 1):
            try:
                cases.append(StoredCase.model_validate_json(line))
            except ValidationError as error:
                raise self._unrecorded(
                    f"{path}, line {number}: {error.errors()[0]['msg']}"
                ) from None
        if all(case.tier == "public" for case in cases):
            raise self._unrecorded(f"{path} has no native or enhanced case")
        return tuple(cases)

    @cached_property
    def coverage(self) -> dict[str, list[int]]:
        """For each file of the reference, the numbers of the lines that the cases run.

        Raises:
            TaskError: The file is missing or damaged.
        """
        path = self.folder / COVERAGE
        try:
            return _COVERAGE_TYPE.validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise self._unrecorded(f"{path} is missing or damaged") from None

    @cached_property
    def adapter(self) -> str:
        """The text of its adapter, or of its base's if it has none."""
        name = f"adapter{SUFFIXES[self.manifest.language]}"
        inherits = self.base and not (self.folder / name).exists()
        return read_text((self.base.folder if self.base and inherits else self.folder) / name)

    @cached_property
    def hash(self) -> str:
        """Changes whenever the manifest, the adapter, a case or the coverage does."""
        cases = json.dumps([case.model_dump() for case in self.cases])
        return cache.digest(self.manifest.model_dump_json(), self.adapter, cases, self.coverage)

    def opened(self, requests: list[Request]) -> list[Request]:
        """A case's requests as they are sent: in a project, a reset comes first."""
        return [{"op": RESET, "args": {}}, *requests] if self.manifest.project else requests

    def reference(self, draw: Draw, *, patched: bool = True) -> Files:
        """A project that does what the user of `draw` wants. It starts from `run.sh`.

        Raises:
            TaskError: A patch doesn't apply.
        """
        rules = json.dumps(self.manifest.values(draw), indent=1)
        texts = {**(self._patched if patched else self._unpatched), "rules.json": rules}
        return {path: File(text.encode()) for path, text in sorted(texts.items())}

    def summary(self) -> dict[str, object]:
        """A row of `teamgym tasks list`."""
        source = self.manifest.sources[0]
        return {
            "name": self.name,
            "split": self.split,
            "field": self.manifest.field,
            "package": f"{source.registry}:{source.name}=={source.version}",
            "project": self.manifest.project,
            "constraints": len(self.manifest.constraints),
            "cases": len(self._case_lines()),
        }

    def describe(self) -> dict[str, object]:
        """What `teamgym tasks show` prints. `reference_dir` has the package's own choices."""
        manifest = self.manifest.model_dump(mode="json")
        manifest["constraints"] = [
            {"id": id_, **constraint, "cases": [c.id for c in self.cases if id_ in c.needs]}
            for id_, constraint in manifest["constraints"].items()
        ]
        return {
            "name": self.name,
            **manifest,
            "draws": self.manifest.draws,
            "cases": [case.model_dump(mode="json") for case in self.cases],
            "reference_dir": reference_dir(self.reference(self.manifest.package_draw())),
        }

    def _case_lines(self) -> list[bytes]:
        path = self.folder / CASES
        try:
            return gzip.decompress(path.read_bytes()).splitlines() if path.exists() else []
        except (OSError, EOFError, zlib.error) as error:
            raise self._unrecorded(f"{path} can't be read ({error})") from None

    def _unrecorded(self, problem: str) -> TaskError:
        command = f"teamgym tasks make icae_v1 --out {shlex.quote(str(self.folder))}"
        return TaskError(f"{problem}. Record the task with: {command}")

    @cached_property
    def _unpatched(self) -> dict[str, str]:
        manifest, suffix = self.manifest, SUFFIXES[self.manifest.language]
        texts = {p: text for source in manifest.sources for p, text in package_code(source).items()}
        ours = {
            f"adapter{suffix}": self.adapter,
            f"main{suffix}": read_text(HARNESS / f"main{suffix}.txt"),
            ENTRY: f"exec {LANGUAGES[manifest.language].run}\n",
        }
        if taken := sorted(texts.keys() & ours.keys()):
            raise TaskError(
                f"{self.folder}: the reference needs the name {taken[0]}. List its folder instead."
            )
        return texts | ours

    @cached_property
    def _patched(self) -> dict[str, str]:
        texts = self._unpatched
        for id_, constraint in self.manifest.constraints.items():
            for old, new in constraint.patches:
                if not old or not any(old in text for text in texts.values()):
                    raise TaskError(
                        f"{self.folder}: a patch of {id_} replaces {old!r}, which is not in the "
                        "reference, or which an earlier patch has replaced."
                    )
                texts = {path: text.replace(old, new) for path, text in texts.items()}
        return texts


def _base(data: dict[str, Any], path: Path) -> v0.IcaeTask | None:
    if "base" not in data:
        return None
    if data["base"] not in v0.CATALOGUE.names():
        raise TaskError(f"{path}: {unknown('base', data['base'], v0.CATALOGUE.names())}")
    return v0.CATALOGUE.load(data["base"])


def _inherit(data: dict[str, Any], base: v0.IcaeTask) -> dict[str, Any]:
    """Fill in what a manifest leaves to its base.

    Operations, phrases and indifferent questions are added or amended one by one. A constraint or a
    phrase with the id of one of the base's adds to that one's triggers. The base's other
    constraints are dropped.
    """
    old = base.manifest.model_dump(exclude={"format", "constraints", "phrases"})
    phrases = {p.id: p.model_dump(exclude={"id"}) for p in base.manifest.phrases}
    triggers = {c.id: c.triggers for c in base.manifest.constraints}
    try:
        for id_, phrase in data.get("phrases", {}).items():
            inherited = phrases.get(id_, {})
            asked_as = inherited.get("triggers", []) + phrase.get("triggers", [])
            phrases[id_] = inherited | phrase | {"triggers": asked_as}
        constraints = {
            id_: constraint | {"triggers": triggers.get(id_, []) + constraint.get("triggers", [])}
            for id_, constraint in data.get("constraints", {}).items()
        }
        added = {
            "operations": old["operations"] | data.get("operations", {}),
            "indifferent": old["indifferent"] + data.get("indifferent", []),
        }
    except (AttributeError, TypeError):  # Something isn't a table. Parsing will say what.
        return old | data
    return old | data | added | {"phrases": phrases, "constraints": constraints}


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), MANIFEST, DrawnTask)
