"""A user's own set of tasks works wherever ours does."""

import gc
import json
import pickle
import shutil
import weakref
from pathlib import Path

import pytest
from typer.testing import CliRunner

from examples import shell_v0
from teamgym import TaskError
from teamgym.baselines import replay, rollout, validation
from teamgym.envs import asyncode_v0
from teamgym.scripts.main import app
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.catalogue import MOST_LOADED, Catalogue
from teamgym.wrappers import Record

SHOP = Path(__file__).with_name("samples") / "0.1/shop"
SHELL = "examples.shell_v0:ShellEnv"


def add_shop(root, name, split):
    folder = shutil.copytree(SHOP, root / split / name)
    manifest = json.loads((folder / "task.json").read_text())
    (folder / "task.json").write_text(json.dumps(manifest | {"name": name, "split": split}))


def add_greetings(root, count):
    for number in range(count):
        shutil.copytree(shell_v0.ShellEnv.catalogue.load("greeting").folder, root / f"t{number}")


def cli(*arguments):
    return CliRunner().invoke(app, ["tasks", *map(str, arguments)])


@pytest.fixture
def mine(tmp_path):
    add_shop(tmp_path / "my_tasks", "kiosk", "easy")
    add_shop(tmp_path / "my_tasks", "stall", "tough")
    return tmp_path / "my_tasks"


def test_a_folder_is_listed_with_its_own_splits(mine):
    listed = cli("list", "asyncode_v0", "--catalogue", mine, "--split", "tough", "--json")
    assert [(row["name"], row["split"]) for row in json.loads(listed.stdout)] == [
        ("stall", "tough")
    ]
    assert "kiosk" in cli("show", "asyncode_v0", "kiosk", "--catalogue", mine).stdout
    with pytest.raises(TaskError, match="easy, tough"):
        CATALOGUE.at(mine).names("test")


def test_an_installed_package_is_a_catalogue(mine, monkeypatch):
    (mine / "__init__.py").write_text("raise AssertionError('It need not be imported.')")
    monkeypatch.syspath_prepend(mine.parent)
    assert CATALOGUE.at("my_tasks").names() == ["kiosk", "stall"]


def test_its_episodes_replay_and_pickle_without_being_told_the_catalogue(mine):
    with Record(asyncode_v0.parallel_env("stall", catalogue=mine)) as env:
        assert rollout(env, "oracle", seed=0).metrics["score"] == 1
        assert replay(env.trajectory) is None
        with pickle.loads(pickle.dumps(env.unwrapped)) as copy:
            assert copy.reset(seed=0, options={"task": "kiosk"}).infos["dev_0"]["task"] == "kiosk"


@pytest.mark.parametrize(
    "where, cause", [("no.such.thing", "neither"), (3, "not 3"), ("", "neither")]
)
def test_a_wrong_catalogue_is_refused_with_the_cause(where, cause):
    with pytest.raises(TaskError, match=cause):
        asyncode_v0.parallel_env(catalogue=where)


def test_an_empty_folder_is_no_catalogue(tmp_path):
    with pytest.raises(TaskError, match=r"task\.json"):
        CATALOGUE.at(tmp_path)


def test_one_name_in_two_splits_is_an_error(mine):
    add_shop(mine, "kiosk", "tough")
    with pytest.raises(TaskError, match=r"easy/kiosk and .*tough/kiosk"):
        CATALOGUE.at(mine)


def test_a_task_in_a_folder_of_another_name_is_an_error(mine):
    (mine / "easy/kiosk").rename(mine / "easy/booth")
    for use in (lambda tasks: tasks.names("easy"), lambda tasks: tasks.load("booth")):
        with pytest.raises(TaskError, match="booth is named kiosk"):
            use(CATALOGUE.at(mine))


def test_the_index_follows_changes(mine):
    assert CATALOGUE.at(mine).names("easy") == ["kiosk"]
    manifest = mine / "tough/stall/task.json"
    manifest.write_text(manifest.read_text().replace('"tough"', '"easy"'))
    add_shop(mine, "barrow", "easy")
    assert CATALOGUE.at(mine).names("easy") == ["barrow", "kiosk", "stall"]


def test_a_long_list_is_read_lazily_and_not_kept(tmp_path):
    read = []

    def counted(folder):
        task = shell_v0.ShellTask(folder)
        read.append(weakref.ref(task))
        return task

    class Counted(shell_v0.ShellEnv):
        catalogue = Catalogue(tmp_path / "none", "task.toml", counted)
        team_columns = ()

    add_greetings(tmp_path / "many", 4 * MOST_LOADED)
    Counted.catalogue.at(tmp_path / "many").summaries()
    read.clear()
    with Counted(catalogue=tmp_path / "many") as env:
        assert len(env.catalogue.names("test")) == len(env.tasks) == 4 * MOST_LOADED
        assert len(read) == 1 and env.possible_agents == ["dev_0", "dev_1"]
        for name in env.tasks.names():
            assert env.reset(seed=0, options={"task": name}).infos["dev_0"]["task"] == name
        gc.collect()
        assert sum(task() is not None for task in read) <= MOST_LOADED + 1


def test_an_interrupted_validation_resumes_and_a_finished_one_starts_anew(tmp_path, monkeypatch):
    add_greetings(tmp_path, 3)
    validated, validate = [], validation.validate

    def interrupted_once(env_type, task, **options):
        validated.append(Path(task).name)
        if len(validated) == 2:
            raise KeyboardInterrupt
        return validate(env_type, task, **options)

    monkeypatch.setattr(validation, "validate", interrupted_once)
    codes = [cli("validate", SHELL, "--all", "--catalogue", tmp_path).exit_code for _ in range(3)]
    assert codes[0] and codes[1:] == [0, 0]
    assert validated == ["t0", "t1", "t1", "t2", "t0", "t1", "t2"]


def test_a_kept_record_counts_only_for_unchanged_tasks_and_options(tmp_path):
    add_greetings(tmp_path, 2)
    record = tmp_path / "record.jsonl"
    line = ("validate", SHELL, "--all", "--catalogue", tmp_path, "--record", record)
    assert "from the record" not in cli(*line).stdout
    record.write_text(record.read_text() + '{"format": 1, "en')
    manifest = tmp_path / "t1/task.toml"
    manifest.write_text(manifest.read_text().replace("checks = [", 'checks = ["false", '))
    for _ in range(2):
        again = cli(*line)
        assert "t0: 3 checks, from the record" in again.stdout and "FAIL t1" in again.stdout
    assert "from the record" not in cli(*line, "--set", "max_turns=9").stdout
    assert "not a record" in str(cli(*line[:-1], manifest).exception)
