"""The shipped worlds, and the files that describe one."""

import json
import shutil

import pytest

from teamgym import TaskError
from teamgym.folders import File
from teamgym.tasks.swecraft import scoring
from teamgym.tasks.swecraft.reference import Optimisation
from teamgym.tasks.swecraft.scoring import DependentScore
from teamgym.tasks.swecraft.world import CATALOGUE, World

SAMPLE = {
    "format": 1,
    "name": "sample",
    "packages": [{"name": "a", "version": "1", "sha256": "0" * 64, "modules": ["a"]}],
    "hidden": [
        {
            "name": "b",
            "version": "1",
            "sha256": "1" * 64,
            "uses": ["a"],
            "workloads": {"run": 0.6},
            "gate": ["test_b.py::test_run"],
        }
    ],
    "lock": ["a==1", "b==1"],
    "maintainer_lock": ["a==1"],
}


def load(folder, manifest):
    (folder / "task.json").write_text(json.dumps(manifest))
    return World.load(folder)


def test_the_test_worlds_have_the_promised_sizes():
    worlds = [CATALOGUE.load(name) for name in CATALOGUE.names("test")]
    assert [world.name for world in worlds] == ["datascience", "networking", "webtooling"]
    for world in worlds:
        shares = [share for dependent in world.hidden for share in dependent.workloads.values()]
        assert len(world.packages) >= 6 and any(package.requires for package in world.packages)
        assert len(world.hidden) >= 3 and len(shares) >= 10 and min(shares) >= 0.5
    assert max(len(world.packages) for world in worlds) >= 12


def test_the_train_worlds_have_other_dependents():
    train, test = (
        {each.name for name in CATALOGUE.names(split) for each in CATALOGUE.load(name).hidden}
        for split in ("train", "test")
    )
    assert len(CATALOGUE.names("train")) == 2 and train.isdisjoint(test)


def test_showing_a_world_lists_its_packages_and_writes_out_the_reference():
    shown = CATALOGUE.load("stylesheets").describe()
    assert [each["name"] for each in shown["hidden"]] == ["cssselect2", "pyquery"]
    assert "tinycss2" in [each["name"] for each in shown["packages"]]
    with open(f"{shown['reference_dir']}/tinycss2/tinycss2/tokenizer.py") as source:
        assert "_plain_name" in source.read()


def test_format_one_still_reads(tmp_path):
    assert load(tmp_path, SAMPLE).summary()["workloads"] == 1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 2}, "upgrade"),
        ({"hiden": []}, "'hidden'"),
        ({"hidden": [SAMPLE["hidden"][0] | {"uses": ["aa"]}]}, "Unknown package 'aa'"),
        ({"packages": SAMPLE["packages"] * 2}, "listed twice"),
    ],
)
def test_a_bad_manifest_names_the_file_and_the_cause(tmp_path, change, complaint):
    with pytest.raises(TaskError, match=f"task.json.*{complaint}"):
        load(tmp_path, SAMPLE | change)


def test_a_workload_file_reads_the_same_from_any_editor_and_its_edits_change_the_hash(tmp_path):
    original = CATALOGUE.load("stylesheets")
    folder = shutil.copytree(original.folder, tmp_path / "my wörld")
    path = folder / "checks/pyquery_workloads.py"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert World.load(folder).hash == original.hash
    path.write_bytes(path.read_bytes().replace(b"* 12", b"* 13"))
    assert World.load(folder).hash != original.hash


def test_a_reference_edit_keeps_the_docstring_and_refuses_a_missing_function():
    source = {"src/a.py": File(b'class A:\n    def f(self):\n        """Doc."""\n        pass\n')}

    def apply(function):
        edit = {"file": "a.py", "function": function, "above": "@cache\n", "body": "return 1\n"}
        return Optimisation(format=1, summary="", edits=[edit]).apply(source, "src").files

    assert apply("A.f")["src/a.py"].data == (
        b'class A:\n    @cache\n    def f(self):\n        """Doc."""\n        return 1\n'
    )
    with pytest.raises(TaskError, match=r"A\.g"):
        apply("A.g")


def test_the_potential_floors_a_slowdown_above_a_breakage():
    crawling, broken = DependentScore({"a": 0.01}), DependentScore({"a": 9.0}, broken="fails")
    assert scoring.potential([broken]) < scoring.potential([crawling])
    assert scoring.potential([crawling]) == scoring.potential([DependentScore({"a": 0.25})])
    assert scoring.speedup([broken, DependentScore({"b": 4.0})]) == pytest.approx(2)
    assert scoring.speedup([broken, DependentScore({"b": 4.0})], carry=True) == pytest.approx(6)
