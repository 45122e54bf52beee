"""A fault of the machine is an error, or is mended. It never becomes a reward."""

import os
import resource
import shutil
import subprocess
import sys
import threading

import pytest

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, cache, call, sandbox, threads
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from teamgym.grading import verdicts
from teamgym.repo import objects
from teamgym.sandbox import Mount, Sandbox, Spec
from teamgym.sandbox.pool import Pool
from teamgym.tasks.services import Service, ServicePool
from tests.playing import sh

FULL_DISK = """
import contextlib, os, shutil, sys
from teamgym import InfrastructureError, cache, call
from teamgym.envs import asyncode_v0
from tests.playing import solve

filler = cache.owner_folder() / "filler"
with asyncode_v0.parallel_env("tinydb") as env:
    def attempt(free, action):
        env.reset(seed=0)
        with open(filler, "wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler).free - free)
        try:
            print(env.step({agent: action(agent) for agent in env.agents})[1])
        except InfrastructureError as error:
            print("full" in str(error))
        filler.unlink()

    for free in (256 << 10, 0):
        attempt(free, lambda agent: [*solve(env, agent), call("finish")])
        attempt(free, lambda agent: call("bash", command="head -c 300000 /dev/zero > new"))
    attempt(0, lambda agent: call("write_file", path="new", content="text"))
    env.reset(seed=0)
    env.step({agent: [*solve(env, agent), call("finish")] for agent in env.agents})
    print(env.metrics()["score"])
"""


def play(task):
    with asyncode_v0.parallel_env(task) as env:
        return rollout(env, "oracle", seed=0).metrics["score"]


def python(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache, which only borrows the slow root folder of sandboxes."""
    sandbox.backend("bubblewrap").root(())
    (tmp_path / "entries").mkdir()
    (tmp_path / "entries/root").symlink_to(cache.root() / "entries/root")
    monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture
def tool(own_cache):
    """A mounted cache entry that holds one file."""
    folder = cache.entry("test", "tool", lambda to: (to / "say").write_text("right"), mounted=True)
    return Mount(folder, "/opt/tool")


def test_a_full_disk_is_an_error_and_leaves_no_verdict(tmp_path):
    assert play("tinydb") == 1
    (tmp_path / "entries").symlink_to(cache.root() / "entries")
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(64 << 20), "--tmpfs"]
    done = subprocess.run(
        [*small_disk, tmp_path / "run", sys.executable, "-c", FULL_DISK],
        env=os.environ | {"TEAMGYM_CACHE": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [*["True"] * 5, "1.0"], done.stderr


def test_a_damaged_environment_is_never_a_score(own_cache):
    with asyncode_v0.parallel_env("cachetools") as env:
        env.reset(seed=0)
        (installed,) = own_cache.glob("entries/environment/*/files")
        assert "pytest 8" in sh(env, "dev_0", "pytest --version")

        (installed / "bin/pytest").unlink()
        with pytest.raises(InfrastructureError, match="changed while a sandbox was using it"):
            sh(env, "dev_0", "pytest --version")
        env.reset(seed=0)
        shutil.rmtree(installed)
        assert "pytest 8" in sh(env, "dev_0", "pytest --version")

        shutil.rmtree(installed / "pluggy")
        try:
            assert rollout(env, "oracle", seed=0).metrics["score"] == 1
        except InfrastructureError:  # A grader that was warm already has run on the damage.
            assert rollout(env, "oracle", seed=0).metrics["score"] == 1


@pytest.mark.parametrize("action", [call("finish"), call("bash", command="ls")])
def test_deleting_the_whole_cache_in_an_episode_is_an_error(own_cache, action):
    with ShellEnv() as env:
        env.reset(seed=0)
        sh(env, "dev_0", "echo work > file")
        shutil.rmtree(own_cache)
        with pytest.raises(InfrastructureError, match=r"was deleted|No such file"):
            env.step(dict.fromkeys(env.agents, action))


def test_a_write_that_fails_while_the_cache_is_being_deleted_is_not_the_agents_fault(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path))
    backend = sandbox.backend("bubblewrap")
    with Sandbox(backend) as box:
        box.run("true")
        (backend.root(()) / "workspace").rmdir()  # Linux then detaches what is mounted there.
        with pytest.raises(InfrastructureError, match="changed while a sandbox was using it"):
            box.write("/workspace/new/file", b"text")


@pytest.mark.parametrize("mended_meanwhile", [False, True])
def test_a_graders_lease_fails_if_a_mount_changed_under_it(tool, mended_meanwhile):
    backend, spec = sandbox.backend("bubblewrap"), Spec(mounts=(tool,))
    pool = Pool()
    with pytest.raises(InfrastructureError, match="changed"), pool.lease(backend, spec) as grader:
        grader.run("true")
        (tool.source / "say").write_text("wrong")
        assert grader.run("cat /opt/tool/say").output == "wrong"
        if mended_meanwhile:
            cache.entry_holding(tool.source).refresh()
            assert grader.run("cat /opt/tool/say").output == "right"
    with pool.lease(backend, spec) as grader:
        assert grader.run("cat /opt/tool/say").output == "right"


def test_a_services_lease_fails_if_a_mount_changed_under_it(tool):
    command = ["bash", "-c", 'while read _; do echo "\\"$(cat /opt/tool/say)\\""; done']
    pool = ServicePool()

    def start():
        return Service("The echo", sandbox.backend("bubblewrap"), Spec(mounts=(tool,)), command)

    with pytest.raises(InfrastructureError, match="changed"), pool.lease("key", start) as service:
        (tool.source / "say").write_text("wrong")
        assert service.ask("", 60) == "wrong"
    with pool.lease("key", start) as service:
        assert service.ask("", 60) == "right"


@pytest.mark.parametrize("damage", [(b"[1]", b"[0]"), (b"]", b""), (b"\n", b"")])
def test_a_damaged_verdict_is_judged_again(own_cache, damage):
    assert verdicts.once("key", list, lambda: ([1], True), cached=True) == [1]
    assert verdicts.once("key", list, pytest.fail, cached=True) == [1]
    (stored,) = own_cache.glob("verdicts/*/*")
    stored.write_bytes(stored.read_bytes().replace(*damage))
    assert verdicts.once("key", list, lambda: ([2], True), cached=True) == [2]


@pytest.fixture
def on_a_busy_core():
    """The start of a Python program that moves itself to a core which four others keep busy."""
    moving = f"import os, time; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\n"
    spinning = [sys.executable, "-Sc", f"{moving}while True: pass"]
    # A session of its own for each, since Linux may share a core out by session.
    spinners = [subprocess.Popen(spinning, start_new_session=True) for _ in range(4)]
    yield moving
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


def test_load_makes_no_graded_run_time_out_and_spares_none_that_should(on_a_busy_core):
    def attempt(box, program):
        return box.run("exec python3 -S", stdin=(on_a_busy_core + program).encode(), timeout=0.5)

    work = "while time.process_time() < 0.3: pass"
    backend = sandbox.backend("bubblewrap")
    with Sandbox(backend) as agents_own, Pool().lease(backend, Spec()) as grader:
        assert attempt(agents_own, work).timed_out
        assert attempt(grader, work).ok
        assert attempt(grader, "time.sleep(3)").timed_out
        assert attempt(grader, "while time.process_time() < 1: pass").timed_out


def test_a_long_lease_keeps_no_other_waiting_and_the_pool_stays_bounded(monkeypatch):
    monkeypatch.setattr("teamgym.sandbox.pool.CORES", 1)
    monkeypatch.setattr("teamgym.sandbox.pool._LONG_SECONDS", 0.05)
    pool, backend, third_began = Pool(most_per_core=2), sandbox.backend(), threading.Event()

    def third():
        with pool.lease(backend, Spec()):
            third_began.set()

    with pool.lease(backend, Spec()):
        with pool.lease(backend, Spec()):
            waiting = threads.start(third)
            assert not third_began.wait(0.3)
        waiting.result(60)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_cannot_drive_its_parents_sandbox():
    with Sandbox(sandbox.backend("bubblewrap")) as inherited:
        inherited.run("true")
        if (child := os.fork()) == 0:
            code = 1
            try:
                for use in (lambda: inherited.run("touch a"), lambda: inherited.write("b", b"")):
                    with pytest.raises(TaskError, match="parent process"):
                        use()
                inherited.close()
                with Pool.shared().lease(inherited.backend, Spec()) as own:
                    code = own.run("true").exit_code
            finally:
                shutil.rmtree(cache.owner_folder())
                os._exit(code)
        assert os.waitpid(child, 0)[1] == 0
        assert inherited.run("ls").output == ""


def test_the_limit_on_open_files_is_raised_and_then_named():
    script = """
from teamgym import InfrastructureError, sandbox
held = []
try:
    while len(held) < 100:
        held.append(sandbox.Sandbox(sandbox.backend("bubblewrap")))
        held[-1].start()
except InfrastructureError as error:
    print(error)
    held.clear()
"""
    said = python(script, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 30)))
    assert "may open 30 files" in said and "ulimit" in said


def test_a_machine_with_no_certificates_plays_offline(tmp_path):
    play("cachetools")
    script = (
        "import os; from teamgym.envs import asyncode_v0; env = asyncode_v0.parallel_env(); "
        "env.reset(seed=0); print(os.environ['SSL_CERT_FILE'])"
    )
    missing = str(tmp_path / "missing")
    variables = os.environ | {"SSL_CERT_FILE": missing, "SSL_CERT_DIR": missing}
    assert python(script, env=variables).strip() == missing


def test_a_commit_that_could_not_be_written_is_an_error(tmp_path):
    repository = objects.bare_repository(tmp_path)
    tree = objects.write_tree(repository, None, ())
    for number in range(256):  # Files take the places of the folders that objects go in.
        (tmp_path / f"objects/{number:02x}").touch()
    with pytest.raises(OSError, match="could not be written"):
        objects.write_commit(repository, tree, [], "dev_0", "Nothing")
