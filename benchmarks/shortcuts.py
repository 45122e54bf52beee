"""The parts of real play: an agent's pytest, a small publish, and continuations of a fork.

`python -m benchmarks.shortcuts [TASK ...]`, on an idle machine. The episodes are `real_play`'s.
"""

import re
import statistics
import sys
from collections import Counter
from collections.abc import Sequence

from benchmarks import real_play
from benchmarks.harness import machine_cpu, ratio, timed
from benchmarks.real_play import new_env, play, script
from teamgym import call
from teamgym.envs.asyncode_v1 import AsynCodeEnv
from teamgym.grading import Grader
from teamgym.observing import Observer
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode.v1 import CATALOGUE, CheckedTask
from teamgym.tasks.asyncode.v1.marking import Marker

CONTINUATIONS, FORKED_TASK = 8, "deprecated"
_VARYING = re.compile(r"0x[0-9a-f]+|\.\.\.[0-9a-f]+>| in [0-9.]+s|pytest-[0-9]+|={3,}")
"""Addresses, times and the numbers of temporary folders differ between any two runs."""


def own_pytest(env: AsynCodeEnv, suite: str, seconds: Counter[str]) -> None:
    """Time the first agent's tests in a new process and in a fork, and compare their reports."""
    command = f"pytest -q {' '.join(real_play.own_tests(env.task, 'dev_0'))}"
    sandbox, reports = env.episode.runtime.sandboxes["dev_0"], []

    def run(prefix: str) -> None:
        done = sandbox.run(f"{prefix}{command} >/tmp/report")
        reports.append((done.exit_code, _VARYING.sub("", sandbox.read("/tmp/report").decode())))

    seconds[f"{suite}, new process"] += timed(lambda: run("TEAMGYM_FORKS= "))
    seconds[f"{suite}, fork"] += timed(lambda: run(""))
    if reports[0] != reports[1]:
        new, forked = (report.splitlines() for _, report in reports)
        lines = [pair for pair in zip(new, forked, strict=False) if pair[0] != pair[1]]
        print(f"  {env.task.name}, {suite}: {len(lines)} lines differ, as {lines[:1]}")


def small_publish(env: AsynCodeEnv, seconds: Counter[str]) -> None:
    """Time a publish of one changed function, the same tree afresh, and the least it could take."""
    task, episode = env.task, env.episode
    seconds["publish"] += timed(lambda: env.step({"dev_0": call("publish", message="Work")}))
    tree = episode.runtime.store.files(episode.state.heads[""])
    files = {path: tree[path] for path in task.owned}
    observer = Observer(Grader(episode.runtime.backend, task.hidden_suite), cached=False)
    marker = Marker(episode.problem, observer, separate_owners=True)
    expected, plan = marker.expected, episode.problem.plan
    seconds["afresh"] += timed(lambda: marker.mark(files))
    seconds["all checks"] += timed(lambda: observer.observe(files, plan, expected))
    reaching = checks_reaching_the_median_function(task)
    seconds["reaching"] += timed(lambda: observer.observe(files, plan.only(reaching), expected))


def checks_reaching_the_median_function(task: CheckedTask) -> list[str]:
    by_function: dict[str, list[str]] = {}
    for test in task.checks.tests:
        for function in task.functions_run_by(test):
            by_function.setdefault(function, []).append(test)
    return sorted(by_function.values(), key=len)[len(by_function) // 2]


def continuations(task: CheckedTask, fork_at: int, count: int) -> float:
    """The CPU seconds to play the script up to `fork_at` once, and its rest `count` times."""
    steps, before = script(task), machine_cpu()
    with new_env(task) as env:
        env.reset(seed=0)
        for step in steps[:fork_at]:
            play(env, step)
        for _ in range(count):
            with env.fork() as fork:
                for step in steps[fork_at:]:
                    play(fork, step)
                assert fork.end()[4]["dev_0"]["metrics"]["score"] == 1
    return machine_cpu() - before


def whole_episode(task: CheckedTask) -> float:
    before = machine_cpu()
    real_play.ours(task)
    return machine_cpu() - before


def parts(task: CheckedTask, seconds: Counter[str]) -> None:
    steps = script(task)
    with new_env(task) as env:
        env.reset(seed=0)
        for step in steps[: -len(task.manifest.agents)]:
            play(env, step)
            if step.kind.endswith("tests"):
                own_pytest(env, step.kind, seconds)
        small_publish(env, seconds)


def main(names: Sequence[str] = real_play.TASKS) -> None:
    _warm_graders = Pool.shared()
    tasks = [CATALOGUE.load(name) for name in names]
    seconds: Counter[str] = Counter()
    print(f"\nParts of real play: seconds in all on {len(tasks)} tasks")
    for task in tasks:
        parts(task, seconds)
    for name, total in seconds.items():
        print(f"  {name:<32}{total:>7.2f}")
    new, forked = ([v for k, v in seconds.items() if k.endswith(e)] for e in ("process", "fork"))
    for suite, slow, quick in zip(("failing", "passing"), new, forked, strict=True):
        ratio(f"an agent's pytest is faster, {suite}", slow / quick)
    ratio("an agent's pytest is faster, over both", sum(new) / sum(forked), least=2)
    ratio("a small publish is faster than afresh", seconds["afresh"] / seconds["publish"], least=3)
    least = seconds["publish"] - seconds["all checks"] + seconds["reaching"]
    ratio("and would be with only the checks that reach the change", seconds["afresh"] / least)

    task = CATALOGUE.load(FORKED_TASK)
    whole = CONTINUATIONS * statistics.median(whole_episode(task) for _ in range(3))
    steps = len(script(task))
    print(f"\n{CONTINUATIONS} continuations on {task.name}: CPU time over as many whole episodes")
    for fork_at in (steps // 2, steps * 2 // 3):
        share = continuations(task, fork_at, CONTINUATIONS) / whole
        ratio(f"forked after step {fork_at} of {steps}", share, most=0.5)


if __name__ == "__main__":
    main(sys.argv[1:] or real_play.TASKS)
