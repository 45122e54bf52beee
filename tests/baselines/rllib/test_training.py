import csv
import subprocess
import sys

import numpy as np
import pytest
import torch
from ray.rllib.core.rl_module import RLModule
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from teamgym.baselines.rllib import network, players, training
from teamgym.baselines.rllib.adapter import CoordinationEnv
from teamgym.baselines.rllib.recipe import TASKS, PPORecipe, TrainingFolder
from teamgym.wrappers.coordination import FEATURES, GAME, Features
from tests.playing import command


def test_the_adapter_serves_teams_of_any_size_and_pays_those_who_left_early():
    env = CoordinationEnv(["cachetools", "simpy"], {**GAME, "drift_seeds": 1, "message_delay": 3})
    assert len(env.possible_agents) == 4
    for task, size in (("cachetools", 2), ("simpy", 4)):
        observations, _ = env.reset(seed=0, options={"task": task})
        returns, ended = dict.fromkeys(observations, 0.0), {"__all__": False}
        while not ended["__all__"]:
            assert observations
            moves = {a: players.by_rules(Features(*seen)) for a, seen in observations.items()}
            observations, rewards, ended, _, _ = env.step(moves)
            returns = {agent: total + rewards[agent] for agent, total in returns.items()}
        assert len(observations) == size
        assert min(returns.values()) > 0.6
        assert env.finished[-1].mean_return == pytest.approx(sum(returns.values()) / size)
    env.close()


def test_the_example_trains_and_the_command_resumes_it(tmp_path):
    out = tmp_path / "a run"
    example = [sys.executable, "examples/train_rllib.py", out, "128"]
    done = subprocess.run(example, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert f"rllib:{out} scored" in done.stdout
    first = network.read(out)

    same = ("--task", TASKS[0], "--task", TASKS[1], "--drift-seeds", 2, "--batch", 128)
    done = command("train", "rllib", "--out", out, *same, "--steps", 256, "--runners", 1)
    assert done.returncode == 0, done.stderr
    assert "Resuming at step 128." in done.stdout
    with open(out / "progress.csv") as stream:
        steps = [int(row["steps"]) for row in csv.DictReader(stream)]
    # The runner steps its two environments together, so a batch can end one step late.
    assert steps in ([128, 256], [128, 257])
    events = EventAccumulator(str(out / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("adpr")] == steps

    # The weights have moved, from where they were, and the saved policy is RLlib's own.
    second = network.read(out)
    before, after = (np.ravel(each.layers[0].weights) for each in (first, second))
    assert 0 < np.abs(after - before).max() < 0.15
    module = RLModule.from_checkpoint(
        TrainingFolder(out).checkpoint() / "learner_group/learner/rl_module/shared"
    )
    seen = torch.rand(200, len(FEATURES), generator=torch.Generator().manual_seed(0)).round()
    logits = module.forward_inference({"obs": seen})["action_dist_inputs"]
    assert [second(Features(*row)) for row in seen.tolist()] == logits.argmax(1).tolist()

    # A resumed run's first batch is played with those weights too.
    recipe = PPORecipe(tasks=TASKS[:2], drift_seeds=2, batch=128)
    with training._algorithm(recipe, 2, TrainingFolder(out).checkpoint(), 2) as resumed:
        played = resumed.env_runner_group.foreach_env_runner(
            lambda runner: runner.module["shared"].pi.net.mlp[-1].bias.tolist(),
            local_env_runner=False,
        )
    assert played == [pytest.approx(second.layers[-1].biases)] * 2
