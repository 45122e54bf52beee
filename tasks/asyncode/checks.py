"""What validation proves of a task, apart from playing it."""

import dataclasses
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from teamgym.folders import Files
from teamgym.grading import Grader, Suite
from teamgym.grading.reports import PytestRun
from teamgym.sandbox import Backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode import leaks
from teamgym.tasks.asyncode.manifest import Dependency, by_file
from teamgym.tasks.asyncode.task import AsynCodeTask
from teamgym.tasks.catalogue import Check

REPEATS = 3
_SIDES = ("upstream", "downstream", "integrated")


class AblationGrader:
    """Grades the reference with some files put back to their start, to see which tests need them.

    The factory and validation both use it, so they share cached verdicts.
    """

    def __init__(self, backend: Backend, reference: Suite, unfinished: Files) -> None:
        self.grader, self.unfinished = Grader(backend, reference), unfinished

    def passing(
        self, tests: Sequence[str], without: Iterable[str] = (), repeat: int = 0
    ) -> frozenset[str]:
        """The tests that pass with the files named in `without` put back to their start."""
        changes = {path: self.unfinished[path] for path in without}
        return self.grader.grade(changes, by_file(tests), repeat=repeat).passed

    def passes(self, tests: Sequence[str], without: Iterable[str] = ()) -> bool:
        """Whether a list passes when nothing else runs."""
        return self.passing(tests, without).issuperset(tests)


def checks(task: AsynCodeTask, backend: Backend) -> Iterator[Check]:
    """Each claim about a task, as it is tried."""
    manifest = task.manifest
    ablation = AblationGrader(
        backend,
        dataclasses.replace(task.suite, files=task.reference),
        {path: task.start[path] for path in task.owned},
    )
    dependencies = manifest.dependencies
    lists = {f"{each.id} ({side})": getattr(each, side) for each in dependencies for side in _SIDES}
    tests = sorted({*manifest.tests, *(test for each in lists.values() for test in each)})

    runs = [ablation.passing(tests, repeat=repeat) for repeat in range(REPEATS)]
    yield Check.unless(
        "the reference passes everything three times",
        [test for test in tests if not all(test in run for run in runs)],
    )

    start = ablation.grader.outcomes(ablation.unfinished, tests)
    if manifest.imported_from:  # The rest are promises of our factory, which others don't make.
        yield _resolves_nothing(start, {each.id: each.integrated for each in dependencies})
        return
    if manifest.previous is None:
        collected = {test.partition("[")[0] for test in start.outcomes}
        absent = [
            test for test in tests if "::" in test and test.partition("[")[0] not in collected
        ]
        yield Check.unless("the start state imports and collects", absent)
    else:  # Tests of the new release may import names that the old one lacks.
        yield _imports(task, ablation.grader)
    yield _resolves_nothing(start, lists)

    lacking = {agent: ablation.passing(tests, task.files_of([agent])) for agent in manifest.agents}
    for end in ("producer", "consumer"):
        yield Check.unless(
            f"each dependency fails without its {end}'s work",
            [d.id for d in dependencies if lacking[getattr(d, end)].issuperset(d.integrated)],
        )
    yield Check.unless(
        "a list's verdict is the same alone as among all the tests",
        [name for name, each in lists.items() if ablation.passes(each) != runs[0].issuperset(each)]
        + [
            f"{each.id} without {agent}"
            for each in dependencies
            for agent in (each.producer, each.consumer)
            if ablation.passes(each.integrated, task.files_of([agent]))
            != lacking[agent].issuperset(each.integrated)
        ],
    )
    yield Check.unless(
        "no two dependencies have the same checker", _with_shared_checker(dependencies)
    )
    yield Check.unless("every unfinished function has exactly one owner", _ownership_faults(task))
    yield Check.unless(
        "every agent takes part in a dependency",
        sorted(manifest.agents.keys() - {end for d in dependencies for end in _ends(d)}),
    )
    older = [*task.owned, *manifest.retired] if manifest.previous else []
    found = leaks.search(ablation.grader, task.reference, ablation.unfinished, older)
    yield Check.unless(
        "a search of the sandbox finds no removed body",
        [f"{body.name} of {body.path} is in {paths[0]}" for body, paths in found.items()],
    )


def _resolves_nothing(start: PytestRun, lists: Mapping[str, Sequence[str]]) -> Check:
    resolved = [name for name, tests in lists.items() if start.passed(tests).issuperset(tests)]
    if start.tampered or not start.complete:
        resolved.append("its run is not sound")
    return Check.unless("the start state resolves nothing", resolved)


def _imports(task: AsynCodeTask, grader: Grader) -> Check:
    roots = [f"{root}/" for root in task.manifest.import_roots]
    inner = {next((p.removeprefix(r) for r in roots if p.startswith(r)), p) for p in task.owned}
    packages = sorted({path.partition("/")[0].removesuffix(".py") for path in inner})
    with Pool.shared().lease(grader.backend, grader.spec) as sandbox:
        sandbox.load(task.start)
        ending = sandbox.run(shlex.join(["python3", "-c", f"import {', '.join(packages)}"]))
    return Check("the start state imports", ending.ok, ending.output.strip().rpartition("\n")[2])


def _ends(dependency: Dependency) -> tuple[str, str]:
    return dependency.producer, dependency.consumer


def _with_shared_checker(dependencies: Sequence[Dependency]) -> list[str]:
    """The integrated list alone decides the score, so sharing it is enough to count twice."""
    uses = Counter(frozenset(each.integrated) for each in dependencies)
    return [each.id for each in dependencies if uses[frozenset(each.integrated)] > 1]


def _ownership_faults(task: AsynCodeTask) -> list[str]:
    owners = Counter(task.files_of(task.manifest.agents))
    unfinished = [path for path, file in task.start.items() if file != task.reference[path]]
    return [f"{path} has {owners[path]} owners" for path in unfinished if owners[path] != 1] + [
        f"{agent} owns nothing unfinished"
        for agent in task.manifest.agents
        if set(task.files_of([agent])).isdisjoint(unfinished)
    ]
