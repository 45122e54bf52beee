"""Grades trees with pytest, in warm sandboxes that no agent can reach."""

import functools
import json
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import File, Files, fingerprint, overlay
from teamgym.grading import reports, verdicts
from teamgym.sandbox import WORKSPACE, Backend, Completed, Limits, Sandbox, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.sources import environments

_GUEST = Path(__file__).with_name("guest") / "teamgym_pytest.py"
_OWN_SOURCE = (Path(__file__), Path(reports.__file__), _GUEST)
_MOST_TIMEOUTS = 6
"""Per tree. What has no result by then fails, which bounds the cost of code that always hangs."""


@dataclass(frozen=True, eq=False)
class Suite:
    """A project whose tests are the checks."""

    files: Files
    """The pristine tree, with its tests and their configuration."""
    lock: tuple[str, ...]
    """Its dependencies, pytest among them."""
    import_roots: tuple[str, ...] = (".",)
    pytest_options: tuple[str, ...] = ()

    @functools.cached_property
    def fingerprint(self) -> str:
        files = fingerprint(self.files)
        return cache.digest(files, self.lock, self.import_roots, self.pytest_options)


@dataclass(frozen=True)
class Verdict:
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
    """Cheap to make: a sandbox starts only when a tree has no cached verdict."""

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
        self._identity = cache.digest(
            suite.fingerprint,
            backend.interpreter().identity,
            (self.limits.model_dump(), float(test_timeout), float(run_timeout)),
            source_digest(_OWN_SOURCE),
        )

    def grade(self, changes: Mapping[str, File | None], lists: Iterable[Sequence[str]]) -> Verdict:
        """Run every test in `lists` on the pristine tree with `changes`, where None deletes.

        The caller passes only the changes that an agent is allowed to make. An id without brackets
        covers all its parameters. Skipped, xfailed and uncollected tests fail.
        """
        groups = list(dict.fromkeys(tuple(tests) for tests in lists))
        tests = sorted({test for group in groups for test in group})
        tree = fingerprint(changes)
        key = cache.digest(self._identity, tree, "\n".join(tests))
        if self._cache_verdicts and (known := verdicts.recall(key)):
            return Verdict(frozenset(known["passed"]), known["tampered"])
        with self._pool.lease(self.backend, self.spec) as sandbox:
            files = overlay(self.suite.files, changes)
            run, ending = self._run(sandbox, files, tree, tests)
            if not (run.complete or run.tampered):
                return self._run_apart(sandbox, files, tree, groups, run, ending)
        verdict = Verdict(frozenset(run.passed(tests)), run.tampered)
        if self._cache_verdicts and ending.ok:
            verdicts.remember(key, {"passed": sorted(verdict.passed), "tampered": run.tampered})
        return verdict

    def outcomes(self, changes: Mapping[str, File | None], paths: Sequence[str]) -> reports.Run:
        """One uncached run, with every test that it collected. For those who build tasks."""
        with self._pool.lease(self.backend, self.spec) as sandbox:
            files = overlay(self.suite.files, changes)
            return self._run(sandbox, files, fingerprint(changes), paths)[0]

    @functools.cached_property
    def spec(self) -> Spec:
        return Spec(
            mounts=(environments.install(self.backend, self.suite.lock),),
            environment=environments.variables(self.suite.import_roots),
            limits=self.limits,
            modules=(_GUEST,),
            module_path=(environments.TARGET,),
        )

    def _run_apart(
        self,
        sandbox: Sandbox,
        files: Files,
        tree: str,
        groups: Sequence[Sequence[str]],
        first: reports.Run,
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
    ) -> tuple[reports.Run, Completed]:
        canary = f"test_{tree[:12]}.py"
        request = {
            "canary": canary,
            "files": sorted({test.partition("::")[0] for test in tests}),
            "options": self.suite.pytest_options,
            "path": [posixpath.normpath(f"{WORKSPACE}/{root}") for root in self.suite.import_roots],
            "tests": tests,
        }
        for _ in range(3):
            sandbox.load({**files, canary: File(reports.CANARIES)})
            ending = sandbox.call(
                "teamgym_pytest:run",
                json.dumps(request).encode(),
                timeout=self.run_timeout,
                silence=self.test_timeout,
            )
            if ending.stopped != "died":
                return reports.read(ending.report, canary), ending
        raise InfrastructureError("The grader's sandbox died three times in a row.")
