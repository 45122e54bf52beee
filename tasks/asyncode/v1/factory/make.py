"""From a `_v0` task to its `checks.json`."""

import dataclasses
import json
import logging
import pickle
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from teamgym import cache, observing
from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.grading import Grader, Suite
from teamgym.observing import Finding, Observer, Plan, Rewriter, rewritten, study
from teamgym.observing.vacuous import is_vacuous
from teamgym.sandbox import Backend
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asyncode import CATALOGUE, AsynCodeTask, stubs, v1
from teamgym.tasks.asyncode.v1.examples import with_examples
from teamgym.tasks.asyncode.v1.factory.dependencies import DependencyMaker
from teamgym.tasks.asyncode.v1.factory.examples import find_examples
from teamgym.tasks.asyncode.v1.factory.hardness import proven
from teamgym.tasks.asyncode.v1.factory.sites import find_sites
from teamgym.tasks.asyncode.v1.manifest import FILENAME, LEAST_HARD, CheckedTest, Checks, Example
from teamgym.tasks.asyncode.v1.task import CheckedTask

logger = logging.getLogger(__name__)

_MOST_STRENGTHENED = 16
"""For each set of agents that tests need."""
_QUICK_REASONS = {"fails or is skipped on the reference", "depends on order or timing"}
"""Of the reasons for leaving a test out, those that don't make it slow to run."""
_STUDY_SOURCE = tuple(
    path
    for pattern in ("guest/teamgym_*.py", "given.py", "rewrite.py", "study.py")
    for path in sorted(Path(observing.__file__).parent.glob(pattern))
)


def folder_for(base: AsynCodeTask) -> Path:
    """Where a task's `checks.json` goes: into its own folder, unless it is one of `_v0`'s own."""
    is_ours = base.folder.is_relative_to(CATALOGUE.root)
    return v1.CATALOGUE.root / base.split / base.name if is_ours else base.folder


def make(base: AsynCodeTask, backend: Backend, most_dependencies: int | None = None) -> Checks:
    """Derive the hidden checks of a `_v0` task, and write them into `folder_for(base)`.

    Args:
        base: The task.
        backend: Where its tests run.
        most_dependencies: How many to aim for. By default, larger libraries have more.

    Raises:
        TaskError: No sound task can be made of it. The message says why.
    """
    if base.manifest.imported_from:
        raise TaskError(f"{base.name} was imported, and plays under its own rules in asyncode_v0.")
    checks, weak = _derive(base, backend, (), (), most_dependencies)
    if weak:
        suite = dataclasses.replace(base.suite, files=base.reference)
        examples = find_examples(backend, suite, base.owned, base.manifest.tests, weak)
        logger.info("Strengthening %d tests of %s", len(weak), base.name)
        checks = _derive(base, backend, examples, weak, most_dependencies)[0] or checks
    if checks is None:
        raise TaskError(
            f"Cannot make hidden checks for {base.name}: no dependency has {LEAST_HARD} checks "
            "that a forger fails. Its tests compute too little that their text doesn't give away."
        )
    out = folder_for(base)
    if out != base.folder:
        checks = checks.model_copy(update={"base": base.name})
    sites = find_sites(CheckedTask(out, base, checks), backend)
    checks = checks.model_copy(update={"sites": sites, "unpassable": _unpassable(base, backend)})
    write(checks, out)
    return checks


def write(checks: Checks, out: Path) -> None:
    """Write `checks.json` with a line for each test, so that it stays small and fit for a diff."""

    def text(value: object) -> str:
        return json.dumps(value, separators=(",", ":"))

    lines = []
    data: dict[str, Any] = {"format": checks.format}
    data.update(checks.model_dump(mode="json", exclude_defaults=True))
    for key, value in data.items():
        if isinstance(value, dict):
            items = ",\n".join(f"{text(name)}:{text(item)}" for name, item in value.items())
            lines.append(f"{text(key)}:{{\n{items}\n}}")
        elif key in ("dependencies", "examples", "sites"):
            lines.append(f"{text(key)}:[\n" + ",\n".join(map(text, value)) + "\n]")
        else:
            lines.append(f"{text(key)}:{text(value)}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / FILENAME).write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    except OSError as error:
        raise TaskError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _unpassable(base: AsynCodeTask, backend: Backend) -> tuple[str, ...]:
    """The tests beside the graded ones that the reference fails, where they are quick to try."""
    reasons = base.manifest.left_out.keys()
    if not reasons or not reasons <= _QUICK_REASONS:
        return ()
    paths = sorted({test.partition("::")[0] for test in base.manifest.tests})
    run = Grader(backend, base.suite).outcomes(base.work_of(base.manifest.agents), paths)
    failing = {test.partition("[")[0] for test, passed in run.outcomes.items() if not passed}
    graded = base.manifest.tests  # `--deselect` also takes whatever begins with an id.
    return tuple(sorted(t for t in failing if not any(each.startswith(t) for each in graded)))


def _weak_tests(checks: Checks | None, tests: Mapping[str, CheckedTest]) -> list[str]:
    """Tests to strengthen, so that no dependency is dropped or rests on one owner's hard checks."""
    soft = [test for test in tests if len(tests[test].needs) > 1 and not tests[test].hard]
    if checks and not checks.dropped:
        lists = (each.integrated for each in checks.dependencies)
        weak = [own for own in lists if sum(bool(tests[t].hard) for t in own) < LEAST_HARD]
        soft = [test for test in soft if any(test in own for own in weak)]
    by_needs: dict[tuple[str, ...], list[str]] = {}
    for test in soft:
        by_needs.setdefault(tests[test].needs, []).append(test)
    return [t for own in by_needs.values() for t in own[:: len(own) // _MOST_STRENGTHENED + 1]]


def _derive(
    base: AsynCodeTask,
    backend: Backend,
    examples: Sequence[Example],
    reshape: Sequence[str],
    most_dependencies: int | None,
) -> tuple[Checks | None, list[str]]:
    """The checks, if any dependency is safe, and the tests that are worth strengthening."""
    suite = dataclasses.replace(base.suite, files=with_examples(base.reference, examples))
    findings = _studied(backend, suite, base, reshape)
    for test in findings.keys() & set(reshape):
        source, found = suite.files[test.partition("::")[0]].data, findings[test].variants
        findings[test].variants = {v: found[v] for v in found if not is_vacuous(v, source)}
    functions = _tested_functions(base, findings)
    opaque = sorted({site for finding in findings.values() for site in finding.opaque})
    draft = Checks.model_construct(
        base_hash=base.hash,
        functions=functions,
        tests={},
        dependencies=(),
        examples=tuple(examples),
        opaque=tuple(opaque),
    )
    start = CheckedTask(base.folder, base, draft).start
    observer = Observer(Grader(backend, rewritten(suite, base.owned, Rewriter(opaque))))
    tests = _checked_tests(base, findings, functions, observer, start)
    tests = proven(
        CheckedTask(base.folder, base, draft.model_copy(update={"tests": tests})), backend
    )
    maker = DependencyMaker(base, tests, findings)
    dependencies = maker.make(most_dependencies)
    update = {"tests": tests, "dependencies": dependencies, "dropped": maker.dropped}
    checks = Checks.model_validate(dict(draft) | update) if dependencies else None
    return checks, _weak_tests(checks, tests)


def _studied(
    backend: Backend, suite: Suite, base: AsynCodeTask, reshape: Sequence[str]
) -> dict[str, Finding]:
    """Cached, since the tasks that split one package among different teams share it."""
    library, tests = sorted(base.owned), base.manifest.tests

    def build(folder: Path) -> None:
        found = study(backend, suite, library, tests, reshape)
        (folder / "findings").write_bytes(pickle.dumps(found))

    python = backend.interpreter().version
    key = cache.digest(
        suite.fingerprint, library, tests, reshape, python, source_digest(_STUDY_SOURCE)
    )
    stored = cache.entry("study", key, build) / "findings"
    findings: dict[str, Finding] = pickle.loads(stored.read_bytes())
    return findings


def _ran(finding: Finding) -> set[str]:
    """The functions that a test runs, with those that they lie within."""
    return {f"{path}::{outer}" for path, name in finding.functions for outer in stubs.nesting(name)}


def _tested_functions(base: AsynCodeTask, findings: Mapping[str, Finding]) -> tuple[str, ...]:
    if base.manifest.previous:  # It starts from an older release, and no body is removed.
        return ()
    ran = {name for finding in findings.values() for name in _ran(finding)}
    removable = (
        f"{path}::{function.name}"
        for path in sorted(base.owned)
        for function in stubs.removed(base.reference[path].data, base.manifest.keep.get(path, ()))
    )
    return tuple(name for name in dict.fromkeys(removable) if name in ran)


def _checked_tests(
    base: AsynCodeTask,
    findings: Mapping[str, Finding],
    functions: Sequence[str],
    observer: Observer,
    start: Files,
) -> dict[str, CheckedTest]:
    """The tests that run owned code, each with the agents without whose work it fails."""
    plan = Plan({test: () for test, finding in findings.items() if finding.functions})
    expected = observer.expected({}, plan)

    def failing(paths: Iterable[str]) -> Container[str]:
        changes = {path: start[path] for path in paths}
        return observer.observe(changes, plan, expected).failures(expected, plan.checks)

    at_start = failing(base.owned)
    lacking = {agent: failing(base.files_of([agent])) for agent in base.manifest.agents}
    tests = {}
    for test in plan.tests:
        ran, variants = _ran(findings[test]), findings[test].variants
        needs = tuple(a for a in lacking if test in lacking[a] and test in at_start)
        if test not in at_start:  # It only guards what works already.
            variants = {}
        tests[test] = CheckedTest(
            runs=f"{sum(1 << place for place, name in enumerate(functions) if name in ran):x}",
            needs=needs,
            hard=tuple(variant for variant, hardness in variants.items() if hardness),
            soft=tuple(variant for variant, hardness in variants.items() if not hardness)[:2],
        )
    return tests
