import json
import os

import pytest

from teamgym import TaskError
from teamgym.tasks.asyncode import CATALOGUE
from tests.playing import command


@pytest.fixture
def manifest():
    data = json.loads((CATALOGUE.load("cachetools").folder / "task.json").read_bytes())
    return data | {"problem": "Café ünïcode"}


def save(folder, data, encoding="utf-8", newline="\n"):
    folder.mkdir(exist_ok=True)
    text = json.dumps(data, indent=1, ensure_ascii=False)
    (folder / "task.json").write_text(text, encoding=encoding, newline=newline)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_saved_on_windows_reads_as_a_clean_one(tmp_path, manifest, encoding):
    clean = CATALOGUE.load(save(tmp_path / "clean", manifest))
    assert CATALOGUE.load(save(tmp_path / "é x", manifest, encoding, "\r\n")).hash == clean.hash


def test_a_manifest_reads_in_any_locale(tmp_path, manifest):
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    folder = save(tmp_path / "a b", manifest)
    shown = command("tasks", "show", "asyncode", folder, "--json", env=plain)
    assert json.loads(shown.stdout)["problem"] == "Café ünïcode"
    assert command("tasks", "show", "asyncode", folder, env=plain).returncode == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: data.update(problm="x"), "Did you mean 'problem'"),
        (lambda data: data.update(order=7), "order: .* not 7"),
        (lambda data: data.pop("lock"), "'lock' is missing"),
        (lambda data: data["agents"]["dev_0"].update(file=[]), "agents.dev_0.*mean 'files'"),
        (lambda data: data["dependencies"][0].update(kind="interfase"), "mean 'interface'"),
        (lambda data: data["dependencies"][0].update(producer="dev_7"), "Unknown agent 'dev_7'"),
        (lambda data: data.update(lock=["-e ."]), "name==version"),
        (lambda data: data.update(format=99), "upgrade teamgym"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, manifest, change, said):
    change(manifest)
    with pytest.raises(TaskError, match=f"task.json.*{said}"):
        CATALOGUE.load(save(tmp_path, manifest))


def test_an_edited_task_is_read_again(tmp_path, manifest):
    first = CATALOGUE.load(save(tmp_path, manifest))
    os.utime(tmp_path / "task.json", (0, 0))
    assert CATALOGUE.load(save(tmp_path, manifest | {"problem": "Other"})).hash != first.hash
