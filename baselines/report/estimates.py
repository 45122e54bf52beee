"""Means with confidence intervals over tasks and seeds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 2000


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
    random = np.random.default_rng(0)
    drawn = random.integers(len(tasks), size=(_RESAMPLES, len(tasks)))
    means = np.empty(drawn.shape)
    for number, seeds in enumerate(tasks):
        places = drawn == number
        means[places] = random.choice(seeds, (int(places.sum()), len(seeds))).mean(axis=1)
    low, high = np.quantile(means.mean(axis=1), [0.025, 0.975])
    return Estimate(mean, float(low), float(high))


def _short(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2) + 0:.2f}"
