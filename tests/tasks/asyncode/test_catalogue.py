import json
import re

import pytest

from teamgym import sandbox
from teamgym.baselines.validation import validate
from teamgym.envs import asyncode_v0
from teamgym.tasks.asyncode import CATALOGUE, leaks
from teamgym.tasks.asyncode.factory import recipes
from teamgym.tasks.asyncode.factory.make import make


def manifests(split):
    return [CATALOGUE.load(name).manifest for name in CATALOGUE.names(split)]


def test_the_test_split_is_at_least_the_benchmarks_size():
    test = manifests("test")
    assert len(test) >= 19 and sum(len(each.dependencies) for each in test) >= 52
    assert sum(bool(each.previous) for each in test) >= 4
    assert sum(bool(each.drift) for each in test) >= 15


def test_the_train_split_is_large_permissive_and_apart():
    train = manifests("train")
    packages = {each.source.name for each in train}
    assert len(train) >= 100 and len(packages) >= 40
    assert packages.isdisjoint(each.source.name for each in manifests("test"))
    assert [e.name for e in train if not re.search("MIT|BSD|Apache|ISC", e.license)] == []
    splits = {(each.source, frozenset(a.files for a in each.agents.values())) for each in train}
    assert len(splits) == len(train)


def test_every_task_has_its_recipe():
    book = recipes.catalogue()
    assert sorted(folder.name for folder in book) == CATALOGUE.names()
    for folder, recipe in book.items():
        manifest = CATALOGUE.load(folder.name).manifest
        assert manifest.name == folder.name == folder.name.lower()
        assert (str(manifest.source), len(manifest.agents)) == (recipe.source, recipe.agents)
        assert recipe.contracts.items() <= {d.id: d.contract for d in manifest.dependencies}.items()


def test_a_recipe_gives_the_committed_manifest_again(tmp_path):
    task = CATALOGUE.load("deepmerge")
    recipe = recipes.catalogue()[task.folder]
    make(recipe, tmp_path / task.name, sandbox.backend(), task.split, task.manifest)
    made = tmp_path / task.name / "task.json"
    assert made.read_text(encoding="utf-8") == (task.folder / "task.json").read_text("utf-8")


@pytest.mark.parametrize("name", ["deepmerge", "pyotp-quartet", "cachetools-6"])
def test_a_sample_is_valid(name):
    checks = list(validate(asyncode_v0.AsynCodeEnv, name))
    assert len(checks) >= 13 and [check for check in checks if not check.ok] == []


def test_a_release_to_release_task_starts_at_the_old_release_and_says_what_is_wanted():
    task = CATALOGUE.load("cachetools-6")
    path = "src/cachetools/_cachedmethod.py"
    assert (
        task.start["src/cachetools/func.py"].data
        == task.manifest.previous.files()["src/cachetools/func.py"].data
    )
    with asyncode_v0.parallel_env(task.name, protocol="single") as env:
        brief = env.reset(seed=0)[0]["dev_0"]
    assert "From CHANGELOG.rst" in brief and f"In {path}" in brief and "condition=None" in brief
    bodies = leaks.missing_bodies(task.reference, {path: task.start[path]})
    assert bodies and not any(body.search_lines[-1].decode() in brief for body in bodies)


def test_a_manifest_with_its_keys_reordered_is_the_same_task(tmp_path):
    task = CATALOGUE.load("cachetools")
    text = (task.folder / "task.json").read_text("utf-8")
    backwards = json.loads(text)
    backwards["agents"] = dict(reversed(backwards["agents"].items()))
    (tmp_path / "task.json").write_text(json.dumps(dict(reversed(backwards.items()))))
    again = CATALOGUE.load(tmp_path)
    assert (again.hash, list(again.manifest.agents)) == (task.hash, ["dev_0", "dev_1"])
    assert again.summary()["package"] == "cachetools"
