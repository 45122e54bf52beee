import json
from pathlib import Path

import pytest

from teamgym import TaskError
from teamgym.baselines import rollout
from teamgym.baselines.rllib import network, players
from teamgym.baselines.rllib.recipe import TASKS, PPORecipe, TrainingFolder
from teamgym.envs import asyncode_v0
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.wrappers.coordination import GAME
from tests.playing import command

SAMPLE = Path(__file__).parent
"""Its policy.json is a stored sample of format 1, with weights set by rule, not by training."""


def test_the_rules_solve_the_game_and_random_moves_do_not():
    with asyncode_v0.parallel_env("cachetools", **GAME, drift_seeds=1) as env:
        assert {rollout(env, players.rules, seed).metrics["score"] for seed in range(4)} == {1}
        scores = [rollout(env, players.random_moves, seed).metrics["score"] for seed in range(8)]
    assert sum(scores) / len(scores) < 0.5


def test_the_run_command_plays_a_saved_policy(tmp_path):
    drift = ("--set", "drift=true", "--set", "checks=final")
    done = command("run", "asyncode", "--policy", f"rllib:{SAMPLE}", *drift, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "results.jsonl").read_text())["metrics"]["score"] == 1


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 2}, "format 2"),
        ({"features": ["turns"]}, "other features"),
        ({"layers": [{"weights": [[1]], "biases": [1]}]}, "12 inputs to 7 outputs"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(tmp_path, change, complaint):
    with pytest.raises(TaskError, match=r"has no policy\.json"):
        network.read(tmp_path)
    stored = json.loads((SAMPLE / "policy.json").read_text())
    (tmp_path / "policy.json").write_text(json.dumps(stored | change))
    with pytest.raises(TaskError, match=complaint):
        network.read(tmp_path)


def test_a_folder_holds_one_run_at_a_time(tmp_path):
    folder = TrainingFolder(tmp_path / "run")
    with (
        folder.claimed(PPORecipe()),
        pytest.raises(TaskError, match="Another training"),
        folder.claimed(PPORecipe()),
    ):
        pass
    with pytest.raises(TaskError, match="with seed=0"), folder.claimed(PPORecipe(seed=1)):
        pass
    with pytest.raises(TaskError, match="not empty"), TrainingFolder(tmp_path).claimed(PPORecipe()):
        pass


def test_the_default_tasks_are_driftable_train_tasks():
    rows = [CATALOGUE.load(name).summary() for name in TASKS]
    assert [(row["split"], row["driftable"]) for row in rows] == [("train", True)] * 12
