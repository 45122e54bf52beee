"""`tasks make asyncode` over a list of sources."""

import pytest
from typer.testing import CliRunner

from teamgym import TaskError
from teamgym.scripts.main import app
from teamgym.tasks.asyncode import CATALOGUE


def make(*arguments):
    return CliRunner().invoke(app, ["tasks", "make", "asyncode", *map(str, arguments)])


def test_a_list_is_made_on_ray_and_resumes(tmp_path, write_tree, pair):
    write_tree(tmp_path / "good one", pair)
    write_tree(tmp_path / "untested", {"lib.py": "def one(): return 1"})
    listed, out = tmp_path / "sources.txt", tmp_path / "set"
    listed.write_text("# Mine.\ngood one\nuntested  # For now.\n")
    first = make(listed, "--out", out, "--split", "mine", "--workers", 2)
    assert first.exit_code == 1, (first.output, first.exception)
    assert "there are no tests" in " ".join(first.output.split()) and "1 of 2" in first.output
    assert CATALOGUE.at(out).names("mine") == ["good-one"]

    write_tree(tmp_path / "untested", pair)
    second = make(listed, "--out", out, "--split", "mine")
    assert "good-one: made earlier" in second.output and "untested: failed earlier" in second.output
    assert "add --retry" in second.output
    third = make(listed, "--out", out, "--split", "mine", "--retry")
    assert third.exit_code == 0 and "untested" not in (out / "failures.json").read_text()
    assert CATALOGUE.at(out).names("mine") == ["good-one", "untested"]


def test_a_task_that_was_made_otherwise_is_kept_and_not_counted(tmp_path, write_tree, pair):
    write_tree(tmp_path / "lib", pair)
    listed, out = tmp_path / "sources.txt", tmp_path / "set"
    listed.write_text("lib")
    assert make(listed, "--out", out).exit_code == 0
    for options, cause in [(["--env", "asyncode_v1"], "hidden"), (["--agents", 3], "agents,")]:
        again = make(listed, "--out", out, *options)
        assert again.exit_code == 1 and cause in again.output and "0 of 1" in again.output
    assert make(listed, "--out", out).exit_code == 0


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("list.txt", "# Nothing.\n", "lists no source"),
        ("list.txt", "six==1.15.0\nsix==1.16.0\n", "would both be named six"),
        ("list.toml", '[hard.six]\nsource = "six==1"\nagnets = 3', r"\[hard.six\].*agnets.*agents"),
        ("list.toml", "[defaults]\nagnets = 3", r"\[defaults\].*agnets"),
        ("list.toml", "defaults = 3", "'defaults' must be a table"),
        ("LIST.TOML", "defaults = 3", "'defaults' must be a table"),
        ("list.toml", '[hard.six-1.0]\nsource = "six==1"', "a dot in quotes"),
        ("list.toml", '[hard.six]\nsource = ""', "at least 1 character"),
        ("list.toml", '[six]\nsource = "six==1"', r"a table \[six.NAME\]"),
        ("list.toml", '[hard."../six"]\nsource = "six==1"', "a name is made of"),
    ],
)
def test_a_bad_list_is_refused_before_any_work(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(TaskError, match=message):
        raise make(tmp_path / name, "--out", tmp_path / "set").exception
    assert not (tmp_path / "set").exists()
