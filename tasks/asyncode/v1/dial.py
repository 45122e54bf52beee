"""Choosing which bodies to remove, when only a share of them go."""

import random
from collections import Counter

from teamgym.tasks.asyncode import Dependency
from teamgym.tasks.asyncode.v1.task import CheckedTask


def choose(task: CheckedTask, share: float, draw: random.Random) -> set[str]:
    """About `share` of the removable functions, and never fewer than two.

    First comes a function at each end of a dependency, which one of its hard checks runs. More
    dependencies join while there is room. The rest is filled from what their checks run. A function
    that most hard checks run comes late, since little is paid until it is written.
    """
    functions = task.checks.functions
    wanted = max(2, round(share * len(functions)))
    runs = {test: set(task.functions_run_by(test)) for test in task.checks.tests}
    hard = [test for test, check in task.checks.tests.items() if check.hard]
    chosen: set[str] = set()
    nearby: set[str] = set()
    dependencies = task.manifest.dependencies
    for dependency in draw.sample(dependencies, len(dependencies)):
        if chosen and len(chosen) + 2 > wanted // 2:
            break
        if pair := _pair(task, dependency, runs, hard, draw):
            chosen.update(pair)
            nearby.update(*(runs[test] for test in dependency.integrated))
    checks = Counter(name for test in hard for name in runs[test])
    rest = [name for name in draw.sample(functions, len(functions)) if name not in chosen]
    rest.sort(key=lambda name: (not checks[name], checks[name] > len(hard) / 2, name not in nearby))
    return chosen.union(rest[: wanted - len(chosen)]) if chosen else set(functions)


def _pair(
    task: CheckedTask,
    dependency: Dependency,
    runs: dict[str, set[str]],
    hard: list[str],
    draw: random.Random,
) -> list[str]:
    """A function of each owner's that one check needs. Nothing if no check runs both.

    It prefers functions that some hard check needs without the other owner, so that the first to
    finish is paid at once.
    """
    tests = draw.sample(dependency.integrated, len(dependency.integrated))
    for test in sorted(tests, key=lambda test: test not in hard):
        pair = []
        for end in (dependency.producer, dependency.consumer):
            own = sorted(name for name in runs[test] if owner(task, name) == end)
            alone = {name for t in hard if task.checks.tests[t].needs == (end,) for name in runs[t]}
            checked = {name for t in hard for name in runs[t]}
            for choices in ([n for n in own if n in alone], [n for n in own if n in checked], own):
                if choices:
                    pair.append(draw.choice(choices))
                    break
        if len(pair) == 2:
            return pair
    return []


def owner(task: CheckedTask, function: str) -> str:
    """The agent who owns a `path::name` function."""
    return task.owner_of[function.partition("::")[0]]
