"""Each check of validation fails on a task that has its fault."""

import json
import shutil

import pytest

from teamgym import TaskError, sandbox
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.asyncode.checks import checks

TILL = "tests/test_till.py::"


def checked_by(*tests):
    return lambda task: task["dependencies"][0].update(integrated=list(tests))


def add_twin(task):
    task["dependencies"].append(task["dependencies"][0] | {"id": "twin"})


def add_idler(task):
    task["agents"]["dev_2"] = {"role": "idle", "files": ["src/shop/__init__.py"], "tests": []}
    task["order"].append("dev_2")


def lean_on_order(task):
    task["dependencies"][0]["downstream"] = [TILL + "test_after_greeting"]


@pytest.fixture
def spoil(shop, tmp_path):
    def spoiled(change):
        folder = shutil.copytree(shop, tmp_path / "shop")
        data = json.loads((folder / "task.json").read_bytes())
        change(data)
        (folder / "task.json").write_text(json.dumps(data))
        return CATALOGUE.load(folder)

    return spoiled


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        (checked_by(TILL + "test_absent"), "passes everything three times"),
        (checked_by(TILL + "test_sleeps"), "resolves nothing"),
        (checked_by(TILL + "test_greeting"), "without its producer's work"),
        (checked_by("tests/test_prices.py::test_price"), "without its consumer's work"),
        (lambda task: task.pop("keep"), "imports and collects"),
        (lambda task: task.pop("remove"), "finds no removed body"),
        (add_twin, "the same checker"),
        (add_idler, "takes part in a dependency"),
        (add_idler, "exactly one owner"),
        (lean_on_order, "the same alone"),
    ],
)
def test_a_fault_fails_its_check(spoil, change, failing):
    check = next(c for c in checks(spoil(change), sandbox.backend()) if failing in c.name)
    assert not check.ok and check.detail


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda task: task.update(source="../elsewhere"), "relative path"),
        (lambda task: task.update(add={"/etc/motd": ""}), "relative path"),
        (lambda task: task.update(source="gone"), "'gone' is missing"),
        (lambda task: task["agents"]["dev_1"]["files"].append("src/shop/prices.py"), "one owner"),
    ],
)
def test_a_bad_manifest_is_refused(spoil, change, message):
    with pytest.raises(TaskError, match=message):
        spoil(change)
