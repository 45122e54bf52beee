"""Running rewritten tests in a grader's sandbox, and reading their transcripts."""

import contextlib
import copy
import dataclasses
import functools
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teamgym import cache
from teamgym.folders import fingerprint
from teamgym.grading import Grader, verdicts
from teamgym.grading.grader import Changes
from teamgym.observing.plans import Plan
from teamgym.observing.transcripts import Observations, Transcript
from teamgym.sandbox import Sandbox
from teamgym.sandbox.sandbox import source_digest

logger = logging.getLogger(__name__)

_GUEST = Path(__file__).with_name("guest")
GUESTS = tuple(_GUEST / f"teamgym_{name}.py" for name in ("values", "timer", "observe"))
_OWN_SOURCE = (*GUESTS, Path(__file__))
REFERENCE_SECONDS = 20.0
"""The CPU time that one test may take on a reference."""
_LEAST_SECONDS, _QUICK_TIMES, _SLOW_TIMES = 1.0, 3, 10
"""A test may take so many times the reference's slowest: at first, and among the slow trees."""
_BACKSTOP = 6
"""Code that ignores its time limit is killed at so many times that."""
_MOST_RESTARTS = 3
"""After so many crashes or hangs on one tree, its remaining tests fail without being run."""


class Observer:
    """Observes trees of one project.

    Args:
        grader: Its suite's tests must have been through a `Rewriter`.
        cached: Whether to keep observations on disk.
    """

    def __init__(self, grader: Grader, *, cached: bool = True) -> None:
        self.grader, self._cached = grader, cached

    def expected(self, reference: Changes, plan: Plan) -> Observations:
        """What the suite's tree computes with the changes that make it the `reference`."""
        with self._sitting(self._reference_grader, None) as sitting:
            return sitting.observe(reference, plan)

    def observe(self, changes: Changes, plan: Plan, expected: Observations) -> Observations:
        """What the suite's tree computes with `changes`. `expected` only sets the time limits.

        Raises:
            InfrastructureError: The sandbox could not be kept alive.
        """
        with self.sitting(expected) as sitting:
            return sitting.observe(changes, plan)

    def sitting(self, expected: Observations) -> contextlib.AbstractContextManager["Sitting"]:
        """Observe several trees in one sandbox, which is quicker than `observe` for each.

        Raises:
            InfrastructureError: On leaving the block, if the machine may have spoilt the runs.
        """
        return self._sitting(self.grader, expected)

    @contextlib.contextmanager
    def _sitting(self, grader: Grader, expected: Observations | None) -> Iterator["Sitting"]:
        with contextlib.ExitStack() as leases:
            sitting = Sitting(grader, expected, leases, self._identity if self._cached else None)
            yield sitting
        for key, observed in sitting.to_store.items():
            verdicts.store(key, Observations, observed)

    @functools.cached_property
    def _identity(self) -> str:
        return cache.digest(self.grader.identity, source_digest(_OWN_SOURCE))

    @functools.cached_property
    def _reference_grader(self) -> Grader:
        """It has sandboxes of its own, since a runner's memory keeps traces of what it has run."""
        grader, spec = copy.copy(self.grader), self.grader.spec
        grader.spec = dataclasses.replace(spec, launcher=("env", *spec.launcher))
        return grader


class Sitting:
    """Runs that share a sandbox. After one that hangs or crashes, they go on among the slow trees.

    Args:
        grader: Lends the sandbox.
        expected: The reference's observations, or None if it is the reference that is observed.
        leases: Holds the sandbox, from the first run that is not in the cache.
        identity: What decides observations apart from the tree and plan, or None to cache nothing.
    """

    def __init__(
        self,
        grader: Grader,
        expected: Observations | None,
        leases: contextlib.ExitStack,
        identity: str | None,
    ) -> None:
        self._grader, self._expected = grader, expected
        self._leases, self._identity = leases, identity
        self._sandbox: Sandbox | None = None
        self._is_slow = False
        self.to_store: dict[str, Observations] = {}
        """What may be cached once the sandbox has been found sound."""

    def observe(self, changes: Changes, plan: Plan) -> Observations:
        """What the suite's tree computes with `changes`."""
        if self._identity is None:
            return self._observe(changes, plan)
        key = cache.digest(self._identity, fingerprint(changes), plan.digest)
        observed = verdicts.shared(key, Observations) or self.to_store.get(key)
        if observed is None:
            observed = self._observe(changes, plan)
            if not observed.cut_short:
                self.to_store[key] = observed
        return observed

    def _observe(self, changes: Changes, plan: Plan) -> Observations:
        if self._expected is None:
            return self._to_the_end(changes, plan, {"seconds": REFERENCE_SECONDS})
        usual = self._expected.seconds
        slowest = max(usual.values(), default=0.0)
        if not self._is_slow:
            observed = Observations()
            timing = {"seconds": max(_LEAST_SECONDS, _QUICK_TIMES * slowest), "impatient": True}
            if self._run(changes, plan, timing, observed)[1] is None:
                return observed
            self._leases.close()
            self._sandbox, self._is_slow = None, True
        seconds = max(_LEAST_SECONDS, _SLOW_TIMES * slowest)
        return self._to_the_end(changes, plan, {"seconds": seconds, "usual": usual})

    def _to_the_end(self, changes: Changes, plan: Plan, timing: dict[str, Any]) -> Observations:
        """After a crash or a hang, the checks that had not started are run anew."""
        observed, left = Observations(), plan
        for _ in range(_MOST_RESTARTS + 1):
            started, why = self._run(changes, left, timing, observed)
            if why is None:
                break
            observed.cut_short = True
            observed.obstacles[started[-1] if started else ""] = f"The process {why}."
            logger.debug("An observed run %s in %s", why, started[-1:] or "its imports")
            hosts = {name: probe.test for name, probe in left.probes.items()}
            left = left.only([name for name in left.checks if hosts.get(name, name) not in started])
            if not (started and left.checks):
                break
        return observed

    def _run(
        self, changes: Changes, plan: Plan, timing: dict[str, Any], observed: Observations
    ) -> tuple[list[str], str | None]:
        """Add one process's work to `observed`.

        Returns:
            The tests that started, and what the process did if it didn't reach its end.
        """
        if self._sandbox is None:
            lease = self._grader.lease(GUESTS, slow=self._is_slow)
            self._sandbox = self._leases.enter_context(lease)
        tests = list(dict.fromkeys([*plan.tests, *(p.test for p in plan.probes.values())]))
        request = _request(plan) | {"timing": timing}
        backstop = timing["seconds"] * (2 if timing.get("impatient") else _BACKSTOP)
        ending, _ = self._grader.run_in(
            self._sandbox, GUESTS[-1], tests, request, changes, backstop
        )
        started, ended = _read(ending.report, plan, observed)
        if ended:
            return started, None
        return started, f"passed the limit on {ending.stopped}" if ending.stopped else "ended"


def events(report: bytes) -> Iterator[list[Any]]:
    """The fields of each line that our guests wrote in a report. Other lines are passed over."""
    for line in report.split(b"\n")[:-1]:
        if line.startswith(b'["observed"'):
            try:
                yield json.loads(line)[1:]
            except (ValueError, RecursionError):
                continue


def _request(plan: Plan) -> dict[str, object]:
    ways: dict[str, list[list[object]]] = {
        test: [[variant.case, str(variant), variant[1:], None] for variant in variants]
        for test, variants in plan.tests.items()
        if variants
    }
    for name, probe in plan.probes.items():
        ways.setdefault(probe.test, []).append([None, name, None, dataclasses.asdict(probe)])
    return {"ways": ways, "scripts": dict(plan.scripts)}


def _read(report: bytes, plan: Plan, observed: Observations) -> tuple[list[str], bool]:
    """Add a report to `observed`. Returns the tests that started, and whether it is whole."""
    started, ended = [], False
    for event in events(report):
        match event:
            case ["started", str(test)]:
                started.append(test)
            case ["ran", str(test), str(run), list(values), str(error), float(seconds)]:
                check = next((name for name in plan.probes if run.endswith(f" {name}")), test)
                pairs = (pair for pair in values if isinstance(pair, list) and len(pair) == 2)
                transcript = Transcript(tuple((str(a), str(b)) for a, b in pairs), error[:2000])
                if check in plan.tests or check in plan.probes or check in plan.scripts:
                    observed.transcripts.setdefault(check, {}).setdefault(run, transcript)
                observed.seconds[test] = max(observed.seconds.get(test, 0.0), seconds)
            case ["uncollected", str(path), str(error)]:
                observed.obstacles[path] = error[-2000:]
            case ["ended", int(timeouts), float(loading)]:
                ended, observed.seconds[""] = True, loading
                observed.cut_short |= timeouts > 0
    return started, ended
