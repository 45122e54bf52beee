import json

import pytest

from teamgym.baselines import rollout
from teamgym.envs import asuka_v0
from teamgym.errors import InfrastructureError, TaskError
from teamgym.policy import call
from tests.model_server import ModelServer


def play(guestbook, server, policy, **options):
    model = {"name": "scripted", "base_url": server.url}
    with asuka_v0.parallel_env(guestbook, model=model, rounds=1, **options) as env:
        return rollout(env, policy, seed=0).metrics, env.episode.state.rounds[0].feedback


def signing_tester(request):
    """A stand-in for a model: it signs the book, and passes a criterion if the page lists that."""
    last = request["messages"][-1]
    if last["role"] == "user":
        return [
            call("operate", action="fill", target="Name", value="Ada"),
            call("operate", action="click", target="Sign"),
        ]
    judgement = {"passed": "listitem" in last["content"], "trouble": "Ada wasn't listed."}
    return [call("report", outcomes=[judgement] * 2)]


@pytest.mark.parametrize(("policy", "score"), [("oracle", 1), ("responsive", 0)])
def test_a_model_tests_from_the_sentences_and_the_tree(guestbook, policy, score):
    with ModelServer(signing_tester) as server:
        metrics, feedback = play(guestbook, server, policy, tester="llm")
    assert metrics["score"] == score
    assert metrics["model_tokens"] == 110 * len(server.requests)
    assert ("Ada wasn't listed." in feedback) == (score == 0)
    sent = json.dumps(server.requests)
    assert "It asks for a name." in sent
    assert "via sign" not in sent


def test_a_model_that_never_reports_is_our_fault_and_no_score(guestbook):
    answers = ["Looks fine.", [call("report", outcomes=[])], [call("operate", action="dance")]]
    with ModelServer(answers) as server, pytest.raises(InfrastructureError, match="no report"):
        play(guestbook, server, "oracle", tester="llm", tester_replies=3)


def test_a_model_words_the_feedback_from_direct_failures_alone(guestbook):
    with ModelServer(["Signing does nothing!"]) as server:
        _, feedback = play(guestbook, server, "responsive", user="llm")
    assert feedback == "Signing does nothing!"
    assert "A guest can sign the book." in json.dumps(server.requests)
    assert "how many have signed" not in json.dumps(server.requests)


def test_llm_roles_need_a_model():
    with pytest.raises(TaskError, match="needs `model`"):
        asuka_v0.parallel_env(tester="llm")
