import codecs
import shutil

import pytest

from teamgym import TaskError
from teamgym.sandbox import backend
from teamgym.tasks.icae.checks import checks
from teamgym.tasks.icae.scaffold import rerecord
from teamgym.tasks.icae.task import CATALOGUE, IcaeTask
from tests.playing import command

EXAMPLE = CATALOGUE.load("identifier-names")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(EXAMPLE.folder, tmp_path / "my tâsk")


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def failed(folder):
    return {
        check.name: check.detail for check in checks(IcaeTask(folder), backend()) if not check.ok
    }


def test_the_catalogue_has_the_stated_make_up():
    tasks = [CATALOGUE.load(name) for name in CATALOGUE.names()]
    assert len(tasks) >= 24 and len(CATALOGUE.names("train")) * 4 == len(tasks)
    assert sum(task.manifest.language == "javascript" for task in tasks) >= 4
    for task in tasks:
        assert len(task.cases) >= 60 and len(task.manifest.constraints) >= 8
        needed = {id_ for case in task.cases if case.scored for id_ in case.needs}
        assert needed == {constraint.id for constraint in task.manifest.constraints}


def test_a_task_saved_on_windows_is_the_same_sound_task(folder):
    for path in folder.glob("*.*"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert IcaeTask(folder).hash == EXAMPLE.hash
    assert failed(folder) == {}


def test_validation_names_each_defect(folder):
    edit(folder / "task.toml", "Our scaffolding tool", "Inflection")
    edit(
        folder / "task.toml",
        '"abs(int(number))", "int(number)"',
        '"abs(int(number))", "abs(number)"',
    )
    edit(
        folder / "task.toml",
        '"string = transliterate(string)", "pass"',
        "'string = transliterate(string)', 'string = \"\" if string == \"Malmö\" else string'",
    )
    edit(folder / "task.toml", 'license = "MIT"', 'license = "GPL-3.0"')
    edit(folder / "inputs.txt", "rank(1)\n", 'snake("HTML")\n')
    rerecord(folder, backend())
    edit(folder / "cases.jsonl", '"result": "13th"', '"result": "13rd"')
    found = failed(folder)
    assert found.pop("nothing that the agent is told names the package") == "inflection"
    assert found.pop("the licences are permissive") == "GPL-3.0"
    assert found.pop("no mutant quotes a case's input") == "slug-accents"
    assert found.pop("each operation has a public case") == "rank"
    assert "HTML" in found.pop("no request is repeated")
    assert found.pop("the package and its mutants give what is recorded") == "native-34"
    assert list(found.values()) == ["rank-negative fails 0"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("inputs.txt", "rank(1)", "rnak(1)", "line 7.*Did you mean 'rank'"),
        ("inputs.txt", "rank(1)", "rank(numbr=1)", "Did you mean 'number'"),
        ("inputs.txt", "rank(1)", "rank()", "needs number"),
        ("inputs.txt", "rank(1)", "rank(open('x'))", "literal"),
        ("inputs.txt", "[native]", "[nativ]", "Unknown tier"),
        ("task.toml", "triggers =", "trigers =", "Did you mean 'triggers'"),
        ("task.toml", "format = 1", "format = 2", "upgrade"),
        ("task.toml", "abs(int(number))", "nowhere", "rank-negative replaces 'nowhere'"),
        ("task.toml", 'paths = ["inflection"]', 'paths = ["src"]', "no code at 'src'"),
        ("adapter.py", "import inflection", "import missing", "No module named 'missing'"),
    ],
)
def test_a_mistake_is_named_and_the_cases_are_kept(folder, name, old, new, message):
    edit(folder / name, old, new)
    with pytest.raises(TaskError, match=message):
        rerecord(folder, backend())
    assert (folder / "cases.jsonl").read_bytes() == (EXAMPLE.folder / "cases.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("package", "adapter", "code", "result"),
    [
        (
            "braceexpand==0.1.7",
            "a.py",
            "from braceexpand import *\ndef run(text, other=1): return list(braceexpand(text))",
            ["-a", "-b"],
        ),
        (
            "minimist==1.2.8",
            "a.js",
            'exports.run = ({ text, other = 1 }) => require("./index.js")([text])._;',
            [],
        ),
    ],
)
def test_make_scaffolds_a_task_and_records_it(tmp_path, package, adapter, code, result):
    (tmp_path / adapter).write_text(code)
    (tmp_path / "calls.txt").write_text('[native]\nrun("-{a,b}")\n')
    line = ["tasks", "make", "icae", "--out", "new", "--package", package, "--adapter", adapter]
    made = command(*line, "--inputs", "calls.txt", cwd=tmp_path)
    assert made.returncode == 0, made.stderr
    task = IcaeTask(tmp_path / "new")
    assert list(task.manifest.operations) == ["run(text, other?)"]
    assert task.manifest.sources[0].license == "MIT"
    assert [case.expected for case in task.cases] == [{"result": result}]
    again = command(*line, cwd=tmp_path)
    assert again.returncode == 2 and "not an empty folder" in again.stderr


def test_validation_refuses_the_scaffolds_placeholders(folder):
    edit(
        folder / "task.toml", 'api = "', 'api = "Replace this with the names of the main classes. '
    )
    assert failed(folder) == {"no placeholder is left": "api"}
