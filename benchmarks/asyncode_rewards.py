"""What `asyncode_v1` pays for part of the reference, and what its grading costs beside `_v0`'s.

Usage: python -m benchmarks.asyncode_rewards [MEASURE ...] [--tasks NAME ...] [--seeds N]
"""

import argparse
import itertools
import random
import statistics

from benchmarks.harness import compare, ratio, timed
from teamgym import sandbox
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0, asyncode_v1
from teamgym.grading import Grader
from teamgym.observing import Observer
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.tasks.asyncode.v1.marking import Marker
from teamgym.tasks.asyncode.v1.problem import Problem

SHARES = (0.25, 0.5, 0.8, 0.95)
SAMPLED_FUNCTIONS = 12


def marker(task, seed, share=1.0, amendments=0):
    observer = Observer(Grader(sandbox.backend("auto"), task.hidden_suite))
    return Marker(Problem(task, seed, share, amendments), observer, separate_owners=True)


def earned(marking, written):
    """The default return for the reference's version of a random share of the removed bodies.

    A larger share holds the smaller ones, as when a team goes on working.
    """
    problem = marking.problem
    removed = sorted(problem.removed)
    problem.random("order of writing").shuffle(removed)
    marks = marking.mark(problem.task.without(removed[round(written * len(removed)) :]))
    return (len(marks.holding) / len(problem.dependencies) + marks.progress) / 2


def curve(tasks, seeds):
    markers = (marker(task, seed) for task in tasks if task.checks.functions for seed in seeds)
    rows = [[earned(each, share) for share in SHARES] for each in markers]
    for share, returns in zip(SHARES, zip(*rows, strict=True), strict=True):
        print(f"{share:.0%} written: mean return {statistics.mean(returns):.3f} of {len(returns)}")


def dial(tasks, seeds):
    markers = (marker(task, seed, 0.1) for task in tasks if task.checks.functions for seed in seeds)
    returns = [earned(each, 0.5) for each in markers]
    paid = sum(value > 0 for value in returns)
    mean = statistics.mean(returns)
    print(f"removed=0.1, half written: {paid} of {len(returns)} earn something, mean {mean:.3f}")


def unwritten(tasks, seeds):
    """Each of a sample of functions is left unwritten by itself."""
    free, tried = [], 0
    for task in tasks:
        marking, functions = marker(task, 0), task.checks.functions
        observer = Observer(Grader(sandbox.backend("auto"), task.hidden_suite))
        for name in random.Random(0).sample(functions, min(SAMPLED_FUNCTIONS, len(functions))):
            tried += 1
            tests = [test for test in task.checks.tests if name in task.functions_run_by(test)]
            files, plan = task.without([name]), marking.problem.plan.only(tests[:3])
            observed = observer.observe(files, plan, marking.expected)
            is_needed = observed.failures(marking.expected, plan.checks)
            if not is_needed and marking.mark(files).progress == 1:
                free.append(f"{task.name}: {name}")
    print(f"Can be left unwritten at a return of 1: {len(free)} of {tried}", *free, sep="\n  ")


def silence(tasks, seeds):
    scores = {"oracle": [], "silent": [], "published library": []}
    for task, seed in itertools.product(tasks, seeds):
        with asyncode_v1.parallel_env(task.name, checks="final") as env:
            for team in ("oracle", "silent"):
                scores[team].append(rollout(env, team, seed).metrics["score"])
            marks = env.episode.marker.mark(task.work_of(task.manifest.agents))
            scores["published library"].append(len(marks.holding) / len(env.episode.dependencies))
    for name, values in scores.items():
        print(f"{name}: mean ADPR {statistics.mean(values):.3f} of {len(values)}")


def grading_timer(env):
    """Grades the perfect tree, with a new comment in one file each time."""
    env.reset(seed=0)
    episode, task, counter = env.episode, env.task, itertools.count()
    store, start = episode.runtime.store, env.view.starts[""]
    files = dict(task.work_of(task.manifest.agents))
    if env.metadata["name"] == "asyncode_v1":
        files = episode.problem.solution(task.owned, episode.problem.parts)

    def grade():
        path = min(files)
        comment = files[path]._replace(data=files[path].data + b"\n# %d\n" % next(counter))
        tree = store.edit(start, (files | {path: comment}).items())
        grades = []
        seconds = timed(lambda: grades.append(episode.grade(tree)))
        assert grades[0].pass_rate == 1 and grades[0].integrated, task.name
        return seconds

    return grade


def cost(tasks, seeds):
    totals = []
    for task in tasks:
        with (
            asyncode_v0.parallel_env(task.name, cache_verdicts=False) as old,
            asyncode_v1.parallel_env(task.name, cache_verdicts=False) as new,
        ):
            timers = {"asyncode_v0": grading_timer(old), "asyncode_v1": grading_timer(new)}
            totals.append(list(compare(f"Grading {task.name}", timers, 3).values()))
    old_seconds, new_seconds = map(sum, zip(*totals, strict=True))
    print(f"\nTotals over {len(totals)} tasks: {old_seconds:.2f} s and {new_seconds:.2f} s")
    ratio("_v1's time over _v0's", new_seconds / old_seconds, most=2)


def main():
    measures = {each.__name__: each for each in (curve, dial, unwritten, silence, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"Some of {', '.join(measures)}.")
    parser.add_argument("--tasks", nargs="*", help="By default the test split.")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    tasks = [CATALOGUE.load(name) for name in arguments.tasks or CATALOGUE.names("test")]
    _graders = Pool.shared()
    for name in arguments.measures or measures:
        measures[name](tasks, range(arguments.seeds))


if __name__ == "__main__":
    main()
