"""Adapters, the KL term, a sampling server, several processes and resuming, on a tiny model."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest
import torch
from safetensors.torch import load_file

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError
from teamgym.baselines.grpo import dial, playing, team
from teamgym.baselines.grpo.progress import Evaluation, Update
from teamgym.baselines.grpo.run_folder import RunFolder
from teamgym.baselines.grpo.training import train
from teamgym.envs.base import Options
from teamgym.sandbox import Sandbox
from tests.baselines.grpo.tiny import in_the_loss, recipe, weights
from tests.baselines.grpo.vllm import AdapterServer

TEAM = {"all_seats": True, "options": {"max_turns": 1}, "max_completion_length": 6}

IN_A_PROCESS = """
import os, signal, sys, torch
from teamgym.baselines.grpo import models, team
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.grpo.training import train
out, settings, last = sys.argv[1:]
def die(update):
    if update.step == int(last):
        os.kill(os.getpid(), signal.SIGKILL)
loaded, load = [], models.load_model
models.load_model = lambda *arguments: loaded.append(load(*arguments)) or loaded[-1]
train(out, GRPORecipe.model_validate_json(settings), on_update=die)
trained = [each for name, each in loaded[-1].named_parameters() if "lora" not in name]
torch.save(torch.nn.utils.parameters_to_vector(trained), f"{out}-{os.environ['RANK']}.pt")
"""


def start(out, settings, last=0, **variables):
    command = [sys.executable, "-c", IN_A_PROCESS, out, settings.model_dump_json(), str(last)]
    return subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"} | variables)


def test_a_killed_run_resumes_with_its_adapter_its_optimiser_and_its_place(
    warm, tmp_path, monkeypatch
):
    settings = recipe(warm, **TEAM, lora=2, kl=0.1, warm_up=2, steps=4, save_every=2, held_out=2)
    assert start(tmp_path, settings, last=3).wait() == -signal.SIGKILL
    before = RunFolder(tmp_path).read(Update)
    saved = torch.load(tmp_path / "checkpoint-2/optimizer.pt")["state"]
    adapter = load_file(tmp_path / "checkpoint-2/adapter_model.safetensors")
    warmed = load_file(tmp_path / "warm/adapter_model.safetensors")
    step, checked, notes = team.TeamTrainer.training_step, [], []

    def compare_first(self, *arguments):
        if not checked:
            torch.testing.assert_close(self.optimizer.state_dict()["state"], saved, rtol=0, atol=0)
            now = self.model.state_dict()
            for copy, wanted in [("default", adapter), ("ref", warmed)]:
                for name, values in wanted.items():
                    assert torch.equal(now[name.replace(".weight", f".{copy}.weight")], values)
            checked.append(self.state.global_step)
        return step(self, *arguments)

    monkeypatch.setattr(team.TeamTrainer, "training_step", compare_first)
    updates = train(tmp_path, settings, on_note=notes.append)
    assert checked == [2] and notes == ["Resuming after update 2 of 4."]
    assert any(each["exp_avg"].any() for each in saved.values())
    assert any(not torch.equal(adapter[name], warmed[name]) for name in adapter)
    assert [each.episodes for each in updates[:3]] == [each.episodes for each in before]
    assert sorted(each.episodes for each in updates) == [[f"greeting-seed{n}"] for n in range(4)]
    assert [each.step for each in RunFolder(tmp_path).read(Update)] == [1, 2, 3, 4]
    assert [each.step for each in RunFolder(tmp_path).read(Evaluation)] == [0, 2, 4]
    assert updates[0].kl == pytest.approx(0, abs=1e-9) and updates[-1].kl > 0

    finished = weights(tmp_path / "model")
    assert len(train(tmp_path, settings)) == 4  # Once more changes nothing.
    assert torch.equal(weights(tmp_path / "model"), finished)


def test_two_processes_play_their_own_groups_and_end_with_the_same_weights(warm, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    settings = recipe(warm, **TEAM, groups=2, steps=2, micro_batch=3, warm_up=1, held_out=3)
    out = tmp_path / "run"
    ranks = [start(out, settings, RANK=rank, LOCAL_RANK=rank, **shared) for rank in "01"]
    try:
        assert [each.wait(600) for each in ranks] == [0, 0]
    finally:
        for each in ranks:
            each.kill()
    first, second = (torch.load(f"{out}-{rank}.pt") for rank in "01")
    assert torch.equal(first, second) and not torch.equal(first, weights(out / "warm"))
    episodes = [name for update in RunFolder(out).read(Update) for name in update.episodes]
    assert sorted(episodes) == [f"greeting-seed{n}" for n in range(4)]
    assert [len(each.returns) for each in RunFolder(out).read(Evaluation)] == [3, 3]


def test_a_server_samples_from_each_new_adapter_and_its_tokens_are_trained_on(
    warm, tmp_path, batches
):
    with AdapterServer(warm) as server:
        settings = recipe(warm, **TEAM, lora=2, kl=0.01, steps=2, server=server.url)
        train(tmp_path, settings)
        assert server.adapters == {} and not (tmp_path / "served").exists()
    first, second = server.loaded
    assert torch.equal(first, weights(warm)) and not torch.equal(first, second)
    sampled = [prompt + ids[: at + 1] for prompt, ids in server.sampled for at in range(len(ids))]
    trained = [tokens for _, tokens in in_the_loss(batches[1:])]  # The first checks the server.
    assert sorted(trained) == sorted(sampled)


def test_a_server_with_another_model_or_no_adapters_is_refused(warm, untrained, tmp_path):
    def on(server):
        return recipe(warm, **TEAM, lora=2, group=2, server=server.url)

    with AdapterServer(untrained) as other, pytest.raises(TaskError, match="Serve the same model"):
        train(tmp_path, on(other))
    plain = AdapterServer(warm, takes_adapters=False)
    with plain, pytest.raises(TaskError, match="VLLM_ALLOW_RUNTIME_LORA_UPDATING"):
        train(tmp_path, on(plain))
    with pytest.raises(InfrastructureError, match="did not list its models"):
        train(tmp_path, on(plain))


def test_groups_are_played_at_the_same_time(warm, tmp_path, monkeypatch):
    together, collect = threading.Barrier(3), playing.collect

    def meet(*arguments, **more):
        together.wait(60)
        return collect(*arguments, **more)

    monkeypatch.setattr(playing, "collect", meet)
    (update,) = train(tmp_path, recipe(warm, **TEAM, group=2, groups=3))
    assert (len(set(update.episodes)), update.played) == (3, 6)


def test_one_failed_episode_is_dropped_and_the_rest_are_trained_on(warm, tmp_path, monkeypatch):
    write, first = Sandbox.write, threading.Lock()

    def fail_once(*arguments, **more):
        if first.acquire(blocking=False):
            raise InfrastructureError("The sandbox is gone.")
        return write(*arguments, **more)

    monkeypatch.setattr(Sandbox, "write", fail_once)
    (update,) = train(tmp_path, recipe(warm, **TEAM))
    assert (update.faults, update.played) == (["The sandbox is gone."], 7)
    assert [len(returns) for returns in update.rewards] == [7, 7]


class Turned(Options):
    per_episode = ("message_budget",)


class AlwaysSolved(ShellEnv):
    options_type = Turned
    budgets = []  # noqa: RUF012

    def reset(self, seed=None, options=None):
        start = super().reset(seed, options)
        self.budgets.append(self.options.message_budget)
        return start

    def metrics(self):
        return super().metrics() | {"score": 1}


@pytest.mark.parametrize("all_seats", [False, True])
def test_episodes_follow_the_dial_across_a_resumption(warm, tmp_path, monkeypatch, all_seats):
    monkeypatch.setattr(dial, "WINDOW", 2)
    monkeypatch.setattr(AlwaysSolved, "budgets", [])
    levels = tuple({"message_budget": budget} for budget in (3, 2, 1))
    more = {"env": f"{__name__}:AlwaysSolved", "all_seats": all_seats, "dial": levels}
    settings = recipe(
        warm, **TEAM | more, group=2, steps=3, save_every=1, lora=2, kl=0.1, bf16=True
    )

    def stop(update):
        if update.step == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, settings, on_update=stop)
    updates = train(tmp_path, settings)
    assert [each.level for each in updates] == list(levels)
    assert AlwaysSolved.budgets[:: 1 if all_seats else 2] == [3, 2, 2, 1]
    assert len({each.episodes[0] for each in updates}) == 3
    assert json.loads((tmp_path / "model/config.json").read_text())["dtype"] == "bfloat16"
