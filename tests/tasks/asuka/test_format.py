import collections
import re

import pytest

from teamgym.baselines.validation_record import ValidationRecord
from teamgym.envs.asuka_v1 import AsukaV1Env
from teamgym.errors import TaskError
from teamgym.tasks.asuka import marks, values
from teamgym.tasks.asuka.results import CriterionResult, OutcomeResult, in_order
from teamgym.tasks.asuka.script import Step, parse
from teamgym.tasks.asuka.task import CATALOGUE, CATALOGUE_V1, scaffold
from teamgym.tasks.catalogue import Check

EVERYDAY = """[everyday]
criteria = ["{}"]
entry = "entry"
entries = "entries"
details = "its message"
figures = "the count"
[words]"""


@pytest.fixture
def folder(tmp_path):
    scaffold(tmp_path / "my täsk")
    return tmp_path / "my täsk"


def edit(folder, old, new):
    path = folder / "task.toml"
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def test_the_catalogue_has_six_categories_of_four_and_a_quarter_to_train_on():
    tasks = [CATALOGUE.load(name) for name in CATALOGUE.names()]
    rows = [task.summary() for task in tasks]
    assert list(collections.Counter(row["category"] for row in rows).values()) == [4] * 6
    assert len(CATALOGUE.names("train")) == 6
    assert sum(row["criteria"] for row in rows) >= 360
    assert sum(row["outcomes"] for row in rows) >= 1000
    for task in tasks:
        assert {
            each.id for each in task.criteria if each.kind == "functionality"
        } <= task.features()


def test_a_script_is_read_into_outcomes_with_routines_expanded():
    [outcome] = parse(
        'log "two words"\n> It shows. => not see {a + 1} "in" in "a; b" under Done',
        {"log": "fill title=$1 via add; submit"},
    )
    assert outcome.says == "It shows."
    assert outcome.steps == (
        Step("fill", ("title=two words",), via="add"),
        Step("submit", ()),
        Step("see", ("{a + 1}", "in"), item="a; b", region="Done", negated=True),
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("=> see {a}", "=> sea {a}", "Criterion 'sign'.*Did you mean 'see'"),
        ("=> see {a}", "=> see {z}", "Unknown value 'z'"),
        ("=> see {a}", "=> see {a.upper()}", "only values, arithmetic and functions"),
        ("=> see {a}", '=> see "{a}', "never closed"),
        ("=> see {a}", "=> reload", "An outcome reads"),
        ("=> see {a}", "=> wait soon; see {a}", "`wait` needs a number"),
        ("=> see {a}", "=> changed {a}", "remember"),
        ("sign {a} {b}", "sign {a}", "takes 2 arguments, not 1"),
        ('needs = ["form"]', 'needs = ["from"]', "Did you mean 'form'"),
        ('needs = ["form"]', 'needs = ["count"]', "sign needs count needs sign"),
        ('needs = ["form"]', 'need = ["form"]', "Did you mean 'needs'"),
        ('a = "word"', 'a = "int 5"', "wrong arguments"),
        ('needs = ["form"]', 'replaces = ["form"]', "late = true"),
        ('needs = ["form"]', 'late = true\nreplaces = ["from"]', "Did you mean 'form'"),
        ("[words]", 'notes = "{fee}"\n[words]', "Unknown value 'fee'"),
        ("[words]", '[facts]\na = "word"\n[words]', "both a fact and a value"),
        ("[words]", '[based_on]\ntask = "shopp"\n[words]', "Did you mean 'shop'"),
        ("[words]", EVERYDAY.format("serch"), "Did you mean 'search'"),
        ("[words]", EVERYDAY.format("add"), "Unknown verb 'three'"),
        ("format = 1", "format = 2", "upgrade teamgym"),
        ("format = 1", 'format = "1"', "must be a whole number such as 1, not '1'"),
        ('"name|guest|who"', '"name|guest|"', "words: 'name' has an empty choice"),
    ],
)
def test_a_mistake_names_the_file_and_the_fix(folder, old, new, message):
    edit(folder, old, new)
    with pytest.raises(TaskError, match=rf"task\.toml.*{message}"):
        CATALOGUE.load(folder)


def test_a_manifest_from_windows_reads_the_same(folder):
    edit(folder, "our party", "our soirée")
    clean = CATALOGUE.load(folder)
    path = folder / "task.toml"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert CATALOGUE.load(folder).hash == clean.hash


def test_an_edited_reference_is_validated_again(folder, tmp_path):
    def record():
        return ValidationRecord(AsukaV1Env, {}, tmp_path / "record.jsonl")

    record().add(CATALOGUE.load(folder), [Check("sound", True)])
    assert record().passed(CATALOGUE.load(folder))
    with (folder / "reference" / "index.html").open("a", encoding="utf-8") as page:
        page.write("<p>Changed")
    assert record().passed(CATALOGUE.load(folder)) is None


def test_notes_with_the_braces_of_a_reference_are_refused(folder):
    edit(folder, "[words]", 'notes = "Up to {{most}}."\n[facts]\nmost = "int 2 9"\n[words]')
    with pytest.raises(TaskError, match=r"In the notes write \{most\}"):
        CATALOGUE.load(folder)


def test_a_scaffold_overwrites_nothing(folder):
    with pytest.raises(TaskError, match="not an empty folder"):
        scaffold(folder)


def test_values_depend_on_the_seed_alone():
    recipes = {"x": "money 10 30", "twice": "= x * 2", "word": "word A C"}
    drawn = values.draw(recipes, "1")
    assert drawn == values.draw(recipes, "1") != values.draw(recipes, "2")
    assert drawn["twice"] == 2 * drawn["x"]
    assert drawn["word"][0] in "ABC"


def test_marks_nest_and_leave_no_trace():
    source = "a/*x{*/b<!--y{-->c<!--}-->/*} d */e"
    assert [marks.without(source, gone) for gone in ("", "y", "x")] == ["abce", "abe", "ade"]
    with pytest.raises(TaskError, match="'x' is never closed"):
        marks.without("/*x{*/", ())


@pytest.mark.parametrize(("threshold", "blocked"), [(0.5, []), (0.6, ["sign", "count", "blank"])])
def test_a_prerequisite_blocks_until_its_share_reaches_the_threshold(folder, threshold, blocked):
    def half(criterion):
        return CriterionResult(criterion.id, (OutcomeResult("", True), OutcomeResult("", False)))

    verdicts = in_order(CATALOGUE.load(folder).criteria, half, threshold)
    assert [verdict.criterion for verdict in verdicts if verdict.blocked] == blocked


def test_every_released_task_is_in_v1_with_a_note_and_its_marks():
    assert set(CATALOGUE.names()) <= set(CATALOGUE_V1.names())
    for name in CATALOGUE_V1.names():
        task = CATALOGUE_V1.load(name).with_seed(7)
        needed = {each.id for each in task.criteria if each.kind == "functionality" or each.late}
        assert task.notes() and needed <= task.features(), name
        assert "{" not in task.requirements(), name
        assert not re.search(rb"\{\{\w+\}\}", task.reference()["index.html"]), name


def test_v1_is_as_large_as_the_original_benchmark():
    rows = [CATALOGUE_V1.load(name).summary() for name in CATALOGUE_V1.names()]
    assert len(rows) >= 50
    assert sum(row["criteria"] for row in rows) >= 784
    assert sum(row["outcomes"] for row in rows) >= 2402


def test_the_kit_keeps_only_the_marks_of_a_tasks_criteria():
    source = "/*x{*/a/*y.1{*/b/*} c */d/*} e */"
    assert marks.only(source, ["y"]) == "a/*y.1{*/b/*} c */d"


def test_either_of_two_checks_may_decide_an_outcome():
    [outcome] = parse("> Shown. => see this or that or not see {a} in Row", {})
    assert outcome.steps == (
        Step(
            "see",
            ("this", "or", "that"),
            alternatives=(Step("see", ("{a}",), item="Row", negated=True),),
        ),
    )
