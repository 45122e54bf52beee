"""The adapter under verl's own configuration, data loader, worker, client and advantages.

Ray is not started: the worker runs in this process, a dict stands in for the transfer queue, and a
model on the CPU stands in for vLLM.
"""

import asyncio
import itertools
import json
import math
import statistics
from pathlib import Path
from types import SimpleNamespace

import hydra
import numpy as np
import pytest
import torch
import transfer_queue
from omegaconf import open_dict
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM
from verl.protocol import DataProto
from verl.trainer.ppo.utils import create_rl_dataset, need_critic, need_reference_policy
from verl.trainer.ppo.v1.agent_loop_tq import AgentLoopWorkerTQ
from verl.trainer.ppo.v1.utils import compute_advantage_for_multi_trajectories
from verl.utils import tensordict_utils
from verl.utils.config import validate_config
from verl.utils.dataset.rl_dataset import collate_fn
from verl.workers.rollout.llm_server import LLMServerClient
from verl.workers.rollout.replica import TokenOutput

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import rollout
from teamgym.sandbox import Sandbox
from tests.baselines.scenes import GREET, SHELL, script

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PART = call("write_file", path="part.sh", content='echo "Goodbye, $1!"\n')
CALLS = [GREET, PART, call("message", to="all", text="Hello"), call("wait")]
WORDS = [f"<tool_call>\n{json.dumps(each)}\n</tool_call>" for each in CALLS]
OPTIONS = {"max_turns": 3, "reward": {"score": 1, "messages": -0.125}}
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for c in m.tool_calls or [] %}<tool_call>\n{{ c.function | tojson }}\n</tool_call>"
    "{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random model in whose vocabulary a whole call is one token."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    folder, tokenizer = tmp_path_factory.mktemp("tiny"), AutoTokenizer.from_pretrained(SMOL)
    tokenizer.add_tokens(WORDS)
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)


def sample_configuration():
    with hydra.initialize_config_dir(str(Path("examples/trainers").resolve()), version_base=None):
        return hydra.compose("verl")


def configuration(model, n=1, **settings):
    config = sample_configuration()
    config.actor_rollout_ref.model.path, config.actor_rollout_ref.rollout.n = model, n
    config.data.train_files = "greeting"
    with open_dict(config):
        config.data.teamgym = {"env": SHELL, "options": OPTIONS, "reply_tokens": 8} | settings
    return config


class CpuClient(LLMServerClient):
    """verl's client, with a model in this process behind it. With `only`, a reply is one of those
    tokens and the end of the turn."""

    def __init__(self, config, only=()):
        super().__init__(config)
        path = config.actor_rollout_ref.model.path
        self.tokenizer = AutoTokenizer.from_pretrained(path)
        self.model = AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32)
        self.only, self.sampled = self.tokenizer.convert_tokens_to_ids(list(only)), []

    async def _acquire_server(self, request_id, **_):
        return "cpu", SimpleNamespace(generate=SimpleNamespace(remote=self.sample))

    def _release_server(self, *_, **__):
        pass

    async def sample(self, prompt_ids, sampling_params, **_):
        ids, logprobs, end, cache = [], [], self.tokenizer.eos_token_id, None
        while len(ids) < sampling_params["max_tokens"] and end not in ids:
            with torch.no_grad():
                fresh = torch.tensor([ids[-1:] or prompt_ids])
                output = self.model(fresh, past_key_values=cache, logits_to_keep=1)
            logits, cache = output.logits[0, -1], output.past_key_values
            if self.only:
                allowed = torch.tensor([end] if ids else self.only)
                logits = torch.full_like(logits, -math.inf).index_put((allowed,), logits[allowed])
            ids.append(torch.multinomial(logits.softmax(-1), 1).item())
            logprobs.append(logits.log_softmax(-1)[ids[-1]].item())
        self.sampled.append((prompt_ids, ids, logprobs))
        return TokenOutput(token_ids=ids, log_probs=logprobs, extra_fields={"global_steps": 7})


@pytest.fixture
def queue(monkeypatch):
    """What the worker has put in the transfer queue."""
    found = SimpleNamespace(rows={}, tags={})

    async def put(key, partition_id, tag):
        found.tags[key] = tag

    async def put_batch(keys, fields, tags, partition_id):
        for number, key in enumerate(keys):
            found.rows[key] = {name: column[number] for name, column in fields.items()}
            found.tags[key] = tags[number]

    monkeypatch.setattr(transfer_queue, "init", lambda: None)
    monkeypatch.setattr(transfer_queue, "async_kv_put", put)
    monkeypatch.setattr(transfer_queue, "async_kv_batch_put", put_batch)
    return found


def generate(config, client):
    """Hand the first row to a worker, as verl's trainer does."""
    data = create_rl_dataset(config.data.train_files, config.data, None, None)
    rows = collate_fn([data[0]]) | {"uid": np.array(["group"], dtype=object)}
    batch = tensordict_utils.get_tensordict(rows)
    tensordict_utils.assign_non_tensor_data(batch, "global_steps", 7)

    async def work():
        worker = AgentLoopWorkerTQ.__ray_actor_class__(config, client)
        await worker.generate_sequences(batch)
        await asyncio.gather(*worker.background_tasks)

    asyncio.run(work())


def replies_in(row):
    """Each stretch in the loss, as the tokens before it, its own, and their log-probabilities."""
    ids, skipped = row["input_ids"].tolist(), len(row["prompts"])
    mask, logprobs = row["loss_mask"].tolist(), row["rollout_log_probs"].tolist()
    spans = [list(s) for on, s in itertools.groupby(range(len(mask)), mask.__getitem__) if on]
    return [
        (ids[: skipped + s[0]], [ids[skipped + n] for n in s], [logprobs[n] for n in s])
        for s in spans
    ]


def extras(row):
    return getattr(row["extra_fields"], "data", row["extra_fields"])


def test_the_tokens_trained_on_are_those_sampled_and_rewards_are_rollouts(tiny, queue):
    config = configuration(tiny, n=8)
    client = CpuClient(config, WORDS)
    generate(config, client)
    assert queue.tags["group"] == {"status": "finished"} and len(queue.rows) == 2 * 8
    trained = [reply for row in queue.rows.values() for reply in replies_in(row)]
    assert sorted(trained) == sorted(client.sampled) and len(trained) == 3 * 2 * 8
    assert {queue.tags[key]["min_global_steps"] for key in queue.rows} == {7}

    rewards = []
    for session in range(8):
        rows = [queue.rows[f"group_{session}_{number}"] for number in range(2)]
        team = {}
        for row in rows:
            said = [client.tokenizer.decode(ids[0]) for _, ids, _ in replies_in(row)]
            team[extras(row)["seat"]] = script(*(CALLS[WORDS.index(word)] for word in said))
        with ShellEnv(**OPTIONS) as env:
            returns = rollout(env, team, 0).returns
        rewards.append(statistics.fmean(returns.values()))
        assert {extras(row)["seat"]: extras(row)["seat_return"] for row in rows} == returns
        assert [row["rm_scores"].sum().item() for row in rows] == [rewards[-1]] * 2

    assert len(set(rewards)) > 1
    keys = sorted(queue.rows)
    names = {"token_level_rewards": "rm_scores", "response_mask": "response_mask"}
    padded = {
        name: pad_sequence([queue.rows[key][field] for key in keys], batch_first=True)
        for name, field in names.items()
    }
    data = DataProto.from_dict(padded, {"uid": ["group"] * len(keys)})
    found = compute_advantage_for_multi_trajectories(data, keys, "grpo").batch["advantages"][:, 0]
    mean, spread = statistics.fmean(rewards), statistics.stdev(rewards)
    wanted = [(reward - mean) / spread for reward in rewards for _seat in range(2)]
    assert found.tolist() == pytest.approx(wanted, abs=1e-3)


def test_a_real_model_is_trained_on_the_log_probabilities_that_it_sampled(queue):
    settings = {"options": {"max_turns": 1}, "tool_format": "text", "reply_tokens": 4}
    config = configuration(SMOL, teammates={"dev_1": "oracle"}, **settings)
    client = CpuClient(config)
    generate(config, client)
    (row,) = queue.rows.values()
    with torch.no_grad():
        output = client.model(row["input_ids"][None], logits_to_keep=len(row["responses"]) + 1)
    again = output.logits[0, :-1].log_softmax(-1).gather(-1, row["responses"][:, None])[:, 0]
    assert again.tolist() == pytest.approx(row["rollout_log_probs"].tolist(), abs=1e-3)
    assert row["rm_scores"].sum() == 0.5  # The oracle's half.


def test_a_history_that_outgrows_a_sequence_is_cut_and_starts_another(tiny, queue):
    config = configuration(tiny, options={"max_turns": 12}, teammates={"dev_1": "noop"})
    config.actor_rollout_ref.rollout.max_model_len = 250
    client = CpuClient(config, WORDS[:1])
    generate(config, client)
    rows = queue.rows.values()
    assert len(rows) > 1 and max(len(row["input_ids"]) for row in rows) <= 250
    assert [reply for row in rows for reply in replies_in(row)] == client.sampled


def test_an_episode_with_a_fault_is_left_out_and_its_group_is_marked(tiny, queue, monkeypatch):
    write, calls = Sandbox.write, itertools.count()

    def fail_once(*arguments, **more):
        if next(calls) == 0:
            raise InfrastructureError("The sandbox is gone.")
        return write(*arguments, **more)

    monkeypatch.setattr(Sandbox, "write", fail_once)
    config = configuration(tiny, n=3)
    generate(config, CpuClient(config, WORDS[:1]))
    assert queue.tags["group"] == {"status": "failure"}
    assert [row["rm_scores"].sum() for row in queue.rows.values()] == [0.5] * 2 * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"teammates": {"dev_1": "orcale"}}, "Did you mean 'oracle'"),
        ({"credit": "shapley"}, "can't divide it"),
        ({"options": {"max_turn": 1}}, "Did you mean 'max_turns'"),
    ],
)
def test_bad_settings_are_refused_when_the_data_set_is_made(settings, message):
    data = configuration(SMOL, **settings).data
    with pytest.raises(TaskError, match=message):
        create_rl_dataset(data.train_files, data, None, None)


def test_the_sample_configuration_passes_verls_check_and_its_splits_are_apart():
    config = sample_configuration()
    config.actor_rollout_ref.model.lora_rank = 0  # verl checks a rank by importing vLLM.
    validate_config(config, need_reference_policy(config), need_critic(config))
    train, held_out = (
        {row["extra_info"]["task"] for row in create_rl_dataset(files, config.data, None, None)}
        for files in (config.data.train_files, config.data.val_files)
    )
    assert train and held_out and train.isdisjoint(held_out)
