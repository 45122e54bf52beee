import contextlib
import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import read_results
from teamgym.baselines.random_policy import RandomPolicy
from teamgym.baselines.runner import cluster
from tests.baselines.scenes import SHELL, eventually, shell_run
from tests.model_server import ModelServer

BIN = Path(sys.executable).parent
KEY = "sk-made-up-for-this-test"
CLUSTER = """
import os, pathlib, signal, sys
from ray.cluster_utils import Cluster

home, cluster = pathlib.Path(sys.argv[1]), Cluster()
for name in ("head", "second"):
    (home / name).mkdir()
    os.chdir(home / name)
    os.environ.update(NODE=name, TEAMGYM_CACHE=str(home / name))
    node = cluster.add_node(num_cpus=1, include_dashboard=False)
(home / "draft").write_text(f"{cluster.address} {node.all_processes['raylet'][0].process.pid}")
(home / "draft").rename(home / "ready")
signal.pause()
"""
POLICY = """
import os, pathlib, time
from examples.shell_v0 import Oracle
from helper import MARKS

def make(env, agent):
    mark = pathlib.Path(MARKS, f"{os.environ['NODE']}-{env.view.seed}")
    mark.write_text(f"{__file__}\\n{env.task.folder}")
    while os.environ["NODE"] == "second" or not pathlib.Path(MARKS, "killed").exists():
        time.sleep(0.05)
    return Oracle(env, agent)
"""


def listening():
    found = set()
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
    return {ipaddress.ip_address(ip.removeprefix("::ffff:")) for ip in found}


def test_results_are_the_same_with_no_worker_one_and_four_though_one_dies(tmp_path):
    mine, addresses = os.getpid(), set()

    def policy(env, agent):
        if env.view.seed == 2 and os.getpid() != mine:
            with contextlib.suppress(FileNotFoundError):
                (tmp_path / "poison").unlink()
                os._exit(1)
        return RandomPolicy(env, agent)

    for workers in (None, 1, 4):
        (tmp_path / "poison").touch() if workers == 4 else None
        run = shell_run(
            tmp_path / str(workers),
            policy={"dev_0": "oracle", "dev_1": policy},
            seeds=6,
            max_turns=4,
            workers=workers,
            on_progress=lambda _: addresses.update(listening()),
        )
        assert not run.errors
    assert not (tmp_path / "poison").exists()
    assert len({path.read_bytes() for path in tmp_path.glob("*/results.jsonl")}) == 1
    assert addresses and all(address.is_loopback for address in addresses)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """A cluster of two nodes on loopback, each with a cache and a working folder of its own."""
    home = tmp_path_factory.mktemp("ray")
    sockets = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # They need a short path.
    variables = os.environ | cluster.private_environment(home) | {"RAY_TMPDIR": sockets.name}
    owner = psutil.Popen([sys.executable, "-c", CLUSTER, home], env=variables)
    try:
        eventually((home / "ready").exists, owner)
        address, second = (home / "ready").read_text().split()
        yield SimpleNamespace(address=address, second=int(second), variables=variables, home=home)
    finally:
        kill(owner)
        owner.wait()
        sockets.cleanup()


def kill(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()


def test_a_key_reaches_workers_and_an_episode_that_kills_them_fails_alone(tmp_path, nodes):
    (tmp_path / "deadly.py").write_text(
        "import os\nfrom teamgym.envs.base.scripted import Noop\n"
        "def make(env, agent):\n"
        "    return os._exit(1) if env.view.seed == 1 else Noop(env, agent)\n"
    )
    shutil.copytree("examples", tmp_path / "examples")
    words = ["--policy", "llm", "--policy", "dev_1=deadly:make", "--model", "m", "--seeds", "3"]
    words += ["--address", nodes.address, "--workers", "1", "--out", "out"]
    with ModelServer([[call("finish")]]) as server:
        line = [BIN / "teamgym", "run", SHELL, *words, "--base-url", server.url]
        variables = nodes.variables | {"OPENAI_API_KEY": KEY}
        assert subprocess.run(line, cwd=tmp_path, env=variables, timeout=600).returncode == 3
    results = read_results(tmp_path / "out")
    assert [result.status for result in results] == ["ok", "error", "ok"]
    assert "It lost 3 workers" in results[1].error and set(server.keys) == {KEY}


def test_a_cluster_gets_the_users_catalogue_and_code_and_survives_losing_a_node(tmp_path, nodes):
    marks = tmp_path / "marks"
    marks.mkdir()
    shutil.copytree("examples", tmp_path / "examples")
    shutil.copytree("examples/shell_tasks/greeting", tmp_path / "my tasks" / "my task")
    (tmp_path / "mine.py").write_text(POLICY)
    (tmp_path / "helper.py").write_text(f"MARKS = {str(marks)!r}")
    words = ["--catalogue", "./my tasks", "--policy", "mine:make"]
    words += ["--seeds", "6", "--concurrency", "2"]
    line = [BIN / "teamgym", "run", SHELL, *words, "--address", nodes.address, "--out", "out"]
    with subprocess.Popen(line, cwd=tmp_path, env=nodes.variables) as driver:
        try:
            eventually(lambda: len(list(marks.iterdir())) == 4, driver)
            kill(psutil.Process(nodes.second))
            (marks / "killed").touch()
            assert driver.wait(600) == 0
        finally:
            driver.kill()
    results = read_results(tmp_path / "out")
    assert [(result.seed, result.team_return) for result in results] == [(n, 1) for n in range(6)]
    assert all((tmp_path / "out" / result.trajectory).stat().st_size for result in results)
    assert (len(list(marks.glob("second-*"))), len(list(marks.glob("head-*")))) == (2, 6)
    for mark in marks.glob("head-*"):
        assert all(
            Path(p).is_relative_to(nodes.home / "head") for p in mark.read_text().split("\n")
        )


def test_an_address_where_nothing_listens_is_refused_at_once(tmp_path):
    with socket.socket() as closed, pytest.raises(InfrastructureError, match="No Ray cluster"):
        closed.bind(("127.0.0.1", 0))
        shell_run(tmp_path, address=f"127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(TaskError, match="HOST:PORT"):
        shell_run(tmp_path, address="no-port")
