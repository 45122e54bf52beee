"""Test apps that were written from the requirements alone. The target is 95% of outcomes.

Every criterion is tried, whatever its prerequisites did, so that each outcome is measured.
"""

import argparse
import sys
from pathlib import Path

from teamgym.sandbox import backend
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.builder import build
from teamgym.tasks.asuka.task import CATALOGUE, read_folder
from teamgym.tasks.asuka.tester import play

APPS = Path(__file__).with_name("asuka_apps")
TARGET = 0.95


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=sorted(path.name for path in APPS.iterdir()))
    parser.add_argument("--seed", default="0")
    args = parser.parse_args()
    results: list[bool] = []
    with Browser(backend()) as browser:
        for name in args.tasks:
            task, app = CATALOGUE.load(name), read_folder(APPS / name)
            browser.load(build(backend(), task.starter() | app))
            findings = [
                (criterion.id, finding)
                for criterion in task.criteria
                for finding in play(browser, task, criterion, args.seed).findings
            ]
            passed = [finding.passed for _, finding in findings]
            kind = "React" if any(path.endswith(".jsx") for path in app) else "plain"
            print(f"{name} ({kind}): {sum(passed)} of {len(passed)}", flush=True)
            for criterion_id, finding in findings:
                if not finding.passed:
                    print(f"    {criterion_id}: {finding.says} {finding.trouble}")
            results += passed
    share = sum(results) / len(results)
    print(f"{sum(results)} of {len(results)} outcomes pass: {share:.1%}")
    return int(share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
