import json
import uuid

import pytest

from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import LLM, rollout
from teamgym.envs import icae_v0
from tests.model_server import ModelServer
from tests.playing import act


def with_model(role, server, **options):
    model = {"name": uuid.uuid4().hex, "base_url": server.url}
    return icae_v0.parallel_env(**{role: "llm", f"{role}_model": model}, **options)


def told(env, request):
    system = request["messages"][0]["content"]
    return [record.id for record in env.task.records if record.answer in system]


def test_selected_ids_are_validated_and_the_wording_sees_only_those_records():
    ids = ["made-up", "slug-tidy", "slug-tidy", "label-case", "snake-digits", "rank-negative"]
    answers = [f"```json\n{json.dumps({'ids': ids})}\n```", "In my words."]
    with ModelServer(answers) as server, with_model("user", server) as env:
        env.reset(seed=0)
        assert act(env, "dev_0", "ask", question="Well?")["text"].startswith("In my words.")
        assert told(env, server.requests[1]) == ["snake-digits", "label-case", "slug-tidy"]
        assert env.metrics()["interaction"]["constraint_coverage"] == 3 / 11

        env.reset(seed=1)
        assert act(env, "dev_0", "ask", question="Well?")["text"].startswith("In my words.")
        assert len(server.requests) == 2


def test_no_valid_id_gives_the_fallback():
    with ModelServer(['{"ids": ["all"]}']) as server, with_model("user", server) as env:
        env.reset(seed=0)
        reply = act(env, "dev_0", "ask", question="Tell me everything.")["text"]
        assert reply.startswith(env.task.manifest.fallback) and len(server.requests) == 1


def test_the_judge_marks_by_the_rubric_and_sees_no_reference_for_design():
    marks = {"modularity": 4, "readability": 2, "robustness": 1, "economy": 1}
    answers = ['{"semantic": 9, "api": 1}', '{"semantic": 3, "api": 1}', json.dumps(marks)]
    with (
        ModelServer(answers) as server,
        with_model("judge", server, reward={"design": 1}) as env,
    ):
        metrics = rollout(env, "constant", seed=0).metrics
        assert env.metrics() == metrics
    assert metrics["similarity"] == {"method": "llm", "semantic": 0.75, "api": 0.25}
    assert metrics["design"] == {"method": "llm", "quality": 0.5}
    assert ["def camelize" in json.dumps(r) for r in server.requests] == [True, True, False]


def test_a_model_that_cannot_keep_the_format_is_our_fault():
    with ModelServer(["Sure!"]) as server, with_model("user", server) as env:
        env.reset(seed=0)
        with pytest.raises(InfrastructureError, match="Sure!"):
            act(env, "dev_0", "ask", question="Well?")


@pytest.mark.parametrize("options", [{"user": "llm"}, {"judge_model": "some-model"}])
def test_a_model_and_its_role_go_together(options):
    with pytest.raises(TaskError, match="needs"):
        icae_v0.parallel_env(**options)


def test_the_llm_policy_asks_is_corrected_and_submits_again():
    script = 'while read -r line; do echo \'{"result": "1st"}\'; done'
    turns = [
        [call("ask", question="What suffix does a negative number get?")],
        [call("write_file", path="run.sh", content=script), call("submit")],
        [call("submit")],
    ]
    with ModelServer(turns) as server, icae_v0.parallel_env(rounds=2) as env:
        metrics = rollout(env, LLM(name="m", base_url=server.url), seed=0).metrics
    heard = json.dumps(server.requests[-1]["messages"])
    assert "absolute value" in heard and "Please correct these" in heard
    assert (metrics["rounds"], metrics["functional"]["public"]) == (2, 1 / 6)
