"""A task of `asyncode_v1`, and the trees that follow from it."""

import dataclasses
import functools
import posixpath
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from teamgym import cache
from teamgym.errors import TaskError
from teamgym.folders import File, Files
from teamgym.grading import Suite
from teamgym.observing import Rewriter, rewritten
from teamgym.observing.study import repeated_places
from teamgym.tasks import asyncode
from teamgym.tasks.asyncode import AsynCodeTask, stubs
from teamgym.tasks.asyncode.briefs import complete_problem
from teamgym.tasks.asyncode.v1 import changes
from teamgym.tasks.asyncode.v1.examples import with_examples
from teamgym.tasks.asyncode.v1.manifest import FILENAME, FORMAT, Checks
from teamgym.tasks.catalogue import Catalogue, read_manifest
from teamgym.tasks.index import Summary


class CheckedTask(AsynCodeTask):
    """A `_v0` task with hidden checks. Its `manifest` is that task's, with new dependencies.

    Args:
        folder: The folder that holds `checks.json`.
        base: The `_v0` task.
        checks: The contents of `checks.json`.
    """

    def __init__(self, folder: Path, base: AsynCodeTask, checks: Checks) -> None:
        self.folder, self.base, self.checks = folder, base, checks
        self.name, self.split = base.name, base.split
        self.manifest = base.manifest.model_copy(
            update={"dependencies": checks.dependencies, "tests": tuple(checks.tests), "drift": ()}
        )
        self.changes = changes.read(folder, base.package, self.name, self.owner_of)
        """The realistic amendments that were written for its library, and cross its owners."""
        self.hash = cache.digest(
            checks.model_dump(mode="json", exclude_defaults=True),
            [change.model_dump() for change in self.changes],
        )

    @classmethod
    def read(cls, folder: Path) -> "CheckedTask":
        """The task in `folder`.

        Raises:
            TaskError: A file is missing or invalid, or the checks are of another `task.json`.
        """
        checks = read_manifest(folder / FILENAME, Checks, FORMAT)
        base = asyncode.CATALOGUE.load(checks.base) if checks.base else AsynCodeTask.read(folder)
        if base.hash != checks.base_hash:
            raise TaskError(
                f"{folder / FILENAME} was made for another version of its task. "
                f"Make it again: teamgym tasks make asyncode_v1 {folder}"
            )
        return cls(folder, base, checks)

    @functools.cached_property
    def reference(self) -> Files:
        """The whole tree, with the library as published and the tests as agents have them."""
        return with_examples(self.base.reference, self.checks.examples)

    @functools.cached_property
    def start(self) -> Files:
        """The whole tree as agents first see it, when every body is removed."""
        if self.manifest.previous:
            return {**self.reference, **{path: self.base.start[path] for path in self.owned}}
        return {**self.reference, **self.without(self.checks.functions)}

    def without(self, functions: Iterable[str]) -> dict[str, File]:
        """The owned files of the reference, less the bodies of these `path::name` functions."""
        removed, files = set(functions), {}
        for path in sorted(self.owned):
            file = self.reference[path]
            names = {function.name for function in stubs.functions(file.data)}
            keep = {name for name in names if f"{path}::{name}" not in removed}
            files[path] = file._replace(data=stubs.stub(file.data, keep))
        return files

    @functools.cached_property
    def hidden_suite(self) -> Suite:
        """The starting tree, with tests that write down values and expect none."""
        checks = self.checks
        repeated = repeated_places(each for test in checks.tests.values() for each in test.hard)
        rewriter = Rewriter(set(checks.opaque), {site.call for site in checks.sites}, repeated)
        return rewritten(dataclasses.replace(self.suite, files=self.start), self.owned, rewriter)

    @functools.cached_property
    def problem_statement(self) -> str:
        """The opening of each brief, with the private attributes that owners must share."""
        return complete_problem(self)

    @property
    def variables(self) -> tuple[tuple[str, str], ...]:
        """As for `_v0`, but an agent's `pytest` leaves out the tests that nothing can pass."""
        variables = dict(super().variables)
        options = shlex.join(f"--deselect={test}" for test in self.checks.unpassable)
        variables["PYTEST_ADDOPTS"] = f"{variables['PYTEST_ADDOPTS']} {options}".strip()
        return tuple(variables.items())

    @functools.cached_property
    def owner_of(self) -> dict[str, str]:
        """The agent that owns each file."""
        return {path: agent for agent in self.manifest.agents for path in self.files_of([agent])}

    def functions_run_by(self, test: str) -> list[str]:
        """The removable functions that a test runs on the reference."""
        bits = int(self.checks.tests[test].runs, 16)
        return [name for place, name in enumerate(self.checks.functions) if bits >> place & 1]

    def summary(self) -> Summary:
        """A row of `teamgym tasks list`."""
        row = super().summary()
        del row["driftable"]
        return row | {"hard_checks": sum(bool(test.hard) for test in self.checks.tests.values())}

    def describe(self) -> dict[str, Any]:
        """What `teamgym tasks show` prints. `reference_dir` is the library as published."""
        return self.base.describe() | {
            **self.manifest.model_dump(mode="json"),
            "driftable": False,
            "package": self.package,
            "removed_functions": list(self.checks.functions),
            "dropped_dependencies": self.checks.dropped,
            "realistic_changes": [change.name for change in self.changes],
        }


def module_name(path: str, import_roots: Collection[str]) -> str:
    """What the file at `path` is imported as."""
    roots = [f"{posixpath.normpath(root)}/" for root in import_roots]
    inner = next((path.removeprefix(root) for root in roots if path.startswith(root)), path)
    return inner.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


CATALOGUE = Catalogue(
    Path(__file__).parents[1] / "catalogue_v1",
    FILENAME,
    CheckedTask.read,
    remedy="To give an asyncode_v0 task one: teamgym tasks make asyncode_v1 FOLDER",
)
