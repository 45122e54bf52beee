import json
from pathlib import Path

from teamgym.scripts import terminal
from tests.playing import command


def test_list_and_show_give_json():
    listed = json.loads(command("tasks", "list", "asyncode", "--json").stdout)
    assert {"cachetools", "tinydb", "simpy"} <= {row["name"] for row in listed}
    assert {row["split"] for row in listed} <= {"test", "train"}
    shown = json.loads(command("tasks", "show", "asyncode", "cachetools", "--json").stdout)
    for dependency in shown["dependencies"]:
        assert dependency["id"] and dependency["producer"] != dependency["consumer"]
        for side in ("upstream", "downstream", "integrated"):
            assert dependency[side] and all(".py::" in test for test in dependency[side])
    keys = Path(shown["reference_dir"], "src/cachetools/keys.py").read_text()
    assert "NotImplementedError" not in keys


def test_a_mistake_is_one_line_with_no_traceback():
    done = command("tasks", "show", "asyncod", "[red]x")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "Did you mean 'asyncode'" in done.stderr
    assert "'[red]x'" in command("tasks", "show", "asyncode", "[red]x").stderr


def test_settings_are_json_or_text_and_may_be_nested():
    settings = ["protocol=single", "drift=True", "limits.memory_mb=5", 'reward={"score": 2}']
    assert terminal.options(settings) == {
        "protocol": "single",
        "drift": True,
        "limits": {"memory_mb": 5},
        "reward": {"score": 2},
    }


def test_control_characters_never_reach_the_terminal():
    assert terminal.plain("a\x1b[2J\rb\n") == "a\\x1b[2J\\rb\n"
