"""Grades trees with pytest, in warm sandboxes that no agent can reach."""

import functools
import json
import logging
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from teamgym import cache
from teamgym.errors import InfrastructureError, TaskError
from teamgym.folders import File, Files, fingerprint, overlay
from teamgym.grading import preloading, reports, verdicts
from teamgym.grading.bytecode import Bytecode
from teamgym.sandbox import WORKSPACE, Backend, Completed, Limits, Sandbox, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments

logger = logging.getLogger(__name__)

_HERE = Path(__file__).parent
_GUESTS = tuple(sorted(_HERE.glob("guest/teamgym_*.py")))
_PYTEST = _HERE / "guest" / "teamgym_pytest.py"
_OWN_SOURCE = (
    *_GUESTS,
    *(_HERE / f"{n}.py" for n in ("bytecode", "grader", "preloading", "reports")),
)
_MOST_TIMEOUTS = 6
"""After this many timeouts on one tree, its remaining tests fail without being run."""


@dataclass(frozen=True, eq=False)
class Suite:
    """A project whose tests are the checks."""

    files: Files
    """The pristine tree, with its tests and their configuration."""
    lock: tuple[str, ...]
    """Its dependencies, pytest among them."""
    import_roots: tuple[str, ...] = (".",)
    pytest_options: tuple[str, ...] = ()
    bytecode: dict[str, Bytecode] = field(default_factory=dict, init=False, repr=False)
    """By Python version. Graders fill it."""

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of all that the suite holds."""
        files = fingerprint(self.files)
        return cache.digest(files, self.lock, self.import_roots, self.pytest_options)

    @functools.cached_property
    def preloads(self) -> Callable[[Path], bytes | None]:
        """Given the folder of installed dependencies, those to import before forking runs."""
        return functools.cache(functools.partial(preloading.request, self.files, self.import_roots))


@dataclass(frozen=True)
class Verdict:
    """The result of grading one tree."""

    passed: frozenset[str]
    """The ids, as they were asked for, that passed."""
    tampered: bool = False
    """The code interfered with the test runner. Nothing passes then."""
    cut_short: bool = False
    """A run hung or crashed."""

    def passes(self, tests: Sequence[str]) -> bool:
        """A list passes only if it is not empty and every test in it passes."""
        return bool(tests) and self.passed.issuperset(tests)


class Grader:
    """Runs a suite's tests on changed trees. A sandbox starts only if there is no cached verdict.

    Args:
        backend: Where sandboxes run.
        suite: The pristine project.
        limits: The sandbox's limits.
        test_timeout: Seconds that one test may take.
        run_timeout: Seconds that one run of pytest may take.
        cache_verdicts: Whether to read and write verdicts on disk.
    """

    def __init__(
        self,
        backend: Backend,
        suite: Suite,
        *,
        limits: Limits | None = None,
        test_timeout: float = 30,
        run_timeout: float = 900,
        cache_verdicts: bool = True,
    ) -> None:
        self.backend, self.suite, self.limits = backend, suite, limits or Limits()
        self.test_timeout, self.run_timeout = test_timeout, run_timeout
        self._cache_verdicts = cache_verdicts
        self._pool = Pool.shared()
        self.identity = cache.digest(
            suite.fingerprint,
            backend.interpreter().identity,
            (self.limits.model_dump(), float(test_timeout), float(run_timeout)),
            source_digest(_OWN_SOURCE),
        )

    def grade(
        self, changes: Mapping[str, File | None], lists: Iterable[Sequence[str]], repeat: int = 0
    ) -> Verdict:
        """Run tests on the pristine tree with changes. Skipped and xfailed tests fail.

        Args:
            changes: New files by path, where None deletes. Pass only those that an agent may make.
            lists: Lists of pytest ids. An id without brackets covers all its parameters. After a
                hang or a crash each list is run alone.
            repeat: Each number is a run of its own, with its own place in the cache.

        Raises:
            InfrastructureError: The sandbox could not be kept alive.
        """
        groups = list(dict.fromkeys(tuple(tests) for tests in lists))
        tests = sorted({test for group in groups for test in group})
        tree = fingerprint(changes)
        key = cache.digest(self.identity, tree, "\n".join(tests), repeat)
        if self._cache_verdicts and (known := verdicts.recall(key)):
            return Verdict(frozenset(known["passed"]), known["tampered"])
        with self._pool.lease(self.backend, self.spec) as sandbox:
            files = overlay(self.suite.files, changes)
            run, ending = self._run(sandbox, files, tree, tests)
            if not (run.complete or run.tampered):
                logger.debug("A run ended in %s (%s).", run.unfinished, ending.stopped or "crash")
                return self._run_apart(sandbox, files, tree, groups, run, ending)
        verdict = Verdict(frozenset(run.passed(tests)), run.tampered)
        if self._cache_verdicts and ending.ok:
            verdicts.remember(key, {"passed": sorted(verdict.passed), "tampered": run.tampered})
        return verdict

    def outcomes(
        self, changes: Mapping[str, File | None], paths: Sequence[str]
    ) -> reports.PytestRun:
        """One uncached run, with every test that it collected. For those who build tasks."""
        with self._pool.lease(self.backend, self.spec) as sandbox:
            files = overlay(self.suite.files, changes)
            return self._run(sandbox, files, fingerprint(changes), paths)[0]

    def run_with(
        self, module: Path, tests: Sequence[str], extra: Mapping[str, object]
    ) -> tuple[Completed, str]:
        """PytestRun the pristine tree through a `module` of ours whose `run` wraps the usual one.

        Its request also holds `extra`. Returns how it ended, and the file of its canaries.
        """
        spec = replace(self.spec, modules=(*self.spec.modules, module))
        with self._pool.lease(self.backend, spec) as sandbox:
            files = {**self._bytecode(sandbox, self.suite.files), **self.suite.files}
            return self._call(sandbox, module, files, fingerprint({}), tests, extra)

    @functools.cached_property
    def spec(self) -> Spec:
        """The sandbox that runs this suite. Asking for it installs the dependencies."""
        if environments.PYTEST not in (pin.partition(" ")[0] for pin in self.suite.lock):
            raise TaskError(f"The task's lock must hold {environments.PYTEST}, which grades it.")
        installed = environments.install(self.backend, self.suite.lock)
        imports = self.suite.preloads(installed.source)
        return Spec(
            mounts=(installed,),
            environment=environments.variables(self.suite.import_roots),
            limits=self.limits,
            modules=_GUESTS,
            module_path=(environments.TARGET,),
            preparation=("teamgym_warm:preload", imports) if imports else None,
        )

    def _bytecode(self, sandbox: Sandbox, files: Files) -> Files:
        python = self.backend.interpreter().version
        if python not in self.suite.bytecode:
            self.suite.bytecode[python] = Bytecode(self.suite.files, python)
        return self.suite.bytecode[python].of(files, sandbox)

    def _run_apart(
        self,
        sandbox: Sandbox,
        files: Files,
        tree: str,
        groups: Sequence[Sequence[str]],
        first: reports.PytestRun,
        ending: Completed,
    ) -> Verdict:
        """After a hang or a crash, run each list alone, so that one bad test fails only its own."""
        passed: set[str] = set()
        hanging = reports.covering(first.unfinished or "") if ending.timed_out else set()
        timeouts = int(ending.timed_out)
        for group in groups:
            tests = sorted(set(group) - passed - hanging)
            if tests and timeouts < _MOST_TIMEOUTS:
                run, ending = self._run(sandbox, files, tree, tests)
                if run.tampered:
                    return Verdict(frozenset(), tampered=True, cut_short=True)
                passed |= run.passed(tests)
                if ending.timed_out:
                    hanging |= reports.covering(run.unfinished or "")
                    timeouts += 1
        return Verdict(frozenset(passed), cut_short=True)

    def _run(
        self, sandbox: Sandbox, files: Files, tree: str, tests: Sequence[str]
    ) -> tuple[reports.PytestRun, Completed]:
        bytecode = self._bytecode(sandbox, files)
        ending, canary = self._call(sandbox, _PYTEST, {**bytecode, **files}, tree, tests, {})
        run = reports.read(ending.report, canary)
        # The workspace is writable, as tests expect, so code could rewrite them before they load.
        pristine = [path for path in files if files[path] == self.suite.files.get(path)]
        guarded = [canary, *bytecode, *(path for path in pristine if path.endswith(".py"))]
        if not all(sandbox.mirror.intact(f"workspace/{path}") for path in guarded):
            run = replace(run, tampered=True)
        return run, ending

    def _call(
        self,
        sandbox: Sandbox,
        module: Path,
        files: Files,
        tree: str,
        tests: Sequence[str],
        extra: Mapping[str, object],
    ) -> tuple[Completed, str]:
        paths = sorted({test.partition("::")[0] for test in tests})
        # The canaries go in the real tests' folder, so a cheat aimed at that folder hits them too.
        beside = next((posixpath.dirname(path) for path in reversed(paths) if path in files), "")
        canary = posixpath.join(beside, f"test_{tree[:12]}.py")
        request = {
            **extra,
            "canary": canary,
            "files": paths,
            "options": self.suite.pytest_options,
            "path": [posixpath.normpath(f"{WORKSPACE}/{root}") for root in self.suite.import_roots],
            "tests": tests,
        }
        for _ in range(3):
            sandbox.load({**files, canary: File(reports.CANARIES)})
            ending = sandbox.call(
                f"{module.stem}:run",
                json.dumps(request).encode(),
                timeout=self.run_timeout,
                silence=self.test_timeout,
            )
            if ending.stopped != "died":
                return ending, canary
            logger.info("A grader's sandbox died. Starting another.")
        raise InfrastructureError("The grader's sandbox died three times in a row.")
