import json
import subprocess
import sys

import pytest

from examples.shell_v0 import ShellEnv
from teamgym import TaskError, call
from teamgym.baselines import read_results, replay
from teamgym.scripts.play import read_action
from tests.baselines.scenes import GREET, SHELL
from tests.playing import command

TEAMGYM = [sys.executable, "-m", "teamgym"]
TOOLS = ShellEnv().tools("dev_0")


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("sync", call("sync")),
        ("bash X=1 echo 'it is' \"$X\"", call("bash", command="X=1 echo 'it is' \"$X\"")),
        ("read_file path=12 start_line=3", call("read_file", path="12", start_line=3)),
        ('message to=all text="Ça va"', call("message", to="all", text="Ça va")),
    ],
)
def test_a_typed_line_is_read_as_a_call(line, meant):
    assert read_action(line, TOOLS) == meant


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("bsh ls", "Did you mean 'bash'"),
        ("message hello", "message needs text"),
        ("message to=all text=two words", "Quote text"),
        ("message to='all", "No closing quotation"),
        ('{"name": ', "not valid JSON"),
    ],
)
def test_a_line_that_is_no_call_is_explained(line, said):
    with pytest.raises(TaskError, match=said):
        read_action(line, TOOLS)


def test_piped_lines_are_turns_and_their_end_hands_the_work_in(tmp_path):
    lines = [r"bash printf 'a\033[2Jb'", "", "bsh typo", json.dumps(GREET)]
    done = command("play", SHELL, "--out", tmp_path, input="\n".join(lines))
    assert "You are dev_0" in done.stdout and r"a\x1b[2Jb" in done.stdout
    assert "Published greet.sh" in done.stdout and "Score: 1." in done.stderr
    (result,) = read_results(tmp_path)
    assert result.metrics["turns"]["dev_0"] == 3 and replay(tmp_path / result.trajectory) is None
    assert "already holds a run" in command("play", SHELL, "--out", tmp_path, input="").stderr


def test_watch_shows_each_turn_of_a_script_as_it_is_played(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "text": True}
    line = [*TEAMGYM, "play", SHELL, "--json", "--clock", "wall", "--out", tmp_path]
    with subprocess.Popen(line, stdin=subprocess.PIPE, **pipes) as player:
        assert "You are dev_0" in json.loads(player.stdout.readline())["info"]["brief"]
        with subprocess.Popen([*TEAMGYM, "watch", tmp_path], **pipes) as watcher:
            try:
                assert watcher.stdout.readline() == "shell_v0 on greeting, seed 0\n"
                print("bash seq 101 110", file=player.stdin, flush=True)
                assert json.loads(player.stdout.readline())["observation"].startswith("101\n")
                assert any("dev_0 < 101" in line for line in watcher.stdout)
                assert player.poll() is None
            finally:
                player.stdin.close()
            rest = watcher.stdout.read()
    assert "[6 more lines]" in rest and rest.endswith("Ended (finished) with a score of 0.5.\n")
    assert (player.returncode, watcher.returncode) == (0, 0)
