"""All that can be learned of a project before its modules have owners."""

import functools
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.grading import Grader, Suite
from teamgym.grading.suite import GradingName
from teamgym.sandbox import WORKSPACE, Backend
from teamgym.tasks.asyncode import leaks, stubs, trees, upgrades
from teamgym.tasks.asyncode.checks import REPEATS, AblationGrader
from teamgym.tasks.asyncode.factory import concurrency, locking, probe
from teamgym.tasks.asyncode.factory.probe import FunctionId, Trace, TraceReport
from teamgym.tasks.asyncode.factory.project import Project, is_test, parses, read
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe


@dataclass(frozen=True)
class Study:
    """A project's usable tests, its unfinished modules, and which tests need which."""

    project: Project
    suite: Suite
    """Of the reference."""
    remove: tuple[str, ...]
    retired: tuple[str, ...]
    keep: Mapping[str, Collection[str]]
    ablation: AblationGrader
    """Its `unfinished` files are the modules that need an owner."""
    work: Mapping[FunctionId, stubs.Function]
    """The functions that agents must write or change."""
    traces: Mapping[str, Trace]
    """The repeatable tests."""
    needs: Mapping[str, frozenset[str]]
    """By test, the modules whose work it is expected to need."""
    unusable: Mapping[str, str]
    """The other tests, each with the reason."""
    uncollected: Mapping[str, str]
    """The test files that don't import, each with the error."""

    def work_containing(self, site: FunctionId) -> FunctionId | None:
        """The function to be written that `site` is or lies within, if there is one."""
        return _within(site, self.work)


def study(
    backend: Backend,
    source: Files,
    project: Project,
    lock: tuple[str, ...],
    old: Files | None,
    recipe: TaskRecipe,
    grading: GradingName,
    extra_options: tuple[str, ...] = (),
) -> Study:
    """Run a project's tests to learn which are usable, and take out the bodies that they run.

    Args:
        backend: Where sandboxes run.
        source: The project's files.
        project: Their layout.
        lock: The pinned dependencies.
        old: The release to start from. Without one, modules start with their bodies removed.
        recipe: Says which tests may be used.
        grading: The way to run them.
        extra_options: For pytest, besides those that the project's settings call for.

    Raises:
        TaskError: No test is usable.
    """
    options = locking.pytest_options(source, lock, grading) + extra_options
    remove = list(project.byproducts)
    retired = trees.retired(_retired(project, old), old) if old else {}

    def suite() -> Suite:
        files = trees.reference(source, remove, project.metadata) | retired
        return Suite(files, lock, (project.root,), options, grading)

    leave_out = recipe.leave_out
    trace_tests = functools.partial(probe.trace_tests, concurrent=recipe.concurrent_tests)
    first = trace_tests(Grader(backend, suite()), project.modules, project.tests)
    _require_tests(first, project)
    remove += [path for path in first.uncollected if path in project.tests]
    remove += _files_that_keep_too_much(first, source) if old is None else []
    unusable = first.unusable | {
        test: "is left out by the recipe"
        if test.startswith(leave_out)
        else "is in a file that runs much of the library on import"
        for test in first.traces
        if test.startswith((*leave_out, *(f"{path}::" for path in remove)))
    }
    tests = [test for test in first.traces if test not in unusable]
    second = trace_tests(Grader(backend, suite()), project.modules, tests, shuffled=True)
    unusable |= {test: "depends on order or timing" for test in tests if test not in second.traces}
    traces = {test: first.traces[test] for test in tests if test not in unusable}
    for test, trace in traces.items():  # Shared fixtures and caches serve whichever runs first.
        trace.ran |= second.traces[test].ran
        trace.calls |= second.traces[test].calls

    keep: dict[str, set[str]] = {}
    if old is None:
        for holder, sites in (*first.loaded.items(), *second.loaded.items()):
            for site in () if holder in remove else sites:
                keep.setdefault(site.path, set()).update(stubs.nesting(site.name))
    ran = {site for trace in traces.values() for site in trace.ran}
    for _ in range(3):  # A body that stays may itself be the copy of another.
        reference = suite()
        unfinished, work = _unfinished_modules(reference.files, project, keep, old, ran)
        older = [*unfinished, *retired] if old else []
        found = leaks.search(Grader(backend, reference), reference.files, unfinished, older)
        for body, holders in found.items():
            copies = [path.removeprefix(f"{WORKSPACE}/") for path in holders]
            if all(_is_dispensable(path, project) for path in copies):
                remove += copies
            elif old is None:
                inner = stubs.functions(source[body.path].data)
                keep.setdefault(body.path, set()).update(
                    stubs.nesting(body.name), (f.name for f in inner if body.name in f.enclosing)
                )
        if not found:
            break

    ablation = AblationGrader(backend, reference, unfinished)
    unusable |= concurrency.unreliable(
        ablation, traces.keys() & (first.concurrent | second.concurrent)
    )
    traces = {test: trace for test, trace in traces.items() if test not in unusable}
    for _ in range(3):
        runs = [ablation.passing(list(traces), repeat=repeat) for repeat in range(REPEATS)]
        if not (flaky := traces.keys() - frozenset.intersection(*runs)):
            break
        unusable |= dict.fromkeys(flaky, "is flaky")
        traces = {test: trace for test, trace in traces.items() if test not in flaky}
    if not traces:
        raise TaskError("none of its tests passes every time.")

    if old is None:
        needs = {
            test: frozenset(site.path for site in trace.ran if _within(site, work))
            for test, trace in traces.items()
        }
    else:  # Old code runs too, so only a trial tells which changes a test needs.
        lacking = {path: ablation.passing(list(traces), [path]) for path in unfinished}
        # What passes on the old release too asks for nothing, even if half a change breaks it.
        wanted = traces.keys() - ablation.passing(list(traces), unfinished)
        needs = {
            test: frozenset(p for p in lacking if test in wanted and test not in lacking[p])
            for test in traces
        }
    return Study(
        project=project,
        suite=reference,
        remove=tuple(sorted(set(remove))),
        retired=tuple(retired),
        keep={
            path: _functions_among(keep[path], source[path].data)
            for path in unfinished
            if path in keep
        },
        ablation=ablation,
        work=work,
        traces=traces,
        needs=needs,
        unusable=unusable,
        uncollected=first.uncollected,
    )


def commonest(reasons: Iterable[str]) -> str:
    """The three commonest reasons for leaving tests out, each with its count."""
    counts = Counter(reasons).most_common(3)
    return "; ".join(f"{reason.removeprefix('E ').strip()} ({n})" for reason, n in counts)


def _require_tests(report: TraceReport, project: Project) -> None:
    if any(trace.ran for trace in report.traces.values()):
        return
    if project.compiled:
        raise TaskError("it has a compiled core, and no test passes on its Python code alone.")
    if report.traces:
        raise TaskError("no test that passes runs any function of its own modules.")
    causes = commonest([*report.uncollected.values(), *report.unusable.values()])
    raise TaskError(
        f"none of its tests is usable: {causes or 'pytest collects none'}. "
        "If a package is missing, name it with --with."
    )


def _retired(project: Project, old: Files) -> list[str]:
    """The old release's modules that the new one lacks, at their place in the new layout."""
    before = read(old, project.name)
    packages = {name.partition(".")[0] for name in project.modules.values()}
    return [
        posixpath.normpath(f"{project.root}/{path.removeprefix(f'{before.root}/')}")
        for path, name in before.modules.items()
        if name not in project.modules.values() and name.partition(".")[0] in packages
    ]


def _files_that_keep_too_much(report: TraceReport, source: Files) -> list[str]:
    """Test files that would keep a larger share of the code than their share of the tests.

    What a test file runs while it is collected can't be removed from the start state.
    """
    size = Counter[FunctionId]()
    ran = {site for trace in report.traces.values() for site in trace.ran}
    for path in {site.path for site in ran}:
        for function in stubs.functions(source[path].data):
            size[FunctionId(path, function.name)] += len(function.lines)
            if function.enclosing:  # An inner function can go while its outer stays.
                size[FunctionId(path, function.enclosing[-1])] -= len(function.lines)
    tests = Counter(test.partition("::")[0] for test in report.traces)
    files = {test.partition("::")[0] for test in (*report.traces, *report.unusable)}
    anyway = {site for held in report.loaded.keys() - files for site in report.loaded[held]}
    whole = sum(size[site] for site in ran - anyway) or 1
    costs = {
        path: sum(size[site] for site in report.loaded.get(path, set()) - anyway) / whole
        for path in files
    }
    costly = sorted(p for p in files if costs[p] > max(0.15, tests[p] / tests.total()))
    return costly if sum(tests[path] for path in costly) < tests.total() / 2 else []


def _unfinished_modules(
    files: Files,
    project: Project,
    keep: Mapping[str, Collection[str]],
    old: Files | None,
    ran: Collection[FunctionId],
) -> tuple[Files, dict[FunctionId, stubs.Function]]:
    """The modules that need an owner, as they start, and the work in them."""
    if old is None:
        work = {
            FunctionId(path, function.name): function
            for path in project.modules
            for function in stubs.removed(files[path].data, keep.get(path, ()))
        }
        tested = {site.path for site in ran if _within(site, work)}
        work = {site: function for site, function in work.items() if site.path in tested}
        return trees.unfinished(files, sorted(tested), keep, None), work
    start = trees.unfinished(files, project.modules, {}, old)
    for path, file in start.items():
        if not parses(file.data):
            raise TaskError(f"the older release's {path} is not Python 3. Start from a later one.")
    changed = {p: file for p, file in start.items() if upgrades.differ(file.data, files[p].data)}
    return changed, {
        FunctionId(path, function.name): function
        for path, file in changed.items()
        for function in upgrades.changed_functions(file.data, files[path].data)
    }


def _within(site: FunctionId, work: Collection[FunctionId]) -> FunctionId | None:
    sites = (FunctionId(site.path, name) for name in stubs.nesting(site.name))
    return next((outer for outer in sites if outer in work), None)


def _is_dispensable(path: str, project: Project) -> bool:
    return not (path.startswith("/") or path in project.modules or is_test(path))


def _functions_among(names: Collection[str], source: bytes) -> list[str]:
    """The names that are functions. The tracer also sees class bodies and comprehensions."""
    return sorted({function.name for function in stubs.functions(source)} & set(names))
