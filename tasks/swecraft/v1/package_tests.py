"""A maintained package's own tests, as they were at the start, run on its release."""

import collections
import functools
import json
import posixpath
import shlex
from collections.abc import Iterable, Sequence

from teamgym import cache
from teamgym.folders import File, fingerprint
from teamgym.grading import Grader, Suite, reports, verdicts
from teamgym.sandbox import WORKSPACE, Backend, Limits, Sandbox, Spec
from teamgym.sandbox.sandbox import source_digest
from teamgym.schema import Model
from teamgym.sources import environments
from teamgym.tasks.swecraft.meter import guest_modules
from teamgym.tasks.swecraft.pytest_commands import ENGLISH_LOCALE
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1.memo import Memo
from teamgym.tasks.swecraft.v1.world import WorldV1
from teamgym.tasks.swecraft.world import Package

_OTHERS = ".maintained"
"""The folder of a test run's workspace that holds the other packages' releases."""
_BUDGET_SECONDS = 1.5
"""The CPU time that one package's chosen tests may take together."""
_TIMER = guest_modules("timing")
_SET_ENGLISH_LOCALE = b"""
import os, tempfile
os.environ["LOCPATH"] = tempfile.mkdtemp()
os.symlink("/usr/lib/locale/C.utf8", os.environ["LOCPATH"] + "/en_US.UTF-8")
"""
"""What `ENGLISH_LOCALE` does, for a `conftest.py`. A grader runs pytest without a shell."""


class TimedTest(Model):
    """One test, run once on the starting version."""

    id: str
    usable: bool
    """Whether it passed quickly, without sleeping and without inputs drawn at random."""
    seconds: float


class PackageTests:
    """Runs the tests that `maintainers.json` lists for a package."""

    def __init__(
        self, world: WorldV1, backend: Backend, limits: Limits, *, cache_verdicts: bool = True
    ) -> None:
        self._world, self._backend, self._limits = world, backend, limits
        self._cache_verdicts = cache_verdicts
        self._known = Memo[list[str]]()
        """A release's report and its score ask at the same time, and share one run."""

    def failures(self, name: str, releases: Releases) -> list[str]:
        """The tests that fail over `releases`, and that pass on the starting version here."""
        tests = self._world.maintainers.tests.get(name, ())
        changes = workspace_changes(self._world, name, releases)
        if not tests or not changes:
            return []
        suite = suite_of(self._world, name, releases)
        grader = Grader(
            self._backend,
            suite,
            limits=self._limits,
            cache_verdicts=self._cache_verdicts,
            reference={},
        )
        key = cache.digest("failures", grader.identity, tests, fingerprint(changes))
        run = functools.partial(_failures, grader, tests, changes)
        return self._known.get(
            key, lambda: verdicts.once(key, list, run, cached=self._cache_verdicts)
        )


def suite_of(world: WorldV1, name: str, releases: Releases) -> Suite:
    """A package's starting repository, beside the maintained packages that its release imports."""
    others = tuple(map(world.package, sorted(world.imported_by(name, releases))))
    return _suite(world.package(name), world.maintainer_lock, others)


@functools.lru_cache(maxsize=32)
def _suite(package: Package, lock: tuple[str, ...], others: tuple[Package, ...] = ()) -> Suite:
    files = dict(package.repository())
    if package.tests.startswith(ENGLISH_LOCALE):
        files["conftest.py"] = File(files.get("conftest.py", File(b"")).data + _SET_ENGLISH_LOCALE)
    for other in others:
        library = other.starting_library()
        files |= {f"{_OTHERS}/{other.name}/{path}": file for path, file in library.items()}
    roots = (package.import_root, *(f"{_OTHERS}/{other.name}" for other in others))
    options = shlex.split(package.tests.rpartition("pytest")[2])
    return Suite(files, lock, roots, tuple(options))


def workspace_changes(world: WorldV1, name: str, releases: Releases) -> dict[str, File | None]:
    """What turns a package's starting repository into its release, with its tests left alone."""
    package = world.package(name)
    test_files = {test.partition("::")[0] for test in world.maintainers.tests.get(name, ())}
    start = package.starting_library()
    released = releases.get(name, start)
    changes: dict[str, File | None] = {}
    for inner in start.keys() | released.keys():
        path = posixpath.normpath(f"{package.import_root}/{inner}")
        is_test = path in test_files or not {"test", "tests", "conftest.py"}.isdisjoint(
            path.split("/")
        )
        if released.get(inner) != start.get(inner) and not is_test:
            changes[path] = released.get(inner)
    for other in world.imported_by(name, releases):
        old = world.package(other).starting_library()
        new = releases.get(other, old)
        for inner in old.keys() | new.keys():
            if new.get(inner) != old.get(inner):
                changes[f"{_OTHERS}/{other}/{inner}"] = new.get(inner)
    return changes


def choose(package: Package, backend: Backend, lock: tuple[str, ...]) -> tuple[str, ...]:
    """The ids of a package's quickest tests that pass every time, within a budget of CPU time."""
    if not package.tests:
        return ()
    tests = _suite(package, lock)
    grader = Grader(backend, tests, cache_verdicts=False)
    # Stored, so that a world is quick to build again after its workloads have changed.
    key = cache.digest("choice", grader.identity, source_digest(_TIMER), _BUDGET_SECONDS)
    return tuple(verdicts.once(key, list, lambda: (_choose(grader), True), cached=True))


def _choose(grader: Grader) -> list[str]:
    timed = _time(grader.suite, grader.backend)
    functions = collections.defaultdict(list)
    for test in timed:
        functions[test.id.partition("[")[0]].append(test)
    seconds = {
        name: sum(test.seconds for test in cases)
        for name, cases in functions.items()
        if all(test.usable for test in cases)
    }
    chosen, spent = [], 0.0
    for name in sorted(seconds, key=seconds.__getitem__):
        spent += seconds[name]
        if spent <= _BUDGET_SECONDS:
            chosen.append(name)
    for _ in range(2):
        chosen = sorted(grader.outcomes({}, chosen).passed(chosen)) if chosen else []
    return _shortest_ids(chosen, functions.keys() - set(chosen))


def _time(tests: Suite, backend: Backend) -> list[TimedTest]:
    spec = Spec(
        mounts=(environments.install(backend, tests.lock),),
        environment=environments.variables(tests.import_roots),
        modules=_TIMER,
    )
    path = [posixpath.normpath(f"{WORKSPACE}/{root}") for root in tests.import_roots]
    job = {"path": [*path, environments.TARGET], "options": tests.pytest_options}
    with Sandbox(backend, spec) as sandbox:
        sandbox.load(tests.files)
        done = sandbox.call("teamgym_timing:time_tests", json.dumps(job).encode(), timeout=900)
    return [TimedTest.model_validate_json(line) for line in done.report.split(b"\n")[:-1]]


def _shortest_ids(chosen: Iterable[str], left_out: Iterable[str]) -> list[str]:
    """Name a whole file or class wherever none of its tests is left out."""
    partial = {name for test in left_out for name in reports.covering(test)}
    return sorted({min(reports.covering(test) - partial, key=len) for test in chosen})


def _failures(
    grader: Grader, tests: Sequence[str], changes: dict[str, File | None]
) -> tuple[list[str], bool]:
    """The failures, and whether they may be cached."""
    first = grader.grade(changes, [tests])
    if first.passes(tests):
        return [], True
    if first.tampered:
        return ["all of them, since the release interferes with pytest"], True
    # A test may depend on the date, on this Python or on luck. So it counts only if it passes on
    # the starting version now, and fails on the release twice.
    start = grader.outcomes({}, tests)
    if first.cut_short and start.complete:
        return ["one that hangs or crashes"], False
    expected = sorted(start.passed({test.partition("[")[0] for test in start.outcomes}))
    second = grader.grade(changes, [expected], repeat=1)
    failed = [
        test
        for test in expected
        if test not in second.passed and first.passed.isdisjoint(reports.covering(test))
    ]
    return failed, not second.cut_short
