"""What a release stored must open in every later one. Never regenerate a sample: add a new one."""

import pickle
from pathlib import Path

import pytest

from teamgym import registry
from teamgym.baselines import replay
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.wrappers.trajectory import Trajectory
from tests.playing import sh

SAMPLES = Path(__file__).with_name("samples")


@pytest.mark.parametrize("name", ["asyncode", "swecraft", "icae", "asuka"])
def test_a_snapshot_of_format_1_restores(name):
    saved = pickle.loads((SAMPLES / f"snapshot-1-{name}.pickle").read_bytes())
    with registry.environment(name)() as env:
        observations, _ = env.restore(saved)
        assert "written" in observations["dev_0"]
        assert sh(env, "dev_0", "cat /tmp/note") == "kept\n"
        assert env.episode.state.seats["dev_0"].turns == 2


def test_a_trajectory_of_format_1_replays():
    trajectory = Trajectory.read(SAMPLES / "trajectory-1.jsonl")
    assert trajectory.is_complete() and trajectory.steps[0]["rewards"]["dev_0"] == 0.5
    assert replay(trajectory, environment="examples.shell_v0:ShellEnv") is None


def test_an_asyncode_manifest_of_format_1_keeps_its_hash():
    saved = pickle.loads((SAMPLES / "snapshot-1-asyncode.pickle").read_bytes())
    assert CATALOGUE.load(SAMPLES / "asyncode-1").hash == saved.task_hash
