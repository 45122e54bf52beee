"""Putting the checks that are thought to be hard to the test."""

from teamgym.grading import Grader
from teamgym.observing import Observer, Plan, difference
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.v1.manifest import CheckedTest
from teamgym.tasks.asyncode.v1.shams import READ_THE_TEST, sham
from teamgym.tasks.asyncode.v1.task import CheckedTask


def proven(task: CheckedTask, backend: Backend) -> dict[str, CheckedTest]:
    """The task's checks. A hard one is made soft if a sham or a table of answers passes it.

    That happens where a test computes its expected value, or where a variant changes nothing
    once the other tests have run.
    """
    tests = task.checks.tests
    plan = Plan({test: check.hard[:1] for test, check in tests.items()})
    observer = Observer(Grader(backend, task.hidden_suite))
    expected = observer.expected({path: task.reference[path] for path in task.owned}, plan)
    hard = [test for test in tests if tests[test].hard]
    weak = set()
    for test in hard:
        runs, suffix = expected.transcripts.get(test, {}), f" {tests[test].hard[0]}"
        pairs = [(runs[r.removesuffix(suffix)], runs[r]) for r in runs if r.endswith(suffix)]
        if all(varied.error or not difference(varied, own) for own, varied in pairs):
            weak.add(test)
    for code in ("", READ_THE_TEST):
        start = {path: task.start[path] for path in task.owned}
        files = {path: file._replace(data=sham(file.data, code)) for path, file in start.items()}
        failures = observer.observe(files, plan.only(hard), expected).failures(expected, hard)
        weak.update(test for test in hard if test not in failures)
    return {
        test: check._replace(hard=(), soft=(*check.soft, *check.hard)[:2])
        if test in weak
        else check
        for test, check in tests.items()
    }
