"""Test apps from blind play again, and compare with their model-labelled verdicts.

A folder is named for its task, and `TASK-2` is the app of that task's second round.
The targets: at most 2% of the outcomes are failed wrongly, and at most 1% are passed wrongly.
"""

import argparse
import sys
import tomllib
from pathlib import Path

from teamgym.sandbox import backend
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.builder import build
from teamgym.tasks.asuka.task import CATALOGUE_V1, read_folder
from teamgym.tasks.asuka.tester import play

APPS = Path(__file__).with_name("asuka_blind_apps")
MOST_FAILED_WRONGLY = 0.02
MOST_PASSED_WRONGLY = 0.01


def compare(browser: Browser, name: str) -> list[tuple[bool, bool]]:
    """For each labelled outcome of one app: whether it is met, and whether the tester passes it."""
    labels = tomllib.loads((APPS / name / "verdicts.toml").read_text(encoding="utf-8"))
    task = CATALOGUE_V1.load(name.partition("-")[0]).with_seed(labels["seed"])
    browser.load(build(backend(), task.starter() | read_folder(APPS / name / "app")))
    criteria = {criterion.id: criterion for criterion in task.criteria}
    pairs = []
    for criterion_id, met in labels["met"].items():
        result = play(browser, task, criteria[criterion_id], f"{labels['seed']}/{labels['round']}")
        for label, finding in zip(met, result.findings, strict=True):
            pairs.append((label, finding.passed))
            if label != finding.passed:
                print(f"    {criterion_id}: {finding.says} {finding.did} {finding.saw}")
    agreed = sum(label == passed for label, passed in pairs)
    print(f"{name} ({labels['style']}): {agreed} of {len(pairs)} as labelled", flush=True)
    return pairs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=sorted(path.name for path in APPS.iterdir()))
    with Browser(backend()) as browser:
        pairs = [pair for name in parser.parse_args().tasks for pair in compare(browser, name)]
    failed, passed = pairs.count((True, False)), pairs.count((False, True))
    print(f"Of {len(pairs)} outcomes, {failed} are failed wrongly and {passed} passed wrongly.")
    return int(
        failed > MOST_FAILED_WRONGLY * len(pairs) or passed > MOST_PASSED_WRONGLY * len(pairs)
    )


if __name__ == "__main__":
    sys.exit(main())
