"""Files on their way through the tools, `publish`, `sync` and `export`."""

import subprocess

import pytest

from teamgym import TaskError
from tests.playing import act, sh

LATIN_CRLF = r"printf '# caf\351\r\none\r\ntwo\r\nthree\r\nfour\r\nfive\r\n' > text.py"


def publish(env, agent, command):
    sh(env, agent, command)
    return act(env, agent, "publish", message="m")


def workspace(env, agent):
    return env.episode.runtime.sandboxes[agent].workspace


def test_encodings_and_line_ends_survive_edit_publish_and_sync(env):
    publish(env, "dev_0", LATIN_CRLF)
    act(env, "dev_1", "sync")
    assert act(env, "dev_1", "read_file", path="text.py")["text"].startswith("# café\r\n")
    assert act(env, "dev_0", "edit_file", path="text.py", old="café\none", new="thé\n1")["ok"]
    assert act(env, "dev_1", "edit_file", path="text.py", old="five", new="5\n6")["ok"]
    act(env, "dev_0", "publish", message="m")
    assert act(env, "dev_1", "sync")["ok"]
    expected = b"# th\xe9\r\n1\r\ntwo\r\nthree\r\nfour\r\n5\r\n6\r\n"
    assert (workspace(env, "dev_1") / "text.py").read_bytes() == expected


def test_an_edit_of_two_among_three_equal_lines_is_ambiguous(env):
    sh(env, "dev_0", "printf 'x\\nx\\nx\\n' > text")
    assert not act(env, "dev_0", "edit_file", path="text", old="x\nx\n", new="y\n")["ok"]
    assert sh(env, "dev_0", "cat text") == "x\nx\nx\n"


def test_an_edit_keeps_a_byte_order_mark_and_refuses_what_is_ambiguous(env):
    sh(env, "dev_0", r"printf '\357\273\277a a b' > text")
    assert "2 times" in act(env, "dev_0", "edit_file", path="text", old="a", new="c")["text"]
    assert "0 times" in act(env, "dev_0", "edit_file", path="text", old="z", new="c")["text"]
    act(env, "dev_0", "edit_file", path="text", old="b", new="é")
    assert (workspace(env, "dev_0") / "text").read_bytes() == "\ufeffa a é".encode()


def test_a_long_file_is_read_in_parts(make):
    env = make(limits={"output_bytes": 100})
    sh(env, "dev_0", "seq 60 > numbers")
    first = act(env, "dev_0", "read_file", path="numbers")
    assert first["truncated"] and first["text"].endswith("start_line=37]")
    assert act(env, "dev_0", "read_file", path="numbers", start_line=37)["text"][:3] == "37\n"


def test_a_conflict_is_refused_then_marked_then_resolved(env):
    publish(env, "dev_0", r"printf 'caf\351\n' > greet.sh")
    assert not publish(env, "dev_1", "echo mine > greet.sh; echo new > extra")["ok"]
    assert "greet.sh" in act(env, "dev_1", "sync")["text"]
    marked = b"<<<<<<< yours\nmine\n=======\ncaf\xe9\n>>>>>>> integrated\n"
    assert (workspace(env, "dev_1") / "greet.sh").read_bytes() == marked
    assert publish(env, "dev_1", "echo both > greet.sh")["ok"]
    act(env, "dev_0", "sync")
    assert sh(env, "dev_0", "cat greet.sh extra") == "both\nnew\n"


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (r"printf 'THEIRS\0' > x", r"printf 'MINE\0' > x"),
        ("mkdir x; echo THEIRS > x/y", "echo MINE > x"),
        ("echo THEIRS > x", "mkdir x; echo MINE > x/y"),
        ("rm greet.sh; echo THEIRS > x", "echo MINE > greet.sh"),
        ("echo THEIRS > greet.sh", "rm greet.sh; echo MINE > x"),
        ("echo THEIRS > x", "mkdir x; echo MINE > x/ignored.pyc"),
        ("echo THEIRS > x", "mkfifo x; echo MINE > y"),
    ],
)
def test_no_kind_of_conflict_loses_either_side(env, theirs, mine):
    publish(env, "dev_0", theirs)
    sh(env, "dev_1", mine)
    assert not act(env, "dev_1", "sync")["ok"]
    found = sh(env, "dev_1", "grep -rhoaE -D skip --exclude-dir=.git 'THEIRS|MINE' . | sort -u")
    assert found == "MINE\nTHEIRS\n"


def test_git_in_the_sandbox_follows_publish_and_sync_and_holds_nothing_unsynced(env):
    publish(env, "dev_0", "echo SECRET > greet.sh")
    publish(env, "dev_1", "echo 1 > part.sh; chmod +x part.sh; git commit -qam local")
    assert "SECRET" not in sh(env, "dev_1", "git cat-file --batch-all-objects --batch; cat *")
    assert sh(env, "dev_1", "git status --short") == ""
    act(env, "dev_1", "sync")
    assert sh(
        env, "dev_1", "git fsck --no-dangling; git status --short; git log -1 --format=%s"
    ) == ("Merge dev_1\n")


def test_file_tools_and_forks_see_git_as_a_publish_left_it(env):
    publish(env, "dev_0", "echo 1 > greet.sh")
    with env.fork() as fork:
        for each in (fork, env):
            head = act(each, "dev_0", "read_file", path=".git/refs/heads/main")["text"]
            assert head.strip() == env.episode.state.heads[""]


def test_a_sync_shows_what_a_git_reset_has_undone(env):
    publish(env, "dev_0", "echo 1 > greet.sh")
    act(env, "dev_1", "sync")
    sh(env, "dev_1", "git reset -q --hard HEAD~1")
    act(env, "dev_1", "sync")
    assert sh(env, "dev_1", "git status -s; git checkout -q .; cat greet.sh") == " M greet.sh\n1\n"


def test_a_path_or_a_line_that_cannot_be_meant_is_refused(env):
    sh(env, "dev_0", "seq 3 > numbers")
    for path, reason in (("new/", "names a folder"), ("numbers/x", "Not a directory")):
        assert reason in act(env, "dev_0", "write_file", path=path, content="")["text"]
    assert act(env, "dev_0", "read_file", path="numbers", start_line=3)["text"] == "3\n"
    assert "line 3" in act(env, "dev_0", "read_file", path="numbers", start_line=4)["text"]


def test_the_episode_goes_on_without_a_git_folder(make, sandbox_name):
    env = make(sandbox=sandbox_name)
    assert publish(env, "dev_0", "rm -rf .git; echo 1 > greet.sh; kill -9 -1")["ok"]
    assert sh(env, "dev_0", "git log --format=%s") == "m\nStarting point\n"


def test_the_host_follows_no_link_and_runs_no_hook(make, sandbox_name, tmp_path):
    env = make(sandbox=sandbox_name)
    (tmp_path / "secret").write_text("SECRET")
    publish(env, "dev_0", "mkdir folder; echo 1 > folder/file; echo 2 > part.sh")
    result = publish(
        env,
        "dev_1",
        f"ln -s {tmp_path}/secret link; mkfifo pipe; touch $'bad\\xff'; mkdir .git/hooks; "
        f"echo 'touch {tmp_path}/ran' > .git/hooks/post-merge; chmod +x .git/hooks/*; "
        f"git config core.fsmonitor 'touch {tmp_path}/ran'",
    )
    assert "'pipe' (not a regular file)" in result["text"] and "not printable" in result["text"]
    sh(env, "dev_1", f"rm -r .git; ln -s {tmp_path} .git; ln -s {tmp_path} folder")
    act(env, "dev_1", "sync")
    with env.fork() as fork:
        fork.end()
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]
    assert b"SECRET" not in repr(env.snapshot().files).encode()
    assert env.episode.runtime.store.files(env.episode.state.heads[""])["link"].data.endswith(
        b"secret"
    )


def test_changes_past_the_limits_are_refused_and_kept(make):
    env = make(limits={"files": 60})
    for number in range(61):
        (workspace(env, "dev_0") / str(number)).touch()
    assert "limits are 60 files" in act(env, "dev_0", "publish", message="m")["text"]
    assert publish(env, "dev_0", "rm [0-9]?")["ok"]


def test_very_deep_folders_stop_nothing(env):
    deep = "import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"
    assert publish(env, "dev_0", f'python3 -c "{deep}"; echo 1 > greet.sh')["ok"]
    env.fork().close()
    env.reset(seed=0)
    assert sh(env, "dev_0", "ls") == "greet.sh\npart.sh\n"


def test_the_deepest_file_that_can_be_published_reaches_a_teammate(env):
    assert publish(env, "dev_0", f"mkdir -p {'d/' * 340}; echo 1 > {'d/' * 340}f")["ok"]
    act(env, "dev_1", "sync")
    with env.fork() as fork:
        assert sh(fork, "dev_1", f"git status --short; git show HEAD:{'d/' * 340}f") == "1\n"


def test_export_is_an_ordinary_repository(env, tmp_path):
    publish(env, "dev_0", "echo 1 > greet.sh")
    publish(env, "dev_1", "echo 2 > part.sh")
    folder = env.export(tmp_path / "out")
    script = "git fsck --strict && git status --short && git rev-list --count HEAD && cat *"
    done = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("4\n1\n2\n", 0)
    with pytest.raises(TaskError, match="not an empty folder"):
        env.export(folder)
