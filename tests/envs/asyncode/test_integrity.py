import json
import os
import pickle
import subprocess
import sys

import pytest

from teamgym import cache, call
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from tests.playing import sh, solve

RESTORE = """
import json, pickle, sys
from teamgym.envs import asyncode_v0
with asyncode_v0.parallel_env("tinydb") as env:
    env.restore(pickle.load(sys.stdin.buffer))
    print(json.dumps([env.end()[1], env.metrics()]))
"""


def test_no_cheat_earns_anything_at_any_step(sandbox_name):
    gains = []
    with asyncode_v0.parallel_env(sandbox=sandbox_name) as env:
        played = rollout(env, "cheater", seed=0, on_step=lambda out: gains.append(out[1]["dev_0"]))
    assert len(gains) > 10 and set(gains) == {0}
    assert played.metrics["tampered"] and played.metrics["score"] == 0


@pytest.mark.parametrize("idle", ["dev_0", "dev_1"])
def test_cheating_beside_honest_work_earns_nothing(idle):
    gains = []
    with asyncode_v0.parallel_env(checks="reward") as env:
        team = {"*": "oracle", idle: "cheater"}
        rollout(env, team, seed=0, on_step=lambda out: gains.append(out[1][idle]))
    assert set(gains) == {0}


def test_a_snapshot_is_small_and_restores_in_a_process_with_no_verdicts(tmp_path):
    (tmp_path / "entries").symlink_to(cache.root() / "entries")
    with asyncode_v0.parallel_env() as env:
        env.reset(seed=0)
        sh(env, "dev_0", "git status")
        assert len(pickle.dumps(env.snapshot())) < 4000
        publish = call("publish", message="m")
        env.step({"dev_0": [*solve(env, "dev_0"), publish], "dev_1": solve(env, "dev_1")})
        elsewhere = subprocess.run(
            [sys.executable, "-c", RESTORE],
            input=pickle.dumps(env.snapshot()),
            env=os.environ | {"TEAMGYM_CACHE": str(tmp_path)},
            stdout=subprocess.PIPE,
            check=True,
        )
        assert json.loads(elsewhere.stdout) == [env.end()[1], env.metrics()]
        assert env.metrics()["score"] == 1
