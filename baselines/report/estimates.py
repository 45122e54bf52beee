"""Means with confidence intervals over tasks and seeds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2000
_VALUES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Estimate:
    """A mean, and the ends of its 95% interval if it has one."""

    mean: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        bounds = "" if self.low is None else f" [{_short(self.low)}, {_short(self.high or 0)}]"
        return _short(self.mean) + bounds


def estimate(values: Iterable[tuple[str, float]]) -> Estimate | None:
    """The mean of tasks' means, from (task, value) pairs, with a 95% bootstrap interval.

    Each resample draws tasks, then seeds within each drawn task, so more seeds on a few tasks
    don't pass for more tasks. One value alone has no interval.
    """
    by_task = defaultdict(list)
    for task, value in sorted(values):
        by_task[task].append(value)
    tasks = [np.array(seeds) for seeds in by_task.values()]
    if not tasks:
        return None
    mean = float(np.mean([seeds.mean() for seeds in tasks]))
    if sum(map(len, tasks)) == 1:
        return Estimate(mean)
    low, high = np.quantile(_resampled_means(tasks), [0.025, 0.975])
    return Estimate(mean, float(low), float(high))


def _resampled_means(tasks: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    """The mean of each resample. The time that it takes is linear in the number of values."""
    random = np.random.default_rng(0)
    values, counts = np.concatenate(tasks), np.array([len(seeds) for seeds in tasks])
    starts = counts.cumsum() - counts
    batch = max(1, _VALUES_AT_ONCE // len(values))
    means = []
    for done in range(0, _RESAMPLES, batch):
        drawn = random.integers(len(tasks), size=min(batch, _RESAMPLES - done) * len(tasks))
        sizes = counts[drawn]
        seeds = (random.random(sizes.sum()) * sizes.repeat(sizes)).astype(int)
        sums = np.add.reduceat(values[starts[drawn].repeat(sizes) + seeds], sizes.cumsum() - sizes)
        means.append((sums / sizes).reshape(-1, len(tasks)).mean(axis=1))
    return np.concatenate(means)


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2) + 0:.2f}"
