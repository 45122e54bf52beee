"""Whether imported tasks are graded as plain pytest grades them, and the oracle solves them.

Run: python -m benchmarks.asyncode_imported CATALOGUE
"""

import shlex
import sys

from teamgym import sandbox
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from teamgym.grading import Grader
from teamgym.sandbox import Sandbox, Spec
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode import CATALOGUE, AsynCodeTask

PROTOCOLS = ("single", "serial_specialists", "async_private", "caid_manager", "async_manager")


def compare(task: AsynCodeTask, *, finished: bool) -> tuple[int, int]:
    """On the reference or the start: the dependencies that pass, and those that pytest agrees on.

    Agreeing takes all three lists, each run in a new pytest process and judged by its exit code.
    """
    changes = task.work_of(task.manifest.agents) if finished else {}
    grader = Grader(sandbox.backend(), task.suite, cache_verdicts=False)
    checkers = [(d.upstream, d.downstream, d.integrated) for d in task.manifest.dependencies]
    verdict = grader.grade(changes, [tests for lists in checkers for tests in lists])
    command = ["python3", "-m", "pytest", "--tb=no", *task.manifest.pytest_options]
    with Sandbox(grader.backend, Spec(grader.spec.mounts, grader.spec.environment)) as plain:
        plain.load({**task.start, **changes})
        agreed = sum(
            all(plain.run(shlex.join([*command, *t])).ok == verdict.passes(t) for t in lists)
            for lists in checkers
        )
    return sum(verdict.passes(lists[-1]) for lists in checkers), agreed


def main(folder: str) -> None:
    _warm_graders = Pool.shared()
    catalogue = CATALOGUE.at(folder)
    for name in catalogue.names():
        task = catalogue.load(name)
        total = len(task.manifest.dependencies)
        for tree, finished in (("start", False), ("reference", True)):
            passing, agreed = compare(task, finished=finished)
            print(f"{name}, {tree}: {passing} of {total} pass, and pytest agrees on {agreed}")
        for protocol in PROTOCOLS:
            with asyncode_v0.parallel_env(task.folder, protocol=protocol, checks="final") as env:
                score = rollout(env, "oracle", seed=0).metrics["score"]
            print(f"{name}, {protocol}: the oracle scores {score}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
