"""Building a world from real releases."""

import shutil

import pytest

from teamgym import TaskError
from teamgym.sandbox import backend
from teamgym.tasks.swecraft import validation
from teamgym.tasks.swecraft.builder import build
from teamgym.tasks.swecraft.world import CATALOGUE, World, WorldRecipe

CSSSELECT2 = WorldRecipe(dependents=("cssselect2==0.8.0",), as_of="2025-10-01")


def test_a_dependents_own_tests_give_its_gate_and_its_workloads(tmp_path):
    recipe = WorldRecipe(
        dependents=("pydot==4.0.1",), tests=("pydot=test/test_parser.py",), as_of="2025-10-01"
    )
    world = build(recipe, tmp_path / "graphs", backend())
    (dependent,) = world.hidden
    assert [(package.name, package.tests) for package in world.packages] == [
        ("pyparsing", "pytest --continue-on-collection-errors")  # Some need an optional extra.
    ]
    assert list(dependent.workloads) == ["parser"]
    assert all(test.startswith("test/test_parser.py::") for test in dependent.gate)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("return sum(i for i in range(50_000))", "spends only 0%"),
        ("import os; return os.urandom(8)", "something else each time"),
        ("return 1 / 0", "ZeroDivisionError"),
    ],
    ids=["elsewhere", "unrepeatable", "failing"],
)
def test_an_unfit_workload_is_refused_with_its_name_and_nothing_is_written(
    tmp_path, body, complaint
):
    (tmp_path / "cssselect2_workloads.py").write_text(f"def workload_mine(rng):\n    {body}\n")
    (tmp_path / "test_cssselect2.py").write_text(
        "import cssselect2\ndef test_it():\n    assert cssselect2.compile_selector_list('a')\n"
    )
    with pytest.raises(TaskError, match=f"(?s)workload_mine.*{complaint}"):
        build(CSSSELECT2, tmp_path / "out", backend(), checks_folder=tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_release_without_tests_is_refused_with_the_cause_and_options_that_exist(tmp_path):
    recipe = WorldRecipe(dependents=("python-slugify==8.0.4",), as_of="2025-10-01")
    with pytest.raises(TaskError, match=r"(?s)holds no test file.*--tests.*--checks"):
        build(recipe, tmp_path / "out", backend())


def test_a_folder_in_use_is_not_overwritten(tmp_path):
    (tmp_path / "task.json").write_text("mine")
    with pytest.raises(TaskError, match="not an empty folder"):
        build(CSSSELECT2, tmp_path, backend())
    assert (tmp_path / "task.json").read_text() == "mine"


def test_validation_finds_a_gate_that_fails_and_a_workload_that_does_not_repeat(tmp_path):
    folder = shutil.copytree(CATALOGUE.load("stylesheets").folder, tmp_path / "spoiled")
    for name, addition in {
        "test_pyquery.py": "CASES['id'] = ('#a', 'b')",
        "pyquery_workloads.py": "import os\ndef workload_compile_rules(_): return os.urandom(8)",
    }.items():
        with open(folder / "checks" / name, "a") as file:
            file.write(f"\n{addition}\n")
    world = World.load(folder)
    world = world.model_copy(update={"hidden": world.hidden[1:]})
    failed = [check.name for check in validation.checks(world, backend()) if not check.ok]
    assert failed == [
        "pyquery: its gate passes",
        "pyquery: releases that change nothing give the same outputs and costs",
        "pyquery: half of each workload's time is in maintained packages",
    ]
