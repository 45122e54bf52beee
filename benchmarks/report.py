"""How the time for one cell of the report grows with the number of tasks."""

import functools
import random
import time

from benchmarks.harness import compare, ratio
from teamgym.baselines.report.estimates import estimate

SEEDS = 3


def cpu_seconds(values: list[tuple[str, float]]) -> float:
    started = time.process_time()
    estimate(values)
    return time.process_time() - started


def main() -> None:
    timers = {}
    for tasks in (500, 2000):
        values = [(str(task), random.random()) for task in range(tasks) for _ in range(SEEDS)]
        timers[f"{tasks} tasks"] = functools.partial(cpu_seconds, values)
    medians = compare(f"CPU time for one interval, with {SEEDS} seeds a task", timers, 5)
    ratio("Four times the tasks", medians["2000 tasks"] / medians["500 tasks"], most=5)


if __name__ == "__main__":
    main()
