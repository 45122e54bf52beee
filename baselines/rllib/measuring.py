"""What each training iteration achieved, and where its time went."""

import contextlib
import statistics
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import psutil

from teamgym.baselines.rllib.adapter import EpisodeFigures
from teamgym.baselines.rllib.recipe import Iteration


@dataclass(frozen=True)
class RunnerUsage:
    """One runner's episodes since it was last asked, and its CPU seconds since it started.

    `env` is the time spent in the environments and their sandboxes, and `rllib` is the rest.
    """

    finished: list[EpisodeFigures]
    env: float
    rllib: float


def runner_usage(runner: Any) -> RunnerUsage:
    """Measure an RLlib runner from inside its process, whose children are its sandboxes."""
    envs = [env.unwrapped for env in runner.env.envs]
    finished = [episode for env in envs for episode in env.finished]
    for env in envs:
        env.finished = []
    inside, own = sum(env.cpu_seconds for env in envs), time.process_time()
    return RunnerUsage(finished, _cpu_with_descendants() - own + inside, own - inside)


class IterationMeter:
    """Counts episodes and time, going on from the last iteration of a resumed run."""

    def __init__(self, history: Sequence[Iteration]) -> None:
        self._before = dict(history[-1]) if history else dict.fromkeys(Iteration.model_fields, 0)
        self._started, self._cpu, self._own = (
            time.monotonic(),
            _cpu_with_descendants(),
            time.process_time(),
        )
        self._episodes = 0

    def read(self, steps: float, entropy: float, reports: Sequence[RunnerUsage]) -> Iteration:
        """The iteration that has just ended, from RLlib's figures and the runners'."""
        finished = [episode for each in reports for episode in each.finished]
        self._episodes += len(finished)
        spent: dict[str, Any] = {
            "episodes": self._episodes,
            "seconds": time.monotonic() - self._started,
            "cpu_seconds": _cpu_with_descendants() - self._cpu,
            "env_cpu_seconds": sum(each.env for each in reports),
            "rllib_cpu_seconds": time.process_time() - self._own + sum(r.rllib for r in reports),
        }
        return Iteration(
            steps=int(steps),
            adpr=_mean(each.score for each in finished),
            mean_return=_mean(each.mean_return for each in finished),
            entropy=float(entropy),
            **{name: round(self._before[name] + value, 1) for name, value in spent.items()},
        )


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return statistics.mean(listed) if listed else None


def _cpu_with_descendants() -> float:
    """The CPU seconds of this process and its descendants, living or ended."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
