"""The adapter under verifiers' own command, clients and renderer. The sampling is scripted."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import verifiers.v1 as vf
from transformers import AutoTokenizer
from verifiers.v1.utils.loaders import load_environment, resolve_env_config

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import rollout
from teamgym.sandbox import Sandbox
from tests.baselines.scenes import GREET, SHELL, script, seat_of, turn_of
from tests.model_server import ModelServer, Response, refusal

PART = call("write_file", path="part.sh", content='echo "Goodbye, $1!"\n')
PLANS = {  # dev_0 sleeps until dev_1 has spoken.
    "dev_0": [call("wait"), GREET, call("finish")],
    "dev_1": [PART, call("message", to="all", text="Your turn"), call("finish")],
}
OPTIONS = {"reward": {"score": 1, "messages": -0.125}}


class ChatServer(ModelServer):
    """verifiers insists on the fields of a completion that we don't read."""

    def body(self, answer, request):
        body = super().body(answer, request)
        body["usage"]["total_tokens"] = 110
        return body | {"id": "0", "created": 0, "model": "any", "object": "chat.completion"}


def planned(request):
    return [PLANS[seat_of(request)][turn_of(request)]]


def environment(taskset=(), **settings):
    shell = {"id": "teamgym-verifiers", "env": SHELL, "split": "test", "options": OPTIONS}
    return load_environment(resolve_env_config({"taskset": shell | dict(taskset), **settings}))


def play(server, client=None, **settings):
    client = client or vf.EvalClientConfig(base_url=server.url, api_key_var="NO_KEY")
    env = environment(**settings)

    async def episode():
        async with asyncio.timeout(300), env.serving():
            context = vf.ModelContext("policy", client, vf.SamplingConfig())
            return await env.run_episode(next(iter(env.taskset)), context)

    return asyncio.run(episode())


@pytest.fixture(scope="module")
def returns():
    with ShellEnv(**OPTIONS) as env:
        found = rollout(env, {seat: script(*plan) for seat, plan in PLANS.items()}, 0).returns
    assert found == {"dev_0": 1, "dev_1": 0.875}
    return found


def test_vf_eval_plays_seats_that_wait_for_each_other_one_agent_at_a_time(returns, tmp_path):
    words = f"teamgym-verifiers --env.taskset.env {SHELL} --env.taskset.tasks greeting"
    words += " --env.taskset.seeds 2 -r 2 -m policy --no-push --no-rich --run.dir run"
    command = [Path(sys.executable).with_name("vf-eval"), *words.split(), "-o", tmp_path]
    command += ["--env.taskset.options", json.dumps(OPTIONS), "--client.api-key-var", "NO_KEY"]
    with ChatServer(planned) as server:
        command += ["--client.base-url", server.url]
        subprocess.run(command, check=True, timeout=600, env=os.environ | {"PYTHONPATH": "."})
    lines = (tmp_path / "run/traces.jsonl").read_text().splitlines()
    episodes = [vf.WireEpisode.model_validate_json(line) for line in lines]
    assert sorted(each.task.data.name[-5:] for each in episodes) == ["seed0"] * 2 + ["seed1"] * 2
    for episode in episodes:
        assert episode.ok and {each.agent.name: each.reward for each in episode.traces} == returns
        assert [(each.num_turns, each.metrics["score"]) for each in episode.traces] == [(3, 1)] * 2
    assert environment().config.max_concurrent_agents == 1


class TokenServer(ModelServer):
    """vLLM's route for tokens. It spells each call a letter to a token, as no tokenizer would."""

    def __init__(self, tokenizer):
        super().__init__(None)
        self.tokenizer, self.sampled = tokenizer, {seat: [] for seat in PLANS}

    def route(self, path, headers, request):
        assert path.endswith("/inference/v1/generate")
        prompt, encode = request["token_ids"], self.tokenizer.encode
        seat = "dev_1" if "You are dev_1" in self.tokenizer.decode(prompt) else "dev_0"
        text = f"\n{json.dumps(PLANS[seat][len(self.sampled[seat])])}\n"
        ids = encode("<tool_call>") + [id_ for letter in text for id_ in encode(letter)]
        ids += encode("</tool_call><|im_end|>")
        logprobs = [-1 / (1 + id_) for id_ in ids]
        self.sampled[seat].append((prompt, ids, logprobs))
        content = [{"token": f"token_id:{id_}", "logprob": -1 / (1 + id_)} for id_ in ids]
        choice = {"token_ids": ids, "logprobs": {"content": content}, "finish_reason": "stop"}
        return Response(200, {"choices": [choice]})


def test_the_tokens_trained_on_are_those_sampled_and_rewards_are_rollouts(returns, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", unk_token="<unk>"
    )
    tags = ("tool_call", "tool_response", "think")
    tokenizer.add_tokens([f"<{slash}{tag}>" for tag in tags for slash in ("", "/")])
    tokenizer.save_pretrained(tmp_path)
    with TokenServer(tokenizer) as server:
        client = vf.TrainClientConfig(
            base_url=server.url,
            api_key_var="NO_KEY",
            renderer={"name": "qwen3"},
            renderer_model_name=str(tmp_path),
        )
        episode = play(server, client)
    assert episode.ok and {each.agent.name: each.reward for each in episode.traces} == returns
    for trace in episode.traces:
        (branch,) = trace.branches  # The seat's three turns are one training sample.
        ids, logprobs = branch.token_ids, branch.logprobs
        runs = itertools.groupby(range(len(ids)), branch.sampled_mask.__getitem__)
        spans = [list(span) for in_loss, span in runs if in_loss]
        trained = [(ids[: s[0]], [ids[n] for n in s], [logprobs[n] for n in s]) for s in spans]
        assert trained == server.sampled[trace.agent.name] and trace.agent.trainable


def test_a_partner_has_its_own_model_and_is_not_trained_and_a_script_has_no_trace():
    with ChatServer(planned) as server:
        episode = play(server, teammates={"dev_1": "partner"}, partner={"model": "old"})
        models = {(seat_of(request), request["model"]) for request in server.requests}
        scripted = play(server, teammates={"dev_1": "oracle"})
    assert models == {("dev_0", "policy"), ("dev_1", "old")}
    trainable = {each.agent.name: each.agent.trainable for each in episode.traces}
    assert trainable == {"dev_0": True, "dev_1": False}
    assert [(each.agent.name, each.reward) for each in scripted.traces] == [("dev_0", 1)]


def test_a_seat_that_reaches_a_limit_of_verifiers_finishes_and_is_scored():
    with ChatServer(planned) as server:
        episode = play(server, agent={"max_turns": 1})
    assert episode.ok and len(server.requests) == 2
    assert [(each.stop_condition, each.reward) for each in episode.traces] == [
        ("max_turns", 0.5)
    ] * 2


def test_a_history_that_outgrows_the_window_is_cut_and_the_episode_goes_on():
    long = call("bash", command="seq 3000")

    def answer(request):
        if len(json.dumps(request["messages"])) > 5000:
            return refusal("This model's maximum context length is 1000 tokens.")
        return [[long, GREET, call("finish")][turn_of(request)]]

    with ChatServer(answer) as server:
        episode = play(server, teammates={"dev_1": "noop"})
    assert episode.ok and [each.reward for each in episode.traces] == [0.5]
    assert "characters cut" in str(server.requests[-1])


@pytest.mark.parametrize("broken", ["sandbox", "model"])
def test_a_fault_fails_every_trace_and_is_no_reward(monkeypatch, broken):
    def fail(*_, **__):
        raise InfrastructureError("It is gone.")

    def answer(request):
        is_down = broken == "model" and turn_of(request) == 1
        return refusal("It is gone.", 404) if is_down else planned(request)

    if broken == "sandbox":
        monkeypatch.setattr(Sandbox, "write", fail)
    with ChatServer(answer) as server:
        episode = play(server)
    assert not episode.ok and "It is gone" in episode.last_error.message
    assert [(each.ok, each.rewards) for each in episode.traces] == [(False, {})] * 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"taskset": {"split": "tset"}}, "Did you mean 'test'"),
        ({"taskset": {"options": {"max_turn": 1}}}, "Did you mean 'max_turns'"),
        ({"teammates": {"dev1": "oracle"}}, "Did you mean 'dev_1'"),
        ({"agent": {"harness": {"id": "null"}}}, "leave its `harness` unset"),
    ],
)
def test_bad_settings_are_refused_before_any_episode(settings, message):
    with pytest.raises(TaskError, match=message):
        environment(**settings)


def test_the_environment_of_the_sample_configuration_for_prime_rl_loads():
    sample = tomllib.loads(Path("examples/trainers/prime-rl.toml").read_text())
    env = load_environment(resolve_env_config(sample["orchestrator"]["train"]["source"][0]["env"]))
    tasks = list(env.taskset)
    assert len({task.key for task in tasks}) == 16 * len(env.taskset.task_names()) > 0
