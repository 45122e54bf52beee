"""Timing contenders side by side, and printing ratios against their targets."""

import contextlib
import random
import statistics
import time
from collections.abc import Callable, Mapping

import psutil

Timer = Callable[[], float]
"""Does the work once, and returns the seconds that count."""


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def machine_cpu() -> float:
    """The CPU seconds that all of this machine's processes have used."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq


def megabytes() -> float:
    """The PSS of this process and of all that it has started."""
    me, total = psutil.Process(), 0
    for process in [me, *me.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 2**20


def compare(title: str, timers: Mapping[str, Timer], rounds: int) -> dict[str, float]:
    """Each contender's median. They take turns in shuffled order, after one round to warm up."""
    samples: dict[str, list[float]] = {name: [] for name in timers}
    order, shuffler = list(timers), random.Random(0)
    for _ in range(rounds + 1):
        shuffler.shuffle(order)
        for name in order:
            samples[name].append(timers[name]())
    print(f"\n{title} (median of {rounds}, with quartiles)")
    medians = {}
    for name, seconds in samples.items():
        low, medians[name], high = statistics.quantiles(seconds[1:], n=4, method="inclusive")
        print(
            f"  {name:<44}{medians[name] * 1000:>10.2f} ms  [{low * 1000:.2f}, {high * 1000:.2f}]"
        )
    return medians


def ratio(label: str, value: float, *, least: float = 0, most: float = float("inf")) -> None:
    target = f"at least {least:g}" if least else f"at most {most:g}" if most < float("inf") else ""
    verdict = f"  ({target}: {'met' if least <= value <= most else 'MISSED'})" if target else ""
    print(f"  {label}: {value:.2f}x{verdict}", flush=True)
