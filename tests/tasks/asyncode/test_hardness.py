"""Which checks the factory trusts to be beyond code that does no work."""

import pytest

from teamgym import sandbox
from teamgym.grading import Grader
from teamgym.observing import Observer, Variant
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.tasks.asyncode.v1.factory.hardness import proven
from teamgym.tasks.asyncode.v1.idling import shams_of
from teamgym.tasks.asyncode.v1.marking import Marker
from teamgym.tasks.asyncode.v1.problem import Problem
from teamgym.tasks.asyncode.v1.shams import RETURNING_NONE
from teamgym.tasks.asyncode.v1.task import CheckedTask

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        def with_tax(price):
            return price + price // 5

        def check(name):
            name.upper()
    """,
    "shop/till.py": """
        from shop import prices

        class Till:
            def __init__(self, name):
                prices.check(name)
                self.name = name

            def total(self, amounts):
                return sum(map(prices.with_tax, amounts))
    """,
    "tests/test_shop.py": """
        import zlib
        from shop.till import Till

        def test_one():
            assert Till("a").total([250]) == 300

        def test_two():
            assert Till("a").total([250, 700]) == 1140

        def test_name():
            assert Till("tea").name == "tea"

        def test_value_comes_before_the_library():
            assert zlib.crc32(b"tea") == 2391201714
            assert type(Till("a").total([])) is int

        def test_value_needs_only_an_object():
            Till("a").total([])
            assert zlib.crc32(b"tea") == 2391201714
    """,
}


@pytest.fixture(scope="module")
def task(make_task):
    result, folder = make_task(SHOP, "--env", "asyncode_v1")
    assert result.exit_code == 0, (result.output, result.exception)
    return CATALOGUE.load(folder)


def test_a_check_is_hard_only_if_its_values_come_from_the_library(task):
    tests = task.checks.tests
    assert {test.partition("::")[2]: bool(check.hard) for test, check in tests.items()} == {
        "test_one": True,
        "test_two": True,
        "test_name": False,
        "test_value_comes_before_the_library": False,
        "test_value_needs_only_an_object": False,
    }


def test_a_variant_that_changes_only_its_own_word_in_the_answer_is_not_hard(task):
    test, variant = "tests/test_shop.py::test_name", Variant("", "tea", "cake", None)
    claimed = {test: task.checks.tests[test]._replace(hard=(variant,))}
    draft = CheckedTask(task.folder, task.base, task.checks.model_copy(update={"tests": claimed}))
    assert proven(draft, sandbox.backend("auto"))[test].hard == ()


def test_empty_bodies_earn_nothing_where_the_given_code_computes_the_values(task):
    observer = Observer(Grader(sandbox.backend("auto"), task.hidden_suite))
    problems = (Problem(task, seed, share=0.1, amendments=0) for seed in range(100))
    idle = {"shop/prices.py::check", "shop/till.py::Till.__init__"}
    problem = next(each for each in problems if each.removed == idle)
    marker = Marker(problem, observer, separate_owners=True)
    marks = marker.mark(shams_of({p: problem.start[p] for p in task.owned}, RETURNING_NONE))
    assert "tests/test_shop.py::test_one" not in marks.failures
    assert marks.progress == 0
    assert marker.mark(problem.solution(task.owned, ())).progress == 1
