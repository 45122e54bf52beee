"""`teamgym tasks fetch`, on a cache of its own."""

import os
import socket
import subprocess
import sys

import pytest

from teamgym.baselines import fetching
from teamgym.envs import swecraft_v1
from teamgym.sources import environments

PLAY = """
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v1
with asyncode_v1.parallel_env("cachetools", checks="final", removed=0.25) as env:
    print(rollout(env, "oracle", seed=5).metrics["score"])
"""


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.fixture
def no_index():
    """Variables that send every download to a port of ours, which refuses them."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {"TEAMGYM_INDEX_URL": f"{url}/simple", "HTTPS_PROXY": url, "https_proxy": url}


def test_a_fetched_task_is_graded_on_another_seed_with_no_network(tmp_path, no_index):
    fetch = ["-m", "teamgym", "tasks", "fetch", "asyncode_v1", "cachetools"]
    failed = python(*fetch, TEAMGYM_CACHE=str(tmp_path / "cache"), **no_index)
    assert failed.returncode == 1 and "FAIL cachetools" in failed.stdout
    done = python(*fetch, TEAMGYM_CACHE=str(tmp_path / "cache"))
    assert done.returncode == 0 and "1 of 1 tasks" in done.stdout
    moved = (tmp_path / "cache").rename(tmp_path / "moved")
    played = python("-c", PLAY, TEAMGYM_CACHE=str(moved), **no_index)
    assert played.stdout == "1.0\n", played.stderr


def test_the_meters_packages_are_fetched_though_the_oracle_releases_nothing(monkeypatch):
    installed, install = [], environments.install

    def spy(backend, lock):
        installed.append(lock)
        return install(backend, lock)

    monkeypatch.setattr(environments, "install", spy)
    world = swecraft_v1.parallel_env("intervals").task
    fetching.fetch(swecraft_v1.parallel_env, "intervals")
    assert not world.optimisations and world.lock != world.maintainer_lock
    assert {world.lock, world.maintainer_lock} <= set(installed)
