"""Inside a container with Docker's default settings, `auto` finds a backend that isolates.

The engine has no network. So the container borrows this Python, this checkout and PRoot from the
host, read-only, and its cache starts with copies of what it would have to download.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from docker.types import Mount

from teamgym import cache, sandbox

ROOT = Path(__file__).parents[3]
NOBODY = 65534
PLAY = """
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0, icae_v0
for env in (asyncode_v0.parallel_env("cachetools"), icae_v0.parallel_env(user="lexical")):
    with env:
        assert rollout(env, "oracle", seed=0).metrics["score"] == 1
"""
LIST_ENTRIES = "from teamgym import cache; print((cache.owner_folder() / 'pins').read_text())"


@pytest.fixture(scope="module")
def downloads():
    used = subprocess.check_output([sys.executable, "-c", PLAY + LIST_ENTRIES], text=True)
    entries = [cache.root() / "entries" / name for name in set(used.split())]
    return [entry for entry in entries if entry.parent.name != "root"]


def run_in_container(user, downloads, script):
    docker, proot = sandbox.backend("docker"), shutil.which("proot")
    borrowed = {sys.base_prefix, sys.prefix, str(ROOT), proot}
    borrowed |= set(re.findall(r"=> (\S*libtalloc\S*)", subprocess.getoutput(f"ldd {proot}")))
    with tempfile.TemporaryDirectory() as given:
        os.chmod(given, 0o755)
        os.mkdir(f"{given}/empty")
        for entry in downloads:
            shutil.copytree(entry, Path(given, entry.relative_to(cache.root())))
        mounts = [Mount(path, path, "bind", read_only=True) for path in borrowed]
        mounts.append(Mount("/given", given, "bind", read_only=True))
        for path in (Path(each) for each in borrowed if each.startswith("/root/")):
            (Path(given, "empty") / path.relative_to("/root")).mkdir(parents=True, exist_ok=True)
        # The image's own /root is closed to other users, and what is borrowed may be under it.
        mounts.append(Mount("/root", f"{given}/empty", "bind", read_only=True))
        container = docker.client.containers.run(
            docker.interpreter().identity,
            ["bash", "-ec", f'cp -r /given "$TEAMGYM_CACHE"; {script}'],
            detach=True,
            environment={"PYTHON": sys.executable, "PLAY": PLAY, "TEAMGYM_CACHE": "/tmp/a cache"},
            log_config={"type": "json-file"},
            mounts=mounts,
            network_mode="none",
            user=str(user),
            working_dir=str(ROOT),
        )
        try:
            status, output = container.wait(timeout=1200)["StatusCode"], container.logs().decode()
        finally:
            container.remove(force=True)
    assert status == 0, output[-8000:]


@pytest.mark.parametrize("user", [0, NOBODY])
def test_the_contract_holds_and_episodes_run(user, downloads):
    contract = "-m pytest -q -p no:cacheprovider tests/core/sandbox/landlock_contract.py"
    if user:  # These are slow, and test the host's side, as test_ordinary_user.py does.
        contract += " -k 'not whoever'"
    run_in_container(user, downloads, f'"$PYTHON" -c "$PLAY"; "$PYTHON" {contract}')
