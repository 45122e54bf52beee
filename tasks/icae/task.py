"""An ICAE task, and the catalogue of them."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from teamgym import cache
from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.schema import read_text
from teamgym.tasks.catalogue import Catalogue, read_manifest, reference_dir
from teamgym.tasks.icae import knowledge, protocol
from teamgym.tasks.icae.cases import Case, Scenario, count_cases, read_cases
from teamgym.tasks.icae.reference import SUFFIXES, reference
from teamgym.tasks.icae.schema import IcaeManifest

MANIFEST, CASES = "task.toml", "cases.jsonl"


class IcaeTask:
    """A task folder. Only `reference` needs the package, which it fetches at first use."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.manifest = read_manifest(folder / MANIFEST, IcaeManifest)
        self.split = self.manifest.split

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """The recorded cases.

        Raises:
            TaskError: No hidden case has been recorded.
        """
        path = self.folder / CASES
        cases = read_cases(path) if path.exists() else ()
        if not any(case.scored for case in cases):
            raise TaskError(
                f"{path} has no native or enhanced case. Write calls in inputs.txt, and record "
                f"them with: teamgym tasks make icae --out {self.folder}"
            )
        return cases

    @cached_property
    def scenarios(self) -> tuple[Scenario, ...]:
        """The cases, as the grader takes them."""
        return tuple(case.scenario() for case in self.cases)

    @property
    def fallback(self) -> str:
        """What the user says when no record answers."""
        return self.manifest.fallback

    @cached_property
    def records(self) -> tuple[knowledge.UserRecord, ...]:
        """All that the simulated user knows."""
        return knowledge.records(self.manifest, self.scenarios)

    @cached_property
    def hash(self) -> str:
        """Changes whenever the manifest, the adapter or a case does."""
        adapter = read_text(self.folder / f"adapter{SUFFIXES[self.manifest.language]}")
        cases = [case.model_dump() for case in self.cases]
        return cache.digest(self.manifest.model_dump(), adapter, cases)

    def brief(self, level: knowledge.Level) -> str:
        """What the agent is told of the project at `level`."""
        manifest, details = self.manifest, knowledge.stated(self.records, level)
        return knowledge.brief(manifest.brief, protocol.DESCRIPTION, manifest.operations, details)

    def hidden(self, level: knowledge.Level) -> list[str]:
        """The ids of the constraints that the brief leaves out."""
        return knowledge.hidden(self.records, level)

    def reference(self, ignoring: Collection[str] = ()) -> Files:
        """The reference solution, with the mutants of the constraints that have these ids."""
        constraints = [c for c in self.manifest.constraints if c.id in ignoring]
        return reference(self.folder, self.manifest, constraints)

    def summary(self) -> dict[str, object]:
        """A row of `teamgym tasks list`."""
        source = self.manifest.sources[0]
        return {
            "name": self.name,
            "split": self.split,
            "field": self.manifest.field,
            "package": f"{source.registry}:{source.name}=={source.version}",
            "constraints": len(self.manifest.constraints),
            "cases": count_cases(self.folder / CASES),
        }

    def describe(self) -> dict[str, object]:
        """What `teamgym tasks show` prints: the manifest, the cases and `reference_dir`."""
        folder = reference_dir(self.reference())
        manifest = self.manifest.model_dump(mode="json")
        for constraint in manifest["constraints"]:
            constraint["cases"] = [c.id for c in self.cases if constraint["id"] in c.needs]
        cases = [case.model_dump(mode="json") for case in self.cases]
        return {"name": self.name, **manifest, "cases": cases, "reference_dir": folder}


CATALOGUE = Catalogue(Path(__file__).with_name("catalogue"), MANIFEST, IcaeTask)
