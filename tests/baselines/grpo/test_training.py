"""Real GRPO updates of a tiny model, whose calls run in real sandboxes."""

import runpy
import shutil
import sys

import pytest
import torch
from transformers import AutoTokenizer
from typer.testing import CliRunner

from teamgym import InfrastructureError, TaskError
from teamgym.baselines.grpo import models, playing
from teamgym.baselines.grpo.training import train
from teamgym.sandbox import Sandbox
from teamgym.scripts.main import app
from tests.baselines.grpo.tiny import SHELL, in_the_loss, recipe, weights

GREETING = {"path": "greet.sh", "content": 'echo "Hello, $1!"\n'}


def test_one_seat_gets_unequal_rewards_and_a_gradient(warm, tmp_path):
    (update,) = train(tmp_path, recipe(warm, group=16))
    assert {"name": "write_file", "arguments": GREETING} in update.calls
    assert set(*update.rewards) == {0.5, 1.0}  # The oracle beside it earns a half.
    assert update.grad_norm > 0
    assert not torch.equal(weights(warm), weights(tmp_path / "model"))


def test_all_seats_train_on_exactly_the_tokens_that_each_sampled(
    warm, tmp_path, monkeypatch, batches
):
    groups, collect = [], playing.collect

    def spy(*arguments, **more):
        groups.append(collect(*arguments, **more))
        return groups[-1]

    monkeypatch.setattr(playing, "collect", spy)
    (update,) = train(tmp_path, recipe(warm, group=24, all_seats=True, micro_batch=4))
    assert len(update.rewards) == 2 and len(set(update.rewards[0])) > 1
    assert update.grad_norm > 0
    assert not torch.equal(weights(warm), weights(tmp_path / "model"))
    plays = [play for each in groups[0] for play in each.agents.values()]
    sampled = [
        (round(play.advantage, 3), turn.sample.prompt_token_ids + turn.sample.token_ids[: at + 1])
        for play in plays
        for turn in play.turns
        for at in range(len(turn.sample.token_ids))
        if play.advantage
    ]
    assert sorted(sampled) == sorted(in_the_loss(batches))


def test_equal_rewards_give_no_gradient(untrained, tmp_path):
    settings = {"group": 2, "steps": 2, "all_seats": True, "max_completion_length": 1}
    updates = train(tmp_path, recipe(untrained, **settings))
    assert [(each.rewards, each.grad_norm) for each in updates] == [([[0, 0], [0, 0]], 0)] * 2


@pytest.mark.parametrize("all_seats", [False, True])
def test_a_failed_sandbox_stops_training(warm, tmp_path, monkeypatch, all_seats):
    def fail(*_, **__):
        raise InfrastructureError("The sandbox is gone.")

    monkeypatch.setattr(Sandbox, "write", fail)
    with pytest.raises(InfrastructureError, match="The sandbox is gone"):
        train(tmp_path, recipe(warm, group=4, all_seats=all_seats))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tools": ("writefile",)}, "Did you mean 'write_file'"),
        ({"held_out": 4}, "only with `all_seats`"),
        ({"all_seats": True, "server": "http://127.0.0.1:1"}, "needs `lora`"),
        ({"dial": ({"removed": 0.1},)}, "Unknown dial option 'removed'"),
        ({"agent": "dev_7"}, "Unknown agent"),
        ({"teammates": "orcale"}, "Did you mean 'oracle'"),
        ({"tasks": ("nothing",)}, "Unknown task"),
        ({"all_seats": True, "group": 2, "max_completion_length": 9000}, "don't fit"),
        ({"warm_up": 1, "max_completion_length": 9000}, "don't fit"),
    ],
)
def test_a_bad_recipe_is_refused(untrained, tmp_path, settings, message):
    with pytest.raises(TaskError, match=message):
        train(tmp_path, recipe(untrained, **settings))


def test_a_folder_in_use_and_a_missing_model_are_refused(untrained, tmp_path):
    model, out = tmp_path / "run/model", tmp_path / "out"
    with pytest.raises(TaskError, match="There is no folder"):
        train(out, recipe(str(model)))
    model.mkdir(parents=True)
    with pytest.raises(TaskError, match=r"holds no model.*Did you mean"):
        train(out, recipe(str(model.parent)))
    (model / "config.json").write_text("{")
    with pytest.raises(TaskError, match="Cannot load the model"):
        train(out, recipe(str(model)))
    with pytest.raises(TaskError, match="not an empty folder"):
        train(untrained, recipe(untrained))


def test_a_template_that_cannot_be_replaced_is_refused(untrained, tmp_path):
    AutoTokenizer.from_pretrained(untrained, eos_token="</s>").save_pretrained(tmp_path / "other")
    shutil.copy(f"{untrained}/config.json", tmp_path / "other")
    with pytest.raises(TaskError, match="can't read tool calls"):
        train(tmp_path / "out", recipe(str(tmp_path / "other")))


def test_the_command_trains_and_saves(warm, tmp_path):
    words = f"train grpo --env {SHELL} --all-seats --credit shapley --steps 1 --group 2"
    words += " --tool write_file --max-completion-length 8 --set max_turns=1"
    done = CliRunner().invoke(app, [*words.split(), "--model", warm, "--out", str(tmp_path)])
    assert done.exit_code == 0, done.exception
    assert "gradient" in done.output and (tmp_path / "model/model.safetensors").exists()


def test_the_example(warm, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["train_trl.py", warm, str(tmp_path), "8"])
    runpy.run_path("examples/train_trl.py")
    assert "rewards/asyncode_v1/mean" in capsys.readouterr().out


def test_the_collect_example_trains_on_the_log_probabilities_that_it_sampled(
    warm, monkeypatch, capsys
):
    monkeypatch.setattr(sys, "argv", ["collect.py", warm])
    runpy.run_module("examples.collect")
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) >= 2 and all(line.endswith("within 0.000") for line in lines)


def test_sampling_with_an_adapter_does_not_copy_the_output_layer_for_each_prompt(untrained):
    model = models.load_model(recipe(untrained, lora=2))
    prompts = torch.ones(3, 5, dtype=torch.long)
    with torch.profiler.profile(record_shapes=True) as profile:
        model.generate(input_ids=prompts, attention_mask=prompts, max_new_tokens=1)
    shapes = [shape for event in profile.events() for shape in event.input_shapes]
    weights = [model.config.hidden_size, model.config.vocab_size]
    assert weights in shapes and [3, *weights] not in shapes
