import datetime
import re

from teamgym.observing import Finding
from teamgym.tasks.asyncode.factory import recipes
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.tasks.asyncode.v1.factory.dependencies import DependencyMaker
from teamgym.tasks.asyncode.v1.manifest import CheckedTest


def test_a_weak_group_that_cannot_be_merged_does_not_stop_others_from_merging():
    hard = next(test.hard for test in CATALOGUE.load("h11").checks.tests.values() if test.hard)
    tests = {
        f"test_{file}.py::test_{name}": CheckedTest("0", ("dev_0", "dev_1"), hard)
        for file in range(18)
        for name in "ab"
    }
    tests["test_weak.py::test_a"] = CheckedTest("0", ("dev_1", "dev_2"))
    maker = DependencyMaker(CATALOGUE.load("h11").base, tests, dict.fromkeys(tests, Finding()))
    dependencies = maker.make()
    assert len(dependencies) <= 4 and list(maker.dropped) == ["dev_1-to-dev_2"]
    assert sorted(test for each in dependencies for test in each.integrated) == sorted(tests)
    assert len(maker.make(most=8)) == 8 - len(maker.dropped)


def test_a_recipe_can_ask_for_a_dependency_on_each_function_that_is_called():
    task = CATALOGUE.load("h11")
    hard = next(test.hard for test in task.checks.tests.values() if test.hard)
    producer, consumer = (task.files_of([agent])[0] for agent in ("dev_0", "dev_1"))
    findings = {
        f"test_all.py::test_{callee}_{number}": Finding(
            crossings={(consumer, "use", producer, name) for name in ("common", callee)}
        )
        for callee in ("read", "write")
        for number in range(2)
    }
    tests = dict.fromkeys(findings, CheckedTest("0", ("dev_0", "dev_1"), hard))
    maker = DependencyMaker(task.base, tests, findings)
    assert len(maker.make()) == 1
    assert [each.integrated for each in maker.make(most=8)] == [
        tuple(test for test in findings if callee in test) for callee in ("read", "write")
    ]


def tasks(split=None):
    return [CATALOGUE.load(name) for name in CATALOGUE.names(split)]


def test_the_splits_share_no_package_and_train_is_permissive():
    test, hard, train = ({t.package for t in tasks(split)} for split in ("test", "hard", "train"))
    assert len(test | hard | train) == len(test) + len(hard) + len(train)
    permissive = re.compile("MIT|BSD|Apache|ISC|Unlicense|free and unencumbered")
    assert [t.name for t in tasks("train") if not permissive.search(t.manifest.license)] == []


def test_the_hard_split_has_large_teams_and_recent_steps():
    hard = [task.manifest for task in tasks("hard")]
    assert all(4 <= len(each.agents) <= 8 and len(each.dependencies) >= 8 for each in hard)
    assert all(each.released for each in hard)
    assert all(each.released > datetime.date(2026, 6, 30) for each in hard if each.previous)


def test_every_task_that_is_not_in_v0_has_its_recipe():
    book = {each.name: each for each in recipes.read_book(CATALOGUE.root / "recipes.toml")}
    own = {task.name: task.manifest for task in tasks() if not task.checks.base}
    assert book.keys() == own.keys()
    for name, (_, split, recipe) in book.items():
        made = own[name]
        assert (made.split, str(made.source)) == (split, recipe.source)
        assert len(made.agents) == recipe.agents
        assert (made.previous and made.previous.version) == recipe.previous
