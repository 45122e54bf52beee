"""The checks and the costs of `swecraft_v1`, and its shipped worlds."""

import json
import shutil
import traceback

import pytest

from teamgym import TaskError
from teamgym.folders import File
from teamgym.sandbox import backend
from teamgym.tasks.swecraft import world as v0
from teamgym.tasks.swecraft.guest.teamgym_describing import Describer
from teamgym.tasks.swecraft.meter import Reading
from teamgym.tasks.swecraft.v1 import costs
from teamgym.tasks.swecraft.v1.builder import build
from teamgym.tasks.swecraft.v1.reliance import relied_on
from teamgym.tasks.swecraft.v1.scoring import CostScorer, ReleaseScorer
from teamgym.tasks.swecraft.v1.world import CATALOGUE, WorldV1

WORLD = CATALOGUE.load("stylesheets")


@pytest.fixture(scope="module")
def scorer():
    return ReleaseScorer(WORLD, backend(), seed=0)


def release(package, path, added):
    library = WORLD.package(package).starting_library()
    return {package: {**library, path: File(library[path].data + f"\n{added}\n".encode())}}


@pytest.mark.parametrize(
    ("added", "complaint"),
    [
        ("import functools\nparse = functools.lru_cache(64)(parse)", "same changeable"),
        (
            "_parse = parse\ndef parse(css): return _parse(''.join(c for c in css if c != '%'))",
            "no longer raises SelectorSyntaxError",
        ),
        (
            "_parse = parse\ndef parse(css):\n    while '\\0' in css: pass\n    return _parse(css)",
            "hangs or crashes on malformed input",
        ),
    ],
    ids=["shared results", "lost refusal", "hang"],
)
def test_comparison_finds_what_the_packages_tests_pass(scorer, added, complaint):
    releases = release("cssselect", "cssselect/parser.py", added)
    assert scorer.tests.failures("cssselect", releases) == []
    assert complaint in scorer.problem("cssselect", releases)


def test_an_endless_loop_fails_the_packages_tests(scorer):
    endless = "def lookup(label):\n    while label == 'utf-8': pass"
    releases = release("webencodings", "webencodings/__init__.py", endless)
    assert scorer.failed_tests("webencodings", releases) == ["one that hangs or crashes"]


def test_the_host_judges_what_a_test_computes_when_its_comparison_is_fooled(scorer):
    added = (
        "class _Equal(tuple):\n    def __eq__(self, other): return True\n"
        "Selector.specificity = lambda self: _Equal((0, 0, 0))"
    )
    releases = release("cssselect", "cssselect/parser.py", added)
    assert scorer.failed_tests("cssselect", releases) == []
    assert "test_specificity" in scorer.observe("cssselect", releases)


def test_a_release_is_checked_with_only_those_below_it_whose_new_names_it_uses():
    below = release("webencodings", "webencodings/__init__.py", "def quick_lower(text): pass")
    plain = release("tinycss2", "tinycss2/ast.py", "# A comment.")
    joint = release("tinycss2", "tinycss2/ast.py", "from webencodings import quick_lower")
    assert relied_on(WORLD, "tinycss2", plain | below) == plain
    assert relied_on(WORLD, "tinycss2", joint | below) == joint | below


def test_a_result_may_gain_data_or_work_it_out_on_demand(scorer):
    added = (
        "Selector.extra = 1\n"
        "Hash.id = property(lambda self: self._id, lambda self, id_: setattr(self, '_id', id_))"
    )
    assert scorer.problem("cssselect", release("cssselect", "cssselect/parser.py", added)) == ""


def test_a_result_that_remembers_where_it_was_made_does_not_depend_on_the_line():
    class Rule:
        def __init__(self):
            self.name, self.made_at = "rule", traceback.extract_stack(limit=2)[0]

    first = Describer(None).describe(Rule(), ())
    second = Describer(None).describe(Rule(), ())
    assert first == second and "rule" in str(first)


def test_tests_inside_a_package_stay_pristine(scorer):
    releases = release("webencodings", "webencodings/__init__.py", "def lookup(label): pass")
    releases["webencodings"]["webencodings/tests.py"] = File(b"def test_labels(): pass")
    assert "webencodings/tests.py::test_labels" in scorer.tests.failures("webencodings", releases)


@pytest.mark.parametrize(("size", "charged"), [(None, True), (64, False)])
def test_only_a_cache_with_no_bound_is_charged(scorer, size, charged):
    added = (
        "import functools\nGenericTranslator.css_to_xpath = "
        f"functools.lru_cache({size})(GenericTranslator.css_to_xpath)"
    )
    dependent = WORLD.hidden[1].model_copy(update={"workloads": {"compile_rules": 0.9}})
    run = scorer.costs.run_long(dependent, release("cssselect", "cssselect/xpath.py", added))
    assert not run.problem and (costs.memory_factor(run.kept["compile_rules"]) > 1) == charged


def test_a_time_is_taken_over_many_batches_with_new_inputs():
    added = (
        "_parse, _seen = parse, set()\n"
        "def parse(css):\n    _seen.add(css)\n    assert len(_seen) < 200\n    return _parse(css)"
    )
    dependent = WORLD.hidden[1].model_copy(update={"workloads": {"compile_rules": 0.9}})
    timer = CostScorer(WORLD, backend(), 0, "cpu_time")
    reading = timer.read(dependent, release("cssselect", "cssselect/parser.py", added))
    assert "AssertionError" in reading.runs["compile_rules"].error
    assert timer.start(dependent).runs["compile_rules"].cost > 0


def test_start_up_weighs_the_same_on_a_short_workload_as_on_a_long_one():
    def reading(start_up):
        runs = {"short": 10**6, "long": 10**8}
        fields = {"output": "", "error": None, "effects": ()}
        return Reading(
            import_cost=start_up, runs={n: fields | {"cost": c} for n, c in runs.items()}
        )

    short, long = costs.ratios(reading(10**8), reading(10**9)).values()
    assert short == pytest.approx(long) and 0.99 < short < 0.992


def test_a_world_for_v0_and_a_wrong_maintainers_file_are_refused_with_the_cause(tmp_path):
    with pytest.raises(TaskError, match="tasks make swecraft_v1"):
        WorldV1.load(v0.CATALOGUE.load("stylesheets").folder)
    folder = shutil.copytree(WORLD.folder, tmp_path / "mine")
    data = {"tests": {"csselect": []}, "samples": []}
    (folder / "maintainers.json").write_text(json.dumps(data))
    with pytest.raises(TaskError, match=r"maintainers\.json.*csselect.*cssselect"):
        _ = WorldV1.load(folder).hash


def test_a_built_world_has_quick_tests_and_samples_that_name_no_dependent(tmp_path):
    recipe = v0.WorldRecipe(dependents=("sql-metadata==2.17.0",), as_of="2025-10-01")
    checks = CATALOGUE.load("parsing").folder / "checks"
    world = build(recipe, tmp_path / "queries", backend(), checks_folder=checks)
    samples = world.maintainers.samples
    assert list(world.maintainers.tests) == ["sqlparse"] and world.maintainers.tests["sqlparse"]
    assert {sample.workload for sample in samples} == {"selects", "inserts", "comments"}
    assert all(sample.calls and "sql_metadata" not in str(sample.calls) for sample in samples)


def test_the_worlds_have_the_promised_sizes_and_train_shares_no_package_with_test():
    train, test = ([*map(CATALOGUE.load, CATALOGUE.names(split))] for split in ("train", "test"))
    assert len(train) + len(test) >= 15 and set(v0.CATALOGUE.names()) < set(CATALOGUE.names())
    assert max(len(world.packages) for world in test) >= 20
    assert sum(world.summary()["workloads"] for world in train) >= 60
    assert all(len(world.joint_changes) >= 2 for world in test)
    trained = {package.name for world in train for package in world.packages}
    assert trained.isdisjoint(package.name for world in test for package in world.packages)
