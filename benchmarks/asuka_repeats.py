"""Test one app again and again while every core is busy. All verdicts must be identical."""

import argparse
import multiprocessing
import os
import sys
from pathlib import Path

from teamgym import cache
from teamgym.sandbox import backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asuka.evaluation import BrowserSetup, Evaluator
from teamgym.tasks.asuka.task import CATALOGUE_V1, read_folder


def spin(parent: int) -> None:
    while os.getppid() == parent:
        pass


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="expenses")
    parser.add_argument("--app", type=Path, help="by default, the reference less every third mark")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--load", type=int, default=os.cpu_count(), help="busy processes")
    args = parser.parse_args()
    task, _warm = CATALOGUE_V1.load(args.task).with_seed(args.seed), Pool.shared()
    app = task.starter() | (
        read_folder(args.app) if args.app else task.reference(sorted(task.features())[2::3])
    )
    for _ in range(args.load):
        multiprocessing.Process(target=spin, args=(os.getpid(),), daemon=True).start()
    evaluator = Evaluator(BrowserSetup(backend()), task, threshold=0)
    found = {evaluator.evaluate(app, f"{args.seed}/1").verdicts for _ in range(args.repeats)}
    passing = [sum(verdict.passed for verdict in verdicts) for verdicts in found]
    print(
        f"{args.repeats} repeats at a load average of {os.getloadavg()[0]:.1f} gave {len(found)} "
        f"distinct result(s), with {passing} of {len(task.wanted(1))} criteria passing"
    )
    print("To compare with another run:", *sorted(cache.digest(repr(each)) for each in found))
    return int(len(found) > 1)


if __name__ == "__main__":
    sys.exit(main())
