"""Scores releases by the rules of `swecraft_v1`."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import fingerprint
from teamgym.sandbox import Backend, Limits
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.meter import Procedure, Reading, Unit
from teamgym.tasks.swecraft.scoring import DependentScore, Scorer
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1 import costs, observed_tests
from teamgym.tasks.swecraft.v1.comparison import CallComparison
from teamgym.tasks.swecraft.v1.memo import Memo
from teamgym.tasks.swecraft.v1.package_tests import PackageTests
from teamgym.tasks.swecraft.v1.reliance import relied_on
from teamgym.tasks.swecraft.v1.world import WorldV1
from teamgym.tasks.swecraft.world import Dependent, World

# Most releases keep nothing that grows, and the shortest run shows it. Only the others run longer.
_RUN_LENGTHS = (6, 48, 240)
# A new fork's page faults take longer than a batch, and a long process pays for them only once.
_TIMED_BATCHES = 25


@dataclass
class LongRun:
    """What came of running a dependent's workloads on batch after batch."""

    kept: dict[str, int] = field(default_factory=dict)
    """By workload, the bytes that the releases keep beyond the starting versions, projected."""
    problem: str = ""
    """How they behaved differently, if they did."""


class CostScorer(Scorer):
    """Weighs start-up as a small part of a long process, and charges for memory that is kept."""

    lenient = False

    def __init__(
        self,
        world: World,
        backend: Backend,
        seed: int | str,
        unit: Unit = "instructions",
        *,
        cache_verdicts: bool = True,
        limits: Limits | None = None,
    ) -> None:
        super().__init__(world, backend, seed, unit, cache_verdicts=cache_verdicts, limits=limits)
        batches = 1 if unit == "instructions" else _TIMED_BATCHES
        self.procedure = Procedure(warm_up=True, batches=batches)
        self._counted_starts, self._long_starts = Memo[Reading](), Memo[Reading]()

    def start(self, dependent: Dependent) -> Reading:
        """The starting world's reading. Threads that ask for a count together share one."""
        read = functools.partial(super().start, dependent)
        if self._unit == "cpu_time":
            return read()
        return self._counted_starts.get(dependent.name, read)

    def ratios(self, start: Reading, now: Reading) -> dict[str, float]:
        """Each workload's starting cost over its current cost, before any charge for memory."""
        return costs.ratios(start, now)

    def read_start(self, dependent: Dependent) -> None:
        """Take the starting world's readings that every score of a dependent needs."""
        if self._unit == "instructions":  # A time is taken afresh for each pair.
            self.start(dependent)
        self._long_start(dependent, _RUN_LENGTHS[0])

    def compare(
        self, dependent: Dependent, releases: Releases, pairs: Sequence[tuple[Reading, Reading]]
    ) -> DependentScore:
        """The score for pairs of readings that behave alike, once memory is charged."""
        run = self.run_long(dependent, releases)
        if run.problem:
            return DependentScore({}, run.problem)
        samples = [
            {name: ratio / costs.memory_factor(run.kept[name]) for name, ratio in ratios.items()}
            for ratios in (self.ratios(*pair) for pair in pairs)
        ]
        return scoring.estimate(samples)

    def run_long(self, dependent: Dependent, releases: Releases) -> LongRun:
        """Run each workload until it is clear whether its memory stays within the allowance."""
        kept: dict[str, int] = {}
        undecided = dependent
        for rounds in _RUN_LENGTHS:
            start = self._long_start(undecided, rounds)
            now = self.read(undecided, releases, Procedure(rounds=rounds))
            if problem := scoring.difference(start, now):
                return LongRun(problem=problem)
            growing = []
            for name, run in now.runs.items():
                halfway, end = (b - a for a, b in zip(start.runs[name].kept, run.kept, strict=True))
                kept[name] = costs.projected(halfway, end, rounds)
                if end <= costs.ALLOWANCE < kept[name]:
                    growing.append(name)
            if not growing:
                break
            undecided = _only(dependent, growing)
        return LongRun(kept)

    def _long_start(self, dependent: Dependent, rounds: int) -> Reading:
        if rounds == _RUN_LENGTHS[0]:
            return self._read_long_start(dependent, rounds)
        # Each release leaves other workloads undecided, so these are read and kept one by one.
        readings = (
            self._read_long_start(_only(dependent, [name]), rounds) for name in dependent.workloads
        )
        return Reading(runs={name: run for each in readings for name, run in each.runs.items()})

    def _read_long_start(self, dependent: Dependent, rounds: int) -> Reading:
        def read() -> Reading:
            reading = self.read(dependent, {}, Procedure(rounds=rounds))
            if problem := scoring.difference(reading, reading):
                raise InfrastructureError(self._describe_bad_start(dependent, problem))
            return reading

        return self._long_starts.get((dependent.name, tuple(dependent.workloads), rounds), read)


class ReleaseScorer:
    """Scores a whole world on one seed. What has not changed is not checked or measured again.

    Several threads may use it at once.
    """

    def __init__(
        self,
        world: WorldV1,
        backend: Backend,
        seed: int,
        unit: Unit = "instructions",
        *,
        cache_verdicts: bool = True,
        limits: Limits | None = None,
    ) -> None:
        limits = limits or Limits()
        self._world = world
        self.costs = CostScorer(
            world, backend, seed, unit, cache_verdicts=cache_verdicts, limits=limits
        )
        self.tests = PackageTests(world, backend, limits, cache_verdicts=cache_verdicts)
        self.calls = CallComparison(world, backend, seed, limits, cache_verdicts=cache_verdicts)
        self.observe = functools.partial(
            observed_tests.difference,
            world,
            backend=backend,
            limits=limits,
            seed=seed,
            cache_verdicts=cache_verdicts,
        )
        self._problems, self._scores = Memo[str](), Memo[DependentScore]()

    def score(self, releases: Releases) -> dict[str, DependentScore]:
        """Each dependent's score. A broken one has no ratios.

        Raises:
            InfrastructureError: Something fails in the starting world too.
        """
        return {each.name: self._score(each, releases) for each in self._world.hidden}

    def check(self, releases: Releases) -> None:
        """Do the part of `score` that checks each package. Another thread may count meanwhile."""
        for package in releases:
            self.problem(package, releases)

    def read_starts(self, releases: Releases) -> None:
        """Do the part of `score` that runs no release, and so needn't wait for `check`."""
        for dependent in self._world.hidden:
            if not releases.keys().isdisjoint(dependent.uses):
                self.costs.read_start(dependent)

    def problem(self, package: str, releases: Releases) -> str:
        """How a package's release departs from its starting behaviour, or an empty string."""
        # Most releases stand alone, and then need no new check when a package below them changes.
        if not self._problem(package, relied_on(self._world, package, releases)):
            return ""
        return self._problem(package, releases)

    def failed_tests(self, package: str, releases: Releases) -> list[str]:
        """Those of a package's own tests that its release fails."""
        if package not in releases:
            return []
        if not self.tests.failures(package, relied_on(self._world, package, releases)):
            return []
        return self.tests.failures(package, releases)

    def _problem(self, package: str, releases: Releases) -> str:
        def find() -> str:
            if failed := self.tests.failures(package, releases):
                return f"fails {len(failed)} of its own tests, such as {failed[0]}"
            return self.calls.difference(package, releases) or self.observe(package, releases)

        key = _key(package, releases, [package, *self._world.imported_by(package, releases)])
        return self._problems.get(key, find)

    def _score(self, dependent: Dependent, releases: Releases) -> DependentScore:
        for package in dependent.uses:
            if package in releases and (problem := self.problem(package, releases)):
                return DependentScore({}, f"{package} {problem}")
        key = _key(dependent.name, releases, dependent.uses)
        return self._scores.get(
            key, lambda: self.costs.score(dependent, releases, DependentScore({}))
        )


def _only(dependent: Dependent, names: Sequence[str]) -> Dependent:
    workloads = {name: dependent.workloads[name] for name in names}
    return dependent.model_copy(update={"workloads": workloads})


def _key(subject: str, releases: Releases, relevant: Sequence[str]) -> str:
    return cache.digest(
        subject, {name: fingerprint(releases[name]) for name in relevant if name in releases}
    )
