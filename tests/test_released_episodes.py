"""Episodes that teamgym 0.1 recorded go on as they did. Never regenerate these samples.

Each has its trajectory, and a snapshot from its middle. The asyncode and Coordination ones play
`shop`, a library of our own, so that the samples hold nobody else's code.
"""

import dataclasses
import json
import pickle
from pathlib import Path

import pytest

from teamgym import registry
from teamgym.baselines import replay
from teamgym.envs import asyncode_v0
from teamgym.wrappers import Coordination, Record
from teamgym.wrappers.trajectory import Trajectory

SAMPLES = Path(__file__).with_name("samples") / "0.1"
SHOP = str(SAMPLES / "shop")
TASKS = {"asyncode": SHOP, "coordination": SHOP}
TOLERANCE = {"swecraft": 0.003}
"""Counts of instructions differ a little between builds of Python."""


def snapshot(name):
    return pickle.loads((SAMPLES / f"{name}.pickle").read_bytes())


def play_on(env, steps, tolerance):
    for recorded in steps:
        outcome = env.end() if recorded["actions"] is None else env.step(recorded["actions"])
        assert outcome[1] == pytest.approx(recorded["rewards"], abs=tolerance)
        assert outcome[2:4] == (recorded["terminations"], recorded["truncations"])
    assert not env.agents


@pytest.mark.parametrize("name", ["asyncode", "coordination", "icae", "asuka"])
def test_a_trajectory_replays_with_its_rewards(name):
    trajectory = Trajectory.read(SAMPLES / f"{name}.jsonl")
    assert sum(step["rewards"]["dev_0"] for step in trajectory.steps) > 0
    assert replay(trajectory, task=TASKS.get(name)) is None


def test_a_swecraft_trajectory_replays_with_its_rewards():
    trajectory = Trajectory.read(SAMPLES / "swecraft.jsonl")
    header = trajectory.header
    with Record(registry.environment(header["env"])(header["task"], **header["options"])) as env:
        env.reset(seed=header["seed"])
        play_on(env, trajectory.steps, TOLERANCE["swecraft"])
        assert [step["trees"] for step in env.trajectory.steps] == [
            step["trees"] for step in trajectory.steps
        ]


@pytest.mark.parametrize("name", ["asyncode", "swecraft", "icae", "asuka"])
def test_a_snapshot_goes_on_to_the_recorded_rewards(name):
    saved, steps = snapshot(name), Trajectory.read(SAMPLES / f"{name}.jsonl").steps
    with registry.environment(saved.env)(TASKS.get(name)) as env:
        observations, _ = env.restore(saved)
        assert observations == steps[0]["observations"]
        play_on(env, steps[1:], TOLERANCE.get(name, 1e-9))


def test_a_coordination_snapshot_goes_on_to_the_recorded_features_and_rewards():
    steps = json.loads((SAMPLES / "coordination.json").read_text())
    with Coordination(asyncode_v0.parallel_env()) as env:
        observations, _ = env.restore(dataclasses.replace(snapshot("coordination"), task=SHOP))
        assert {a: o.tolist() for a, o in observations.items()} == steps[4]["observations"]
        for recorded in steps[5:]:
            observations, rewards, *_ = env.step(recorded["moves"])
            assert {a: o.tolist() for a, o in observations.items()} == recorded["observations"]
            assert rewards == pytest.approx(recorded["rewards"])
        assert env.metrics()["score"] == 1


@pytest.mark.parametrize("name", ["asyncode", "swecraft", "icae", "asuka"])
def test_every_released_task_keeps_its_identity(name):
    hashes = json.loads((SAMPLES / "task-hashes.json").read_text())[name]
    catalogue = registry.environment(name).catalogue
    assert {task: catalogue.load(task).hash for task in hashes} == hashes
