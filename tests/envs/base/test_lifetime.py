"""Sandboxes start at a reset, die with their owner and leave nothing behind."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from examples import shell_v0
from teamgym import cache, sandbox
from teamgym.sandbox.docker import OWNER_LABEL
from tests.playing import command, sh

ROOT = Path(__file__).parents[3]
OWNER = """
import sys
from examples import shell_v0
from teamgym import cache, call
env = shell_v0.parallel_env(sandbox=sys.argv[1])
env.reset(seed=0)
print(cache.owner_folder(), flush=True)
env.step(dict.fromkeys(env.agents, call("bash", command=f"touch began; sleep {sys.argv[2]}")))
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def running(*line):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == list(line)]


def containers(owner):
    api = sandbox.backend("docker").client.api
    return api.containers(all=True, filters={"label": f"{OWNER_LABEL}={owner}"})


def usage():
    gc.collect()
    me = psutil.Process()
    return len(me.children(recursive=True)), me.num_fds(), len(list(cache.owner_folder().iterdir()))


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_sandboxes_die_with_their_owner(sandbox_name, blow):
    seconds = f"600.{os.getpid()}"
    line = [sys.executable, "-c", OWNER, sandbox_name, seconds]
    with subprocess.Popen(
        line,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # Background jobs ignore it.
    ) as owner:
        try:
            folder = Path(owner.stdout.readline().strip())
            eventually(lambda: len(running("sleep", seconds)) == 2)
            cache.reclaim()
            assert len(list(folder.glob("*/workspace/began"))) == 2
            owner.send_signal(blow)
            owner.wait(120)
        finally:
            owner.kill()
    eventually(lambda: not running("sleep", seconds))
    if sandbox_name == "docker":
        eventually(lambda: not containers(folder))
    cache.reclaim()
    assert not folder.exists()


def test_the_constructor_starts_nothing():
    before = usage()
    envs = [shell_v0.parallel_env() for _ in range(20)]
    assert usage() == before and len(envs) == 20


def test_nothing_accumulates_without_close():
    env = shell_v0.parallel_env()

    def after_resets(count):
        for seed in range(count):
            env.reset(seed=seed)
            shell_v0.parallel_env().reset(seed=seed)
            for agent in env.agents:
                sh(env, agent, "true")
        return usage()

    assert after_resets(1) == after_resets(20)


def test_a_killed_sandbox_restarts_on_its_files(make, sandbox_name):
    env = make(sandbox=sandbox_name)
    namespace = sh(env, "dev_0", "echo kept > file; readlink /proc/self/ns/pid").strip()
    assert namespace != os.readlink("/proc/self/ns/pid")
    connection = env.episode.runtime.sandboxes["dev_0"]._runner.connection
    if sandbox_name == "docker":
        sandbox.backend("docker").client.api.kill(connection._container)
    else:
        os.killpg(connection._process.pid, signal.SIGKILL)
    assert sh(env, "dev_0", "cat file") == "kept\n"


def test_clean_prunes_all_but_what_a_live_run_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path))
    used = cache.entry("test", "used", lambda folder: (folder / "file").touch())
    abandon = (
        "import os; from teamgym import cache; "
        "cache.entry('test', 'unused', lambda _: None); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", abandon], check=True)
    with cache.Scratch() as scratch, contextlib.chdir(tmp_path):
        assert "Reclaimed 1 folders and 0 containers, and pruned 0" in command("clean").stdout
        assert "pruned 1" in command("clean", "--all").stdout
        assert scratch.path.exists() and list(tmp_path.glob("entries/test/*")) == [used.parent]


FORKING = """
import os
from examples.shell_v0 import ShellEnv
from teamgym import TaskError
from tests.playing import sh

with ShellEnv() as env:
    env.reset(seed=0)
    sh(env, "dev_0", "echo parent > note")
    saved = env.snapshot()
    if os.fork() == 0:
        try:
            sh(env, "dev_0", "echo child > note")
        except TaskError as error:
            print(error)
        env.restore(saved)
        print(sh(env, "dev_0", "echo child >> note; cat note").split(), flush=True)
    else:
        os.wait()
        print(sh(env, "dev_0", "cat note").split())
"""


def test_a_forked_child_cannot_drive_the_parents_sandbox_and_can_have_its_own():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    refusal, child, parent = done.stdout.splitlines()
    assert "belong to the parent process" in refusal
    assert (child, parent) == ("['parent', 'child']", "['parent']")
