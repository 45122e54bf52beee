"""Further proof for tests that use threads, processes or sockets."""

from collections.abc import Collection

from teamgym.grading import Grader
from teamgym.tasks.asyncode.checks import AblationGrader

REPEATS = 10
_HANG_SECONDS = 4
_MOST_HANGS = 6
"""After this many, the remaining tests are not tried, since each hang costs `_HANG_SECONDS`."""


def unreliable(ablation: AblationGrader, tests: Collection[str]) -> dict[str, str]:
    """Those of `tests` that can't grade an agent's work, each with the reason.

    A test must pass `REPEATS` times on the reference. It must also end when code is unfinished:
    one that waits for ever on a thread that has raised would make every graded run time out.
    """
    grader = Grader(ablation.grader.backend, ablation.grader.suite, test_timeout=_HANG_SECONDS)
    faults: dict[str, str] = {}
    hangs = 0
    each_alone = [{path: file} for path, file in ablation.unfinished.items()]
    for changes in (ablation.unfinished, *each_alone):
        while left := sorted(set(tests) - faults.keys()):
            stuck = (grader.outcomes(changes, left).unfinished or "").partition("[")[0]
            if stuck not in left:
                break
            faults[stuck] = "hangs or crashes while code is unfinished"
            hangs += 1
            if hangs == _MOST_HANGS:
                return dict.fromkeys(left, "is concurrent, and too many such tests hang") | faults
    for repeat in range(REPEATS):
        if left := sorted(set(tests) - faults.keys()):
            passed = ablation.passing(left, repeat=repeat)
            faults |= {test: "is flaky" for test in left if test not in passed}
    return faults
