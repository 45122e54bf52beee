"""Putting the checks that are thought to be hard to the test."""

from teamgym import syntax
from teamgym.grading import Grader
from teamgym.observing import Observer, Plan, Variant, difference
from teamgym.observing.guest.teamgym_values import substitute
from teamgym.observing.transcripts import Transcript
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.v1 import idling, shams
from teamgym.tasks.asyncode.v1.manifest import CheckedTest
from teamgym.tasks.asyncode.v1.task import CheckedTask


def proven(task: CheckedTask, backend: Backend) -> dict[str, CheckedTest]:
    """The task's checks. A hard one is made soft if a sham or a table of answers passes it.

    That happens where a test computes its expected value, where its values don't come from the
    library at all, or where a variant's values are easier to guess once the other tests have run.
    """
    tests = task.checks.tests
    plan = Plan({test: check.hard[:1] for test, check in tests.items()})
    observer = Observer(Grader(backend, task.hidden_suite))
    expected = observer.expected({path: task.reference[path] for path in task.owned}, plan)
    hard = [test for test in tests if tests[test].hard]
    weak = set()
    for test in hard:
        variant = tests[test].hard[0]
        runs, suffix = expected.transcripts.get(test, {}), f" {variant}"
        pairs = [(runs[r.removesuffix(suffix)], runs[r]) for r in runs if r.endswith(suffix)]
        if all(varied.error or _can_be_guessed(varied, own, variant) for own, varied in pairs):
            weak.add(test)
    start = {path: task.start[path] for path in task.owned}
    codes = ("", shams.READ_THE_TEST, shams.WITH_CONSTRUCTORS, shams.RETURNING_NONE)
    for tree in (start, *(idling.shams_of(start, code) for code in codes)):
        weak |= idling.passed_by(tree, observer, plan.only(hard), expected)
    return {
        test: check._replace(hard=(), soft=(*check.soft, *check.hard)[:2])
        if test in weak
        else check
        for test, check in tests.items()
    }


def _can_be_guessed(varied: Transcript, own: Transcript, variant: Variant) -> bool:
    """Whether a variant gives the test's own values, as they are or with its token changed."""
    guesses = [own]
    if variant.old:
        changed = (
            (site, repr(substitute(syntax.literal(text), variant.old, variant.new)))
            for site, text in own.values
        )
        guesses.append(own._replace(values=tuple(changed)))
    return any(not difference(varied, guess) for guess in guesses)
