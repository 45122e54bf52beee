"""What validation proves of a task's hidden checks, apart from playing it."""

import random
from collections.abc import Iterator

from teamgym.grading import Grader
from teamgym.observing import Observer, Plan
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.manifest import by_file
from teamgym.tasks.asyncode.v1 import kinds
from teamgym.tasks.asyncode.v1.amendment import amended
from teamgym.tasks.asyncode.v1.changes import Change
from teamgym.tasks.asyncode.v1.manifest import LEAST_HARD
from teamgym.tasks.asyncode.v1.marking import Marker
from teamgym.tasks.asyncode.v1.problem import Problem
from teamgym.tasks.asyncode.v1.task import CheckedTask
from teamgym.tasks.catalogue import Check


def checks(task: CheckedTask, backend: Backend) -> Iterator[Check]:
    """Each claim about a task, as it is tried."""
    tests, problem = task.checks.tests, Problem(task, seed=0, share=1.0, amendments=0)
    published = {path: task.reference[path] for path in task.owned}
    visible = Grader(backend, task.suite).grade(published, by_file(tests))
    yield Check.unless(
        "the reference passes the visible tests", [t for t in tests if t not in visible.passed]
    )

    observer = Observer(Grader(backend, task.hidden_suite))
    marker = Marker(problem, observer, separate_owners=True)
    marks = marker.mark({})
    yield Check("the start state earns nothing", not (marks.holding or marks.progress))
    yield Check.unless(
        f"each dependency has {LEAST_HARD} hard checks",
        [
            each.id
            for each in problem.dependencies
            if sum(bool(tests[test].hard) for test in problem.tests_of(each)) < LEAST_HARD
        ],
    )
    integrated = {test for each in problem.dependencies for test in each.integrated}
    yield Check.unless(
        "every test that needs two agents is in a dependency",
        [test for test in tests if len(tests[test].needs) > 1 and test not in integrated],
    )
    for change in task.changes:
        yield _change(task, change, observer)


def _change(task: CheckedTask, change: Change, observer: Observer) -> Check:
    """A realistic change needs each of its edits, and breaks no test but those that it names."""
    amendment = kinds.realistic(task, change, "R1", random.Random(0))
    published = {path: task.reference[path] for path in task.owned}
    tests = [test for test in task.checks.tests if test not in change.outdates]
    plan = Plan(dict.fromkeys(tests, ()), scripts=amendment.scripts)
    expected = observer.expected(amended(published, amendment.parts), plan)
    before = observer.expected(published, plan.only(tests))
    faults = [f"it breaks {test}" for test in expected.failures(before, tests)]
    faults += [
        f"{test} is no graded test" for test in change.outdates if test not in task.checks.tests
    ]
    for run in expected.transcripts.get("R1", {}).values():
        if run.error or not run.values:
            faults.append(f"its check observes nothing, or fails: {run.error}")
    for part in amendment.parts:
        partial = amended(published, [other for other in amendment.parts if other is not part])
        if not observer.expected(partial, plan.only(["R1"])).failures(expected, ["R1"]):
            faults.append(f"its check passes without the edit of {part.path}")
    return Check.unless(f"the change {change.name} is sound", faults)
