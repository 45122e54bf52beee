"""Finding the checks that code passes without doing any work."""

from teamgym.folders import Files
from teamgym.observing import Observations, Observer, Plan
from teamgym.observing.transcripts import Transcript
from teamgym.tasks.asyncode.v1.shams import HIDING_ERRORS, sham


def shams_of(start: Files, code: str) -> Files:
    """Each of these starting files as a `sham`, with `code` added."""
    return {path: file._replace(data=sham(file.data, code)) for path, file in start.items()}


def passed_by(tree: Files, observer: Observer, plan: Plan, expected: Observations) -> set[str]:
    """The tests of `plan` that these owned files pass, if they cheat as far as is easy.

    An agent's code runs in the tests' process. So it can hide that a test has raised, and drop the
    values that come after the last one which the visible test compares.
    """
    hiding = {p: file._replace(data=file.data + HIDING_ERRORS.encode()) for p, file in tree.items()}
    trimmed = Observations()
    for test, runs in observer.observe(hiding, plan, expected).transcripts.items():
        wanted = expected.transcripts.get(test, {})
        trimmed.transcripts[test] = {
            name: Transcript(runs[name].values[: len(wanted[name].values)])
            for name in runs.keys() & wanted.keys()
        }
    return plan.tests.keys() - trimmed.failures(expected, list(plan.tests)).keys()
