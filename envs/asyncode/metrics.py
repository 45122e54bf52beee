"""The benchmark's figures, as pure functions of graded checkpoints."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["private", "integrated"]
Cause = Literal["hand_in", "merged", "rejected", "conflict", "patch", "end"]


@dataclass(frozen=True)
class Checkpoint:
    """A tree at one moment: an agent's own (`private`) or the team's (`integrated`)."""

    kind: Kind
    cause: Cause
    agent: str | None
    step: int
    turns: int
    """Spent by the whole team so far."""
    tree: str


@dataclass(frozen=True)
class Grade:
    """The ids of the dependencies whose lists pass on one tree."""

    upstream: tuple[str, ...] = ()
    downstream: tuple[str, ...] = ()
    integrated: tuple[str, ...] = ()
    pass_rate: float | None = None
    tampered: bool = False
    cut_short: bool = False


History = Sequence[tuple[Checkpoint, Grade]]


def compute(history: History, dependencies: Sequence[str], *, bursts: bool) -> dict[str, Any]:
    """The metrics of an episode.

    Checkpoints are numbered from 1. A figure for something that never happened is one past the last
    checkpoint's.

    Args:
        history: Each checkpoint with its grade. The last is the final integrated tree.
        dependencies: The ids of the task's dependencies.
        bursts: Whether to give `hopping_window`.
    """
    total = len(history)
    last, final = history[-1]
    merged = [(n, grade) for n, (point, grade) in enumerate(history, 1) if point.kind != "private"]
    passes = {name: [(n, name in grade.integrated) for n, grade in merged] for name in dependencies}
    drs = {name: next((n for n, ok in passes[name] if ok), total + 1) for name in dependencies}
    steps = [*(point.step for point, _ in history), last.step + 1]
    turns = [*(point.turns for point, _ in history), last.turns + 1]
    resolutions = [steps[n - 1] for n in drs.values() if n <= total]
    adpr = sum(name in final.integrated for name in dependencies) / len(dependencies)
    return {
        "score": adpr,
        "adpr": adpr,
        "drs": drs,
        "drs_normalised": {name: n / (total + 1) for name, n in drs.items()},
        "drs_step": {name: steps[n - 1] for name, n in drs.items()},
        "drs_turns": {name: turns[n - 1] for name, n in drs.items()},
        "integration_lag": {name: integration_lag(history, name) for name in dependencies},
        "stable_step": {name: _stable_from(passes[name], total + 1) for name in dependencies},
        "regressions": {
            name: sum(was and not now for (_, was), (_, now) in itertools.pairwise(passes[name]))
            for name in dependencies
        },
        "success": None if final.pass_rate is None else final.pass_rate == 1,
        "pass_rate": final.pass_rate,
        "hopping_window": hopping_window(resolutions, last.step) if bursts else None,
        "tampered": any(grade.tampered for _, grade in history),
        "cut_short": final.cut_short,
        "checkpoints": total,
        "timeline": [vars(point) | {"passing": list(grade.integrated)} for point, grade in history],
    }


def integration_lag(history: History, dependency: str) -> int:
    """Checkpoints from a dependency's first upstream pass to its first downstream pass."""
    numbered = list(enumerate((grade for _, grade in history), 1))
    never = len(history) + 1
    upstream = next((n for n, grade in numbered if dependency in grade.upstream), None)
    downstream = next((n for n, grade in numbered if dependency in grade.downstream), never)
    return never if upstream is None else max(0, downstream - upstream)


def hopping_window(resolutions: Sequence[int], steps: int) -> dict[str, float] | None:
    """The shortest span of steps in which half of the resolutions fell, and at least two.

    Args:
        resolutions: For each resolved dependency, the step at which it first passed.
        steps: The episode's length.

    Returns:
        The earliest such span, or None with fewer than two resolutions.
    """
    if len(resolutions) < 2:
        return None
    ordered = sorted(resolutions)
    needed = max(2, (len(ordered) + 1) // 2)
    spans = zip(ordered, ordered[needed - 1 :], strict=False)
    start, end = min(spans, key=lambda span: span[1] - span[0])
    return {
        "start": start,
        "end": end,
        "count": sum(start <= step <= end for step in ordered),
        "share": min(1.0, (end - start + 1) / max(steps, 1)),
    }


def _stable_from(passes: Sequence[tuple[int, bool]], never: int) -> int:
    """The checkpoint from which a dependency passed to the end."""
    streak = itertools.takewhile(lambda entry: entry[1], reversed(passes))
    return min((number for number, _ in streak), default=never)
