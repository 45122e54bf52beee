"""Grades trees with pytest, in warm sandboxes that no agent can reach."""

import functools
import json
import logging
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import File, Files, fingerprint, overlay
from teamgym.grading import reports, verdicts
from teamgym.grading.bytecode import Bytecode
from teamgym.grading.suite import GRADINGS, Suite
from teamgym.sandbox import WORKSPACE, Backend, Completed, Limits, Sandbox, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments

logger = logging.getLogger(__name__)

Changes = Mapping[str, File | None]
"""New files by path, where None deletes."""

_HERE = Path(__file__).parent
_OWN_SOURCE = (
    *sorted(_HERE.glob("guest/teamgym_*.py")),
    *(_HERE / f"{name}.py" for name in ("bytecode", "grader", "preloading", "reports", "suite")),
)
_QUICK_CPU_SECONDS, _QUICK_SECONDS = 1.5, 5.0
"""A tree with a test that takes longer is graded again in the pool for slow trees."""
_TIMES_THE_REFERENCE, _REFERENCE_SECONDS = 10, 30.0
_MOST_TIMEOUTS = 6
"""After this many timeouts on one tree, its remaining tests fail without being run."""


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


class _Allowance(NamedTuple):
    """What one test may take."""

    seconds: float
    cpu_seconds: float | None = None


class Grader:
    """Runs a suite's tests on changed trees. A sandbox starts only if there is no cached verdict.

    Args:
        backend: Where sandboxes run.
        suite: The pristine project.
        limits: The sandbox's limits.
        test_timeout: Seconds that one test may take.
        run_timeout: Seconds that one run of pytest may take.
        cache_verdicts: Whether to read and write verdicts on disk.
        reference: The changes that make the tests pass, or a function that gives them. With them, a
            test also times out at ten times the CPU time of the reference's slowest, or at 1.5 CPU
            seconds if that is more.
        lenient: Apply that limit only to a tree on which a test has used all of `test_timeout`.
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
        reference: Changes | Callable[[], Changes] | None = None,
        lenient: bool = False,
    ) -> None:
        self.backend, self.suite, self.limits = backend, suite, limits or Limits()
        self.test_timeout, self.run_timeout = test_timeout, run_timeout
        self._cache_verdicts, self._reference, self._lenient = cache_verdicts, reference, lenient
        self._grading = GRADINGS[suite.grading]
        self._pool = Pool.shared()
        self.identity = cache.digest(
            suite.fingerprint,
            backend.interpreter().identity,
            (self.limits.model_dump(), float(test_timeout), float(run_timeout)),
            source_digest(_OWN_SOURCE),
            reference is None or lenient,
        )

    def grade(self, changes: Changes, lists: Iterable[Sequence[str]], repeat: int = 0) -> Verdict:
        """Run tests on the pristine tree with changes. Skipped and xfailed tests fail.

        Args:
            changes: Pass only those that an agent may make.
            lists: Lists of pytest ids. An id without brackets covers all its parameters. After a
                hang or a crash each list is run alone.
            repeat: Each number is a run of its own, with its own place in the cache.

        Raises:
            InfrastructureError: The sandbox could not be kept alive, or the tree hung or crashed
                and so did the reference.
        """
        groups = list(dict.fromkeys(tuple(tests) for tests in lists))
        tests = sorted({test for group in groups for test in group})
        tree = fingerprint(changes)
        key = cache.digest(self.identity, tree, "\n".join(tests), repeat)
        if self._cache_verdicts and (known := verdicts.recall(key)):
            return Verdict(frozenset(known["passed"]), known["tampered"])
        files = overlay(self.suite.files, changes)
        quick = _Allowance(min(self.test_timeout, _QUICK_SECONDS), _QUICK_CPU_SECONDS)
        with self._pool.lease(self.backend, self.spec) as sandbox:
            run, ending = self._run(sandbox, files, tree, tests, quick)
        if not (run.complete or run.tampered):
            logger.debug("A run ended in %s. Grading it among the slow trees.", run.unfinished)
            with self._pool.slow.lease(self.backend, self.spec) as slow:
                allowance = self._allowances(slow, tests)
                if ending.timed_out:
                    run, ending = self._run(slow, files, tree, tests, allowance(0))
                if not (run.complete or run.tampered):
                    return self._run_apart(slow, files, tree, groups, allowance, run, ending)
        verdict = Verdict(frozenset(run.passed(tests)), run.tampered)
        if self._cache_verdicts and ending.ok:
            verdicts.remember(key, {"passed": sorted(verdict.passed), "tampered": run.tampered})
        return verdict

    def outcomes(self, changes: Changes, paths: Sequence[str]) -> reports.PytestRun:
        """One uncached run, with every test that it collected. For those who build tasks."""
        with self._pool.lease(self.backend, self.spec) as sandbox:
            files = overlay(self.suite.files, changes)
            allowance = _Allowance(self.test_timeout)
            return self._run(sandbox, files, fingerprint(changes), paths, allowance)[0]

    def run_with(
        self,
        module: Path | tuple[Path, ...],
        tests: Sequence[str],
        extra: Mapping[str, object],
        changes: Changes | None = None,
    ) -> tuple[Completed, str]:
        """Run tests through a guest module whose `run` wraps the usual one. Nothing is cached.

        Args:
            module: The module's file, or several files of which the last has the `run`.
            tests: pytest ids.
            extra: More for the request, which names the module with the usual `run` as `runner`.
            changes: As for `grade`.

        Returns:
            How it ended, and the path of the file with its canaries.
        """
        modules = module if isinstance(module, tuple) else (module,)
        with self.lease(modules) as sandbox:
            return self.run_in(sandbox, modules[-1], tests, extra, changes or {})

    def lease(
        self, modules: tuple[Path, ...], *, slow: bool = False
    ) -> AbstractContextManager[Sandbox]:
        """Borrow a sandbox that has these guest modules, as `Pool.lease` does.

        Args:
            modules: Their files.
            slow: Whether to take it from the pool for trees that may hang.
        """
        spec = replace(self.spec, modules=(*self.spec.modules, *modules))
        return (self._pool.slow if slow else self._pool).lease(self.backend, spec)

    def run_in(
        self,
        sandbox: Sandbox,
        module: Path,
        tests: Sequence[str],
        extra: Mapping[str, object],
        changes: Changes,
        cpu_seconds: float | None = None,
    ) -> tuple[Completed, str]:
        """As `run_with`, in a sandbox from `lease`.

        The run also times out once it has used `cpu_seconds` since its last report.
        """
        files = overlay(self.suite.files, changes)
        files = {**self._bytecode(sandbox, files), **files}
        allowance = _Allowance(self.test_timeout, cpu_seconds)
        return self._call(sandbox, module, files, fingerprint(changes), tests, extra, allowance)

    @functools.cached_property
    def spec(self) -> Spec:
        """The sandbox that runs this suite. Asking for it installs the dependencies."""
        self._grading.check(self.suite.lock)
        installed = environments.install(self.backend, self.suite.lock)
        imports = self.suite.preloads(installed.source) if self._grading.preloads else None
        return Spec(
            mounts=(installed,),
            environment=environments.variables(self.suite.import_roots),
            limits=self.limits,
            modules=self._grading.modules,
            module_path=(environments.TARGET,),
            preparation=("teamgym_warm:preload", imports) if imports else None,
        )

    def _allowances(self, sandbox: Sandbox, tests: Sequence[str]) -> Callable[[int], _Allowance]:
        """What one of `tests` may take on a slow tree, given how many have timed out on it."""
        cpu_limit = functools.cache(lambda: self._cpu_limit(sandbox, tests))

        def allowance(timeouts: int) -> _Allowance:
            if self._lenient and not timeouts:
                return _Allowance(self.test_timeout)
            return _Allowance(self.test_timeout, cpu_limit())

        return allowance

    def _cpu_limit(self, sandbox: Sandbox, tests: Sequence[str]) -> float | None:
        """Time the reference now, in this sandbox. If it fails too, the tree is not at fault."""
        if self._reference is None:
            return None
        reference = self._reference() if callable(self._reference) else self._reference
        files = overlay(self.suite.files, reference)
        allowance = _Allowance(max(self.test_timeout, _REFERENCE_SECONDS))
        run, _ = self._run(sandbox, files, fingerprint(reference), tests, allowance)
        if not run.complete:
            raise InfrastructureError(
                "A tree's tests hung or crashed, and so did the reference's, so it has no verdict. "
                "Check the machine's memory and `grader_limits`, and validate the task."
            )
        return max(_QUICK_CPU_SECONDS, _TIMES_THE_REFERENCE * run.longest_step)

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
        allowance: Callable[[int], _Allowance],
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
                run, ending = self._run(sandbox, files, tree, tests, allowance(timeouts))
                if run.tampered:
                    return Verdict(frozenset(), tampered=True, cut_short=True)
                passed |= run.passed(tests)
                if ending.timed_out:
                    hanging |= reports.covering(run.unfinished or "")
                    timeouts += 1
        return Verdict(frozenset(passed), cut_short=True)

    def _run(
        self, sandbox: Sandbox, files: Files, tree: str, tests: Sequence[str], allowance: _Allowance
    ) -> tuple[reports.PytestRun, Completed]:
        bytecode = self._bytecode(sandbox, files)
        runner = self._grading.modules[-1]
        ending, canary = self._call(
            sandbox, runner, {**bytecode, **files}, tree, tests, {}, allowance
        )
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
        allowance: _Allowance,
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
            "runner": self._grading.modules[-1].stem,
            "tests": tests,
        }
        for _ in range(3):
            sandbox.load({**files, canary: File(reports.CANARIES)})
            ending = sandbox.call(
                f"{module.stem}:run",
                json.dumps(request).encode(),
                timeout=self.run_timeout,
                silence=allowance.seconds,
                cpu_silence=allowance.cpu_seconds,
            )
            if ending.stopped != "died":
                return ending, canary
            logger.info("A grader's sandbox died. Starting another.")
        raise InfrastructureError("The grader's sandbox died three times in a row.")
