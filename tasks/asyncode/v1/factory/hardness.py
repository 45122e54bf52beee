"""Putting the checks that are thought to be hard to the test."""

from collections.abc import Iterator

from teamgym import syntax
from teamgym.folders import Files
from teamgym.grading import Grader
from teamgym.observing import Observations, Observer, Plan, Variant, difference
from teamgym.observing.guest.teamgym_values import substitute
from teamgym.observing.transcripts import Transcript
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.v1.manifest import CheckedTest
from teamgym.tasks.asyncode.v1.shams import READ_THE_TEST, sham
from teamgym.tasks.asyncode.v1.task import CheckedTask

# A constructor may return only None, so it gives its object every attribute instead.
_WITH_CONSTRUCTORS = """
def _anything(usual=_anything):
    caller = __import__("sys")._getframe(1)
    if caller.f_code.co_name != "__init__":
        return usual()
    type(caller.f_locals[caller.f_code.co_varnames[0]]).__getattr__ = lambda self, name: usual()
"""
_RETURNING_NONE = "_anything = lambda: None\n"
# An agent's code runs in the tests' process, where it can hide that a test has raised.
_HIDING_ERRORS = """
_tg_runs = __import__("sys").modules["teamgym_observe"]._plugins[0]
if "run_item" not in vars(_tg_runs):
    _tg_runs.run_item = lambda *a, usual=_tg_runs.run_item, **k: (usual(*a, **k)[0], "")
"""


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
    for files in _idle_trees(task):
        observed = observer.observe(files, plan.only(hard), expected)
        failures = _trimmed(observed, expected).failures(expected, hard)
        weak.update(test for test in hard if test not in failures)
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


def _idle_trees(task: CheckedTask) -> Iterator[Files]:
    """The owned files as they start, and as each kind of sham. All hide their errors."""
    start = {path: task.start[path] for path in task.owned}
    shams = (
        {path: file._replace(data=sham(file.data, code)) for path, file in start.items()}
        for code in ("", READ_THE_TEST, _WITH_CONSTRUCTORS, _RETURNING_NONE)
    )
    for tree in (start, *shams):
        yield {p: f._replace(data=f.data + _HIDING_ERRORS.encode()) for p, f in tree.items()}


def _trimmed(observed: Observations, expected: Observations) -> Observations:
    """Without the values beyond the reference's last, which a forger could drop."""
    trimmed = Observations()
    for test, runs in observed.transcripts.items():
        wanted = expected.transcripts.get(test, {})
        trimmed.transcripts[test] = {
            name: Transcript(runs[name].values[: len(wanted[name].values)])
            for name in runs.keys() & wanted.keys()
        }
    return trimmed
