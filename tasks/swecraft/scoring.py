"""Scores releases: each dependent's tests, and its workloads' cost against the starting world's."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.folders import File, fingerprint
from teamgym.grading import Grader, verdicts
from teamgym.sandbox import Backend, Limits
from teamgym.sandbox.pool import Pool
from teamgym.tasks.swecraft import meter
from teamgym.tasks.swecraft.meter import Procedure, Reading, Unit
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.world import Dependent, World

SLOWEST_RATIO, BROKEN_RATIO = 0.25, 0.2
PAIRS = 9
_T_95 = 2.306
"""Student's t for a two-sided 95% interval over `PAIRS` samples."""


@dataclass
class DependentScore:
    """How one dependent fares under the current releases."""

    ratios: dict[str, float]
    """By workload, starting cost over current cost. A broken dependent keeps its last ones."""
    broken: str = ""
    """Why, if it is."""
    margins: dict[str, float] = field(default_factory=dict)
    """By workload, half the width of a 95% interval of the ratio's logarithm. For CPU time only."""

    @classmethod
    def unchanged(cls, dependent: Dependent) -> "DependentScore":
        """The score of a dependent that runs the starting packages."""
        return cls(dict.fromkeys(dependent.workloads, 1.0))


def speedup(standings: Iterable[DependentScore], *, carry: bool = False) -> float:
    """The ratios' geometric mean. A broken dependent's count as 1, or stand with `carry`."""
    return statistics.geometric_mean(
        1.0 if standing.broken and not carry else ratio
        for standing in standings
        for ratio in standing.ratios.values()
    )


def potential(standings: Iterable[DependentScore]) -> float:
    """The mean log ratio. A broken workload counts as worse than the worst slowdown."""
    return statistics.fmean(
        math.log(BROKEN_RATIO if standing.broken else max(ratio, SLOWEST_RATIO))
        for standing in standings
        for ratio in standing.ratios.values()
    )


def interval(standings: Sequence[DependentScore]) -> tuple[float, float]:
    """Bounds on the speedup. One dependent's workloads share its noise, so their margins add."""
    margins = [sum(standing.margins.values()) for standing in standings if not standing.broken]
    margin = math.exp(math.hypot(*margins) / sum(len(standing.ratios) for standing in standings))
    return speedup(standings) / margin, speedup(standings) * margin


def ratios(start: Reading, now: Reading, import_growth: float | None = None) -> dict[str, float]:
    """Each workload pays for all growth in the import's cost, and gains nothing from a fall."""
    growth = max(0, now.import_cost - start.import_cost if import_growth is None else import_growth)
    return {
        name: max(run.cost, 1) / (max(now.runs[name].cost, 1) + growth)
        for name, run in start.runs.items()
    }


class Scorer:
    """Scores one world on one seed's inputs. Nothing starts until something must be measured."""

    procedure = Procedure()
    lenient: ClassVar[bool] = True
    """Whether a gate's test may take 30 seconds, until one has hung. See `Grader`."""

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
        self._world, self._backend, self._seed, self._unit = world, backend, seed, unit
        self._cache_verdicts, self._limits = cache_verdicts, limits or Limits()
        self._warm_meters = Pool.shared()
        self._starts: dict[str, Reading] = {}

    def score(
        self, dependent: Dependent, releases: Releases, last: DependentScore
    ) -> DependentScore:
        """Run a dependent's gate and workloads over `releases`. If broken, it keeps `last`'s
        ratios.

        Raises:
            InfrastructureError: The dependent fails in the starting world too.
        """
        releases = {name: releases[name] for name in dependent.uses if name in releases}
        if not releases:
            return DependentScore.unchanged(dependent)
        if failed := self.failed_tests(dependent, releases):
            if self.failed_tests(dependent, {}):
                raise InfrastructureError(self._describe_bad_start(dependent, "its tests fail"))
            return DependentScore(
                last.ratios, f"{len(failed)} of its tests fail, such as {failed[0]}"
            )
        pairs = []
        for index in range(1 if self._unit == "instructions" else PAIRS):
            # Taking turns to go first cancels any drift in the machine's speed.
            if index % 2:
                now, start = self.read(dependent, releases), self.start(dependent)
            else:
                start, now = self.start(dependent), self.read(dependent, releases)
            if problem := difference(start, now):
                return DependentScore(last.ratios, problem)
            pairs.append((start, now))
        return self.compare(dependent, releases, pairs)

    def compare(
        self, dependent: Dependent, releases: Releases, pairs: Sequence[tuple[Reading, Reading]]
    ) -> DependentScore:
        """The score for pairs of a starting and a current reading that behave alike."""
        if self._unit == "cpu_time":
            # An import outlasts a workload, so charging its noise would bias every ratio down.
            growth = [now.import_cost - start.import_cost for start, now in pairs]
            mean, margin = _mean_and_margin(growth)
            return estimate([ratios(*pair, mean - margin) for pair in pairs])
        return estimate([self.ratios(*pairs[0])])

    def ratios(self, start: Reading, now: Reading) -> dict[str, float]:
        """Each workload's starting cost over its current cost, unrounded."""
        return ratios(start, now)

    def failed_tests(self, dependent: Dependent, releases: Releases) -> list[str]:
        """The tests of a dependent's gate that fail over `releases`."""
        if not dependent.gate:
            return []
        changes: dict[str, File | None] = {}
        for name, files in releases.items():
            original = self._world.package(name).starting_library()
            for path in original.keys() | files.keys():
                if files.get(path) != original.get(path):
                    changes[f"{self._world.gate_root(name)}/{path}"] = files.get(path)
        suite = self._world.suite(dependent)
        grader = Grader(
            self._backend,
            suite,
            limits=self._limits,
            cache_verdicts=self._cache_verdicts,
            reference={},
            lenient=self.lenient,
        )
        passed = grader.grade(changes, [dependent.gate]).passed
        return [test for test in dependent.gate if test not in passed]

    def start(self, dependent: Dependent) -> Reading:
        """The starting world's reading. A count is taken once, and a time afresh."""
        if self._unit == "cpu_time" or dependent.name not in self._starts:
            reading = self.read(dependent, {})
            errors = [run.error for run in reading.runs.values() if run.error]
            if problem := reading.failure or "".join(errors[:1]):
                raise InfrastructureError(self._describe_bad_start(dependent, problem))
            self._starts[dependent.name] = reading
        return self._starts[dependent.name]

    def read(
        self, dependent: Dependent, releases: Releases, procedure: Procedure | None = None
    ) -> Reading:
        """One reading of a dependent over `releases`. Instruction counts are cached."""
        procedure = procedure or self.procedure
        # Many rounds are run for their outputs and their memory, which need no Valgrind.
        unit: Unit = "cpu_time" if procedure.rounds else self._unit

        def take_reading() -> tuple[Reading, bool]:
            with meter.lease(self._world, self._backend, unit, self._limits) as leased:
                reading = leased.read(dependent, releases, self._seed, procedure)
                start = self._starts.get(dependent.name)
                if start and any("escape" in effect for effect in reading.effects - start.effects):
                    leased.stop()  # The release may have altered the process that readings fork.
            return reading, not reading.discarded

        key = cache.digest(
            meter.identity(self._backend, unit),
            (self._world.hash, dependent.name, self._seed, self._limits.model_dump()),
            (list(dependent.workloads), procedure.model_dump()),
            {name: fingerprint(files) for name, files in releases.items()},
        )
        repeatable = unit == "instructions" or procedure.rounds > 0
        return verdicts.once(key, Reading, take_reading, cached=self._cache_verdicts and repeatable)

    def _describe_bad_start(self, dependent: Dependent, problem: str) -> str:
        return (
            f"{dependent.name} does not work in the starting world ({problem}), so it can't be "
            f"scored. `teamgym tasks validate swecraft {self._world.name}` says more."
        )


def difference(start: Reading, now: Reading) -> str:
    """How the behaviour in `now` differs from that in `start`, or an empty string."""
    if now.failure:
        return now.failure
    for name, run in now.runs.items():
        if run.error:
            return f"{name} raises {run.error}"
        if run.output != start.runs[name].output:
            return f"{name} gives a different output"
    if effects := sorted(now.effects - start.effects):
        return f"touches interpreter-wide state: {', '.join(effects[:5])}"
    return ""


def estimate(samples: Sequence[Mapping[str, float]]) -> DependentScore:
    """One score from the ratios of each pair of readings: a single count, or `PAIRS` timings."""
    if len(samples) == 1:
        # Counts repeat to about one part in 10^5. Rounding keeps that out of the reward.
        return DependentScore({name: float(f"{r:.3f}") or r for name, r in samples[0].items()})
    estimates = {
        name: _mean_and_margin([math.log(sample[name]) for sample in samples])
        for name in samples[0]
    }
    return DependentScore(
        {name: math.exp(mean) for name, (mean, _) in estimates.items()},
        margins={name: margin for name, (_, margin) in estimates.items()},
    )


def _mean_and_margin(values: Sequence[float]) -> tuple[float, float]:
    return statistics.fmean(values), _T_95 * statistics.stdev(values) / math.sqrt(len(values))
