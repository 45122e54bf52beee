"""The trainers' core, on a real tokenizer and Qwen3's template, with scripted sampling."""

import itertools
import json

import pytest
from transformers import AutoTokenizer
from trl import chat_template_utils as templates

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import LLM, rollout
from teamgym.baselines.experience import TokenCodec, TokenSequence, collect, collect_from
from teamgym.baselines.experience.sequences import pack
from teamgym.baselines.llm.transcript import Sample
from teamgym.envs.base.team import Team
from teamgym.sandbox import Sandbox
from tests.baselines.scenes import GREET, script
from tests.model_server import ModelServer, completion

PLAN = [call("message", to="all", text="Hello"), GREET, call("finish")]


@pytest.fixture(scope="module")
def env():
    with ShellEnv() as shell:
        yield shell


@pytest.fixture(scope="module")
def tokenizer():
    loaded = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    loaded.chat_template = templates.qwen3_chat_template
    return templates.add_response_schema(loaded)


class Engine:
    """Says the plan a letter to a token, as no tokenizer would, and keeps what it sampled."""

    def __init__(
        self, tokenizer, write=lambda each: f"<tool_call>\n{json.dumps(each)}\n</tool_call>"
    ):
        self.tokenizer, self.write, self.sampled = tokenizer, write, []

    def __call__(self, prompt):
        turn = self.tokenizer.decode(prompt).count("<|im_start|>assistant") - 1
        text = f"<think>\nTurn {turn}\n</think>\n\n{self.write(PLAN[turn])}"
        ids = [id_ for letter in text for id_ in self.tokenizer.encode(letter)]
        ids.append(self.tokenizer.eos_token_id)
        logprobs = [-1 / (1 + id_) for id_ in ids]
        self.sampled.append((prompt, ids, logprobs))
        return ids, logprobs


def replies_in(sequence):
    """Each stretch in the loss, as the tokens before it, its own, and their log-probabilities."""
    places = itertools.groupby(range(len(sequence.ids)), sequence.loss_mask.__getitem__)
    spans = [list(span) for in_loss, span in places if in_loss]
    return [
        (sequence.ids[: s[0]], [sequence.ids[n] for n in s], [sequence.logprobs[n] for n in s])
        for s in spans
    ]


def test_the_tokens_in_the_loss_are_those_sampled_and_rewards_are_rollouts(env, tokenizer):
    engines = {agent: Engine(tokenizer) for agent in env.possible_agents}
    codec = TokenCodec(tokenizer, 8000)
    team = {agent: codec.player(engine, name=agent) for agent, engine in engines.items()}
    (episode,) = collect(env, team, task="greeting", seed=0)
    returns = rollout(env, script(*PLAN), 0).returns
    for agent, seat in episode.agents.items():
        (sequence,) = seat.sequences  # Though teammates spoke, and the tokens were unusual.
        assert replies_in(sequence) == engines[agent].sampled and len(seat.turns) == 3
        assert (seat.reward, seat.advantage, seat.model) == (returns[agent], 0, agent)
        assert seat.reward > 0 and "[message from" in tokenizer.decode(sequence.ids)


def test_turns_that_the_template_rewrites_stay_apart_and_exact(env, tokenizer):
    def as_text(each):
        values = "".join(f"<parameter={k}>{v}</parameter>" for k, v in each["arguments"].items())
        return f"<function={each['name']}>{values}</function>"

    engine = Engine(tokenizer, as_text)
    player = TokenCodec(tokenizer, 8000).player(engine, tool_format="text")
    (episode,) = collect(env, {"dev_0": player, "*": "oracle"}, seed=0)
    seat = episode.agents["dev_0"]
    assert [replies_in(each) for each in seat.sequences] == [[each] for each in engine.sampled]
    assert (seat.reward, episode.agents["dev_1"].sequences) == (1, [])


def test_turns_before_a_fork_are_in_the_prompt_and_out_of_the_loss(env, tokenizer):
    engine = Engine(tokenizer)
    observations, infos = env.reset(seed=0)
    policies = {"dev_0": TokenCodec(tokenizer, 8000).player(engine)()}
    Team(policies, observations, infos).step(env, {"dev_1": call("finish")})
    for episode in collect_from(env, policies | {"*": "noop"}, k=2, workers=1):
        (sequence,) = episode.agents["dev_0"].sequences
        assert replies_in(sequence) == engine.sampled[1:3]


def test_a_fault_is_marked_and_counts_in_no_advantage(env, monkeypatch):
    plans, write = iter([[GREET], [call("write_file", path="boom", content="")], []]), Sandbox.write

    def fail(self, path, *arguments, **more):
        if "boom" in str(path):
            raise InfrastructureError("The sandbox is gone.")
        return write(self, path, *arguments, **more)

    monkeypatch.setattr(Sandbox, "write", fail)
    team = {"dev_0": lambda *seat: script(*next(plans))(*seat), "*": "noop"}
    good, broken, idle = collect(env, team, seed=0, k=3, workers=1, scale=False)
    assert (broken.fault, broken.agents) == ("The sandbox is gone.", {})
    assert [each.agents["dev_0"].advantage for each in (good, idle)] == [0.25, -0.25]


def test_a_served_model_needs_token_ids_unless_it_is_frozen(env):
    def answer(request):
        body = completion(calls=[call("finish")])
        if request.get("return_token_ids"):
            body["choices"][0]["token_ids"], body["prompt_token_ids"] = [3], [1, 2]
        return body

    with ModelServer(answer) as server:
        trained = LLM(name="new", base_url=server.url, extra={"return_token_ids": True})
        team = {"dev_0": trained, "dev_1": LLM(name="old", base_url=server.url)}
        with pytest.raises(TaskError, match="gave no token ids"):
            collect(env, team, seed=0)
        with pytest.raises(TaskError, match="Did you mean 'dev_1'"):
            collect(env, team, seed=0, frozen=["dev1"])
        (episode,) = collect(env, team, seed=0, frozen=["dev_1"])
    sequences = [seat.sequences for seat in episode.agents.values()]
    assert sequences == [[TokenSequence([1, 2, 3], [False, False, True])], []]


def test_turns_are_joined_only_where_the_tokens_agree():
    def sample(prompt, reply):
        return Sample(0, [], [], {}, None, prompt, reply, [-1.0])

    assert pack([sample([1], [2]), sample([1, 2, 3], [4]), sample([1, 9, 3, 4], [5])]) == [
        TokenSequence([1, 2, 3, 4], [False, True, False, True], [0, -1, 0, -1]),
        TokenSequence([1, 9, 3, 4, 5], [False] * 4 + [True], [0, 0, 0, 0, -1]),
    ]


@pytest.mark.parametrize("returned", [[5, 6], [5, 6, 7], "text", ("text", None)])
def test_a_sampler_that_returns_no_pair_is_told_so(env, tokenizer, returned):
    player = TokenCodec(tokenizer, 8000).player(lambda prompt: returned)
    with pytest.raises(TaskError, match="must return a pair"):
        collect(env, player, seed=0)
