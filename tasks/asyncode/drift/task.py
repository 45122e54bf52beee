"""A task as it is graded once some of its interfaces are renamed."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from teamgym.folders import File, Files
from teamgym.grading import Suite
from teamgym.tasks.asyncode.drift import Rename, old_names
from teamgym.tasks.asyncode.drift.rewrite import renamed
from teamgym.tasks.asyncode.manifest import Dependency, Manifest
from teamgym.tasks.asyncode.task import AsynCodeTask


@dataclass(frozen=True)
class DriftedTask:
    """What renames change in a task."""

    tests: Files
    """The test files that differ from the start's, and the check that the old names are gone."""
    manifest: Manifest
    """With that check in the lists of the dependencies that each rename breaks."""
    suite: Suite


@functools.lru_cache(maxsize=256)
def drifted(task: AsynCodeTask, renames: tuple[Rename, ...]) -> DriftedTask:
    """The tests, manifest and suite of `task` after these renames."""
    manifest = task.manifest
    tests = {
        path: file
        for path in paths_of_tests(task)
        if (file := renamed(path, task.start[path], renames)) != task.start[path]
    }
    tests[old_names.PATH] = old_names.check_file(renames, manifest.import_roots)
    changes = {
        "tests": (*manifest.tests, *map(old_names.check_id, renames)),
        "dependencies": tuple(_with_checks(each, renames) for each in manifest.dependencies),
    }
    suite = dataclasses.replace(task.suite, files={**task.start, **tests})
    return DriftedTask(tests, manifest.model_copy(update=changes), suite)


def reference(
    task: AsynCodeTask, paths: Iterable[str], renames: Sequence[Rename]
) -> dict[str, File]:
    """These files of the reference, as written by someone who knows of `renames`."""
    return {path: renamed(path, task.reference[path], renames) for path in paths}


def paths_of_tests(task: AsynCodeTask) -> list[str]:
    """The test modules, with their fixtures and helpers."""
    modules = {test.partition("::")[0] for test in task.manifest.tests}
    return [
        path
        for path in task.start
        if path.endswith(".py")
        and path not in task.owned
        and (path in modules or any(p.startswith(("test", "conftest")) for p in path.split("/")))
    ]


def _with_checks(dependency: Dependency, renames: Sequence[Rename]) -> Dependency:
    """An alias would let a stale consumer pass, so the check goes wherever that consumer fails."""
    breaking = [rename for rename in renames if dependency.id in rename.interface.breaks]
    own = [rename for rename in breaking if rename.interface.producer == dependency.producer]
    lists = {
        "integrated": (*dependency.integrated, *map(old_names.check_id, breaking)),
        "upstream": (*dependency.upstream, *map(old_names.check_id, own)),
    }
    return dependency.model_copy(update=lists)
