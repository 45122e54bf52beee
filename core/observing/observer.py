"""Running rewritten tests in a grader's sandbox, and reading their transcripts."""

import copy
import dataclasses
import functools
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from teamgym import cache
from teamgym.folders import File, fingerprint
from teamgym.grading import Grader, verdicts
from teamgym.observing.transcripts import Transcript, difference
from teamgym.sandbox.sandbox import source_digest

logger = logging.getLogger(__name__)

_GUEST = Path(__file__).with_name("guest")
GUESTS = (_GUEST / "teamgym_values.py", _GUEST / "teamgym_observe.py")
_OWN_SOURCE = (*GUESTS, Path(__file__))
REFERENCE_SECONDS = 20.0
"""The CPU time that one test may take on a reference."""
_LEAST_SECONDS, _TIMES_THE_REFERENCE = 1.0, 20
_BACKSTOP = 6
"""Code that ignores its time limit is killed at so many times that."""
_MOST_RESTARTS = 3
"""After so many crashes or hangs on one tree, its remaining tests fail without being run."""


class Variant(NamedTuple):
    """A test with one token of its literals replaced.

    With no `old` token, the statement at `place` is run `new` times instead. The transcript then
    also says which of the test's claims is the first to fail.
    """

    case: str
    """The rest of the test's id after `[`, if it has parameters."""
    old: str
    new: str
    place: int | str | None
    """The one literal or parameter to change, or None for all that hold the token."""

    def __str__(self) -> str:
        if not self.old:
            return f"with the statement at {self.place} run {self.new} times"
        return f"with {self.new!r} for {self.old!r}" + (f" at {self.place}" if self.place else "")


@dataclass(frozen=True)
class Probe:
    """A further run of a test, in which one of its calls is changed. It is a check of its own."""

    test: str
    site: str
    keywords: Mapping[str, object] = field(default_factory=dict)
    """Added to the call, which must then return a pair. The test goes on with the second part."""
    first: str | None = None
    """The call is made once more beforehand, with this as its first argument."""
    attribute: str | None = None
    """To read from the exception that the call raises."""


@dataclass(frozen=True)
class Plan:
    """What to run. Each key of the three mappings names one check."""

    tests: Mapping[str, Sequence[Variant]]
    """Test functions by id. Each is run as it is, and then in these variants."""
    probes: Mapping[str, Probe] = field(default_factory=dict)
    scripts: Mapping[str, str] = field(default_factory=dict)
    """Python programs that call `observe(value)`."""

    @property
    def checks(self) -> list[str]:
        """The names of all its checks."""
        return [*self.tests, *self.probes, *self.scripts]

    def only(self, checks: Sequence[str]) -> Self:
        """The part of it that makes these checks."""
        wanted = set(checks)
        return type(self)(
            {name: each for name, each in self.tests.items() if name in wanted},
            {name: each for name, each in self.probes.items() if name in wanted},
            {name: each for name, each in self.scripts.items() if name in wanted},
        )


@dataclass
class Observations:
    """What one tree computed."""

    transcripts: dict[str, dict[str, Transcript]] = field(default_factory=dict)
    """By check, and then by run."""
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why tests have no transcript, by the start of their ids: a file that doesn't import, say."""
    seconds: float = 0.0
    """The CPU time of the slowest run."""
    cut_short: bool = False
    """Something hung, crashed or ran out of time."""

    def failures(self, expected: "Observations", checks: Sequence[str]) -> dict[str, str]:
        """Those of `checks` in which this differs from `expected`, each with the first difference.

        A run that `expected` did not finish is not compared.
        """
        found = {}
        for check in checks:
            for run, wanted in expected.transcripts.get(check, {}).items():
                if wanted.error:
                    continue
                actual = self.transcripts.get(check, {}).get(run)
                problem = difference(wanted, actual) if actual else self._obstacle(run)
                if problem:
                    found[check] = f"{run}\n{problem}"
                    break
        return found

    def _obstacle(self, run: str) -> str:
        reasons = (why for start, why in self.obstacles.items() if run.startswith(start))
        return next(reasons, "It was not run.")


class Observer:
    """Observes trees of one project.

    Args:
        grader: Its suite's tests must have been through a `Rewriter`.
        cached: Whether to keep observations on disk.
    """

    def __init__(self, grader: Grader, *, cached: bool = True) -> None:
        self.grader, self._cached = grader, cached

    def expected(self, reference: Mapping[str, File | None], plan: Plan) -> Observations:
        """What the suite's tree computes with the changes that make it the `reference`."""
        return self._once(reference, plan, REFERENCE_SECONDS, is_reference=True)

    def observe(
        self, changes: Mapping[str, File | None], plan: Plan, expected: Observations
    ) -> Observations:
        """What the suite's tree computes with `changes`. `expected` only sets the time limit.

        Raises:
            InfrastructureError: The sandbox could not be kept alive.
        """
        seconds = max(_LEAST_SECONDS, _TIMES_THE_REFERENCE * expected.seconds)
        return self._once(changes, plan, seconds, is_reference=False)

    def _once(
        self, changes: Mapping[str, File | None], plan: Plan, seconds: float, *, is_reference: bool
    ) -> Observations:
        def run() -> tuple[Observations, bool]:
            grader = self._reference_grader if is_reference else self.grader
            observed = self._run(grader, changes, plan, seconds)
            return observed, not observed.cut_short

        key = cache.digest(self._identity, fingerprint(changes), _request(plan), list(plan.tests))
        return verdicts.once(key, Observations, run, cached=self._cached)

    @functools.cached_property
    def _identity(self) -> str:
        return cache.digest(self.grader.identity, source_digest(_OWN_SOURCE))

    @functools.cached_property
    def _reference_grader(self) -> Grader:
        """It has sandboxes of its own, since a runner's memory keeps traces of what it has run."""
        grader, spec = copy.copy(self.grader), self.grader.spec
        grader.spec = dataclasses.replace(spec, launcher=("env", *spec.launcher))
        return grader

    def _run(
        self, grader: Grader, changes: Mapping[str, File | None], plan: Plan, seconds: float
    ) -> Observations:
        """After a crash or a hang, the checks that had not started are run anew."""
        observed, left = Observations(), plan
        for _ in range(_MOST_RESTARTS + 1):
            request = _request(left) | {"test_seconds": seconds}
            tests = list(dict.fromkeys([*left.tests, *(p.test for p in left.probes.values())]))
            ending, _ = grader.run_with(GUESTS, tests, request, changes, _BACKSTOP * seconds)
            started, ended = _read(ending.report, left, observed)
            if ended:
                break
            observed.cut_short = True
            why = f"passed the limit on {ending.stopped}" if ending.stopped else "ended"
            observed.obstacles[started[-1] if started else ""] = f"The process {why}."
            logger.debug("An observed run %s in %s", why, started[-1:] or "its imports")
            hosts = {name: probe.test for name, probe in left.probes.items()}
            left = left.only([name for name in left.checks if hosts.get(name, name) not in started])
            if not (started and left.checks):
                break
        return observed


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
                observed.seconds = max(observed.seconds, min(seconds, REFERENCE_SECONDS))
            case ["uncollected", str(path), str(error)]:
                observed.obstacles[path] = error[-2000:]
            case ["ended", int(timeouts)]:
                ended = True
                observed.cut_short |= timeouts > 0
    return started, ended
