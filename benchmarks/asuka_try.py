"""Play a task's criteria on one app, and print what the tester did and saw at each failure."""

import argparse
import sys
from pathlib import Path

from teamgym.sandbox import backend
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.builder import build
from teamgym.tasks.asuka.task import CATALOGUE_V1, read_folder
from teamgym.tasks.asuka.tester import play


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", help="TASK, or TASK:CRITERION,CRITERION")
    parser.add_argument("--app", type=Path, help="a folder; by default, the reference")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    failures = 0
    with Browser(backend()) as browser:
        for argument in args.tasks:
            name, _, chosen = argument.partition(":")
            task = CATALOGUE_V1.load(name).with_seed(args.seed)
            given = args.app and build(backend(), task.starter() | read_folder(args.app))
            for criterion in task.criteria:
                if chosen and criterion.id not in chosen.split(","):
                    continue
                browser.load(
                    given or task.reference(() if criterion.late else task.late_features())
                )
                result = play(browser, task, criterion, f"{args.seed}/1")
                for each in result.findings:
                    if not each.passed:
                        failures += 1
                        print(f"{task.name}:{criterion.id} {each.says}\n    {each.did}")
                        print(f"    {each.saw} {each.trouble} {' '.join(browser.errors)}")
                        if result.stopped_at:
                            break
            print(f"{task.name} is done", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
