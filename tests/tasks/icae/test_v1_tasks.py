import gzip
import os
import shutil

import pytest

from teamgym import TaskError
from teamgym.sandbox import Sandbox, backend
from teamgym.tasks.icae import task as v0
from teamgym.tasks.icae.v1 import checks
from teamgym.tasks.icae.v1.record import record
from teamgym.tasks.icae.v1.running import reference_spec
from teamgym.tasks.icae.v1.task import CATALOGUE, DrawnTask
from tests.playing import command

ADAPTER = """
from braceexpand import braceexpand

class Session:
    def __init__(self):
        self.names = []

    def add(self, pattern):
        new = list(braceexpand(pattern))
        self.names += new if RULES.order == "written" else new[::-1]

    def first(self):
        return self.names[0] if self.names else RULES.nothing
"""
INPUTS = """
@cases(1, "public")
def shown(do, random):
    do.add("a")
    do.first()

@cases(3)
def lists(do, random):
    do.add(f"{{{random.randint(1, 999)},b}}")
    do.first()

@cases(1, "native")
def empty(do, random):
    do.first()
"""
RULES = """
[constraints.order]
triggers = ["In what order are names added?"]
answer = "They go in the <<order>> order."
draw.order = ["written", "opposite"]

[constraints.nothing]
triggers = ["What is first of no names?"]
answer = "It is <<nothing>>."
draw.nothing = ["none", "empty"]
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    (root / "a.py").write_text(ADAPTER)
    (root / "inputs.py").write_text(INPUTS)
    arguments = ["--adapter", root / "a.py", "--inputs", root / "inputs.py", "--out", root / "task"]
    done = command("tasks", "make", "icae_v1", "--package", "braceexpand==0.1.7", *arguments)
    assert "FAIL no placeholder is left" in done.stdout, done.stderr
    with (root / "task/task.toml").open("a") as manifest:
        manifest.write(RULES)
    return root / "task"


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "my tâsk")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def recorded(folder):
    task = DrawnTask(folder)
    with Sandbox(backend(), reference_spec(task)) as sandbox:
        recording = record(task, sandbox)
        made = checks.recording_checks(task, recording, sandbox)
        return recording, {check.name: check.detail for check in made if not check.ok}


def test_the_catalogue_has_the_stated_make_up():
    tasks = [CATALOGUE.load(name) for name in CATALOGUE.names()]
    libraries = {task.name: task for task in tasks if not task.manifest.project}
    assert libraries.keys() == set(v0.CATALOGUE.names())
    assert len(tasks) == 48 and sum(task.manifest.split == "train" for task in tasks) == 12
    for name, task in libraries.items():
        assert task.manifest.signatures == v0.CATALOGUE.load(name).manifest.signatures
    for task in tasks:
        least = checks.LEAST_IN_PROJECT if task.manifest.project else checks.LEAST
        hidden = [case for case in task.cases if case.tier != "public"]
        assert task.manifest.draws >= checks.MIN_DRAWS and len(task.cases) >= least["cases"]
        assert len(task.manifest.constraints) >= least["constraints"]
        assert {id_ for case in hidden for id_ in case.needs} == task.manifest.constraints.keys()
        assert sum(bool(case.needs) for case in hidden) >= 0.9 * len(hidden)


@pytest.mark.parametrize("name", ["brace-patterns", "settings-files"])
def test_a_task_of_the_catalogue_passes_its_checks(name):
    assert [check for check in checks.checks(CATALOGUE.load(name), backend()) if not check.ok] == []


def test_recording_finds_what_each_case_depends_on(folder):
    recording, failed = recorded(folder)
    assert [case.needs for case in recording.cases] == [[], ["nothing"], *[["order"]] * 3]
    assert failed["each constraint bears on 2 or more hidden cases"] == "nothing has 1"
    assert "braceexpand/__init__.py" in recording.coverage


def test_a_rule_that_is_read_on_import_is_recorded_too(folder):
    edit(folder / "adapter.py", "RULES.order", "ORDER")
    edit(folder / "adapter.py", "class Session:", "ORDER = RULES.order\nclass Session:")
    assert recorded(folder)[0].cases[-1].needs == ["order"]


@pytest.mark.parametrize(
    ("name", "old", "new", "claim"),
    [
        ("task.toml", '"opposite"]', '"opposite", "reverse"]', "tell each parameter's choices"),
        ("adapter.py", "RULES.nothing", "RULES.nothng", "fail by mistake"),
        (
            "adapter.py",
            "self.names = []",
            "self.names = SEEN\nSEEN = []\nclass Session(Session):",
            "order of the cases",
        ),
        ("task.toml", "draw.order", 'after = "nothing"\ncue = "sorting"\ndraw.order', "each cue"),
        (
            "task.toml",
            "draw.order",
            'patches = [["[0] if", "[-1] if"]]\ndraw.order',
            "as the package",
        ),
    ],
)
def test_an_unsound_task_fails_the_check_for_it(folder, name, old, new, claim):
    edit(folder / name, old, new)
    assert any(claim in name for name in recorded(folder)[1])


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("task.toml", "<<order>>", "<<ordre>>", "Did you mean 'order'"),
        ("task.toml", '"written", "opposite"', '"written"', "two or more choices"),
        ("task.toml", "draw.order", 'patches = [["absent", ""]]\ndraw.order', "a patch of order"),
        ("task.toml", "format = 2", "format = 1", "icae_v0"),
        ("inputs.py", 'do.add("a")', 'do.ad("a")', "in shown.*Did you mean 'add'"),
        ("inputs.py", 'do.add("a")', "1 / 0", "ZeroDivisionError"),
        ("adapter.py", "from braceexpand", "from missing", "No module named 'missing'"),
        ("adapter.py", "self.names[0]", "set(self.names)", "not JSON serializable"),
    ],
)
def test_a_mistake_is_named(folder, name, old, new, message):
    edit(folder / name, old, new)
    with pytest.raises(TaskError, match=message):
        recorded(folder)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cases.jsonl.gz", b"plain text"),
        ("cases.jsonl.gz", gzip.compress(os.urandom(999))[:500]),
        ("cases.jsonl.gz", gzip.compress(b'{"id": 1}')),
        ("coverage.json", b"[]"),
    ],
    ids=["not gzip", "cut short", "not a case", "not coverage"],
)
def test_a_damaged_recording_names_the_file_and_the_remedy(folder, name, data):
    (folder / name).write_bytes(data)
    with pytest.raises(TaskError, match=f"{name}.*teamgym tasks make icae_v1"):
        _ = DrawnTask(folder).hash
