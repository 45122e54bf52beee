"""Time a round of testing, in launches of the same Chromium for each criterion.

Release 0.1 took 1.11 on a passing app, and the target is at most 1.5 times that.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

from playwright.sync_api import sync_playwright

from teamgym.sandbox import backend
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asuka import programs
from teamgym.tasks.asuka.evaluation import BrowserSetup, Evaluator
from teamgym.tasks.asuka.task import CATALOGUE_V1

TARGET = 1.5 * 1.11


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["expenses"])
    parser.add_argument("--chromium")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    sandbox, _warm = backend("bubblewrap"), Pool.shared()
    program = programs.chromium(sandbox, args.chromium).path
    print(program)
    worst = 0.0
    with sync_playwright() as playwright:

        def launch() -> float:
            """Up to its first page, before which a browser can do nothing."""
            start = time.perf_counter()
            with playwright.chromium.launch(executable_path=program) as browser:
                browser.new_page()
                return time.perf_counter() - start

        for name in args.tasks:
            task = CATALOGUE_V1.load(name)
            inspect = Evaluator(BrowserSetup(sandbox, args.chromium), task, threshold=0).evaluate
            apps = {"passing": task.reference(task.late_features()), "blank": {"index.html": b""}}
            if not all(verdict.passed for verdict in inspect(apps["passing"], "0").verdicts):
                sys.exit(f"The reference of {name} fails.")
            rows = [
                [launch(), *(seconds(inspect, app, str(seed)) for app in apps.values())]
                for seed in range(args.repeats)
            ]
            unit, passing, blank = map(statistics.median, zip(*rows, strict=True))
            launches = unit * len(task.wanted(1))
            worst = max(worst, passing / launches)
            print(
                f"{name:<12} launch {unit:.2f} s, passing app {passing:.2f} s = "
                f"{passing / launches:.2f} launches a criterion, "
                f"blank page {blank:.2f} s = {blank / launches:.2f}"
            )
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
