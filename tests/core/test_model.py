import pickle
import traceback

import pytest

from teamgym import InfrastructureError, TaskError, call
from teamgym.model import ChatModel, ContextOverflowError, RequestRefusedError, Usage
from tests.model_server import HANG_UP, ModelServer, Response, completion

KEY = "sk-made-up-for-this-test"


def ask(answers, **settings):
    with ModelServer(answers) as server:
        return ChatModel(name="m", base_url=server.url, **settings).ask("Be brief.", "Hi"), server


def test_a_request_holds_only_what_was_set():
    reply, server = ask(["Hello"], temperature=0, extra={"seed": 3})
    assert (reply.text, reply.usage) == ("Hello", Usage(100, 10, 1))
    assert server.requests[0].keys() == {"model", "messages", "temperature", "seed"}


def test_rate_limits_server_errors_and_lost_connections_are_retried():
    reply, server = ask([HANG_UP, Response(429), Response(503), "At last"])
    assert (reply.text, len(server.requests), reply.usage.calls) == ("At last", 4, 1)


@pytest.mark.parametrize(
    ("response", "kind", "requests"),
    [
        (Response(500, "down"), InfrastructureError, 3),
        (Response(404, "no such model"), InfrastructureError, 1),
        (Response(200, "<html>"), InfrastructureError, 1),
        (Response(200, {"choices": []}), InfrastructureError, 1),
        (Response(400, {"error": {"message": "no tools here"}}), RequestRefusedError, 1),
        (Response(400, {"error": {"code": "context_length_exceeded"}}), ContextOverflowError, 1),
        (Response(400, "Rate limit: too many tokens per minute"), RequestRefusedError, 1),
        (
            Response(200, {"choices": [{"finish_reason": "error", "message": {}}]}),
            InfrastructureError,
            1,
        ),
        (Response(400, "exceeds the available context size"), ContextOverflowError, 1),
    ],
)
def test_failures_are_typed_and_only_passing_ones_are_retried(response, kind, requests):
    with ModelServer([response]) as server, pytest.raises(InfrastructureError) as caught:
        ChatModel(name="m", base_url=server.url, max_retries=2).ask("", "")
    assert (caught.type, len(server.requests)) == (kind, requests)


def test_the_key_reaches_the_server_and_nothing_else(monkeypatch):
    monkeypatch.setenv("OTHER_KEY", KEY)
    with ModelServer([f"Your key is {KEY}", Response(401, f"Bad key {KEY}")]) as server:
        model = ChatModel(name="m", base_url=server.url, api_key_env="OTHER_KEY")
        reply = model.ask("", "")
        with pytest.raises(InfrastructureError, match="refused the key in OTHER_KEY") as caught:
            model.ask("", "")
    assert server.keys == [KEY, KEY]
    assert caught.value.__context__ is None
    shown = (reply, model, pickle.dumps(model), traceback.format_exception(caught.value))
    assert KEY not in repr(shown)


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": f"http://me:{KEY}@localhost/v1"},
        {"base_url": f"http://localhost/v1?key={KEY}"},
        {"api_key_env": KEY},
        {"api_key": KEY},
    ],
)
def test_a_key_in_the_settings_is_refused_without_being_repeated(settings):
    with pytest.raises(TaskError) as caught:
        ChatModel.parse({"name": "m", **settings}, "model")
    assert KEY not in str(caught.value)


def test_a_model_with_neither_key_nor_url_is_refused(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(TaskError, match="needs a key in OPENAI_API_KEY"):
        ChatModel.parse("m", "model").check()


def test_sloppy_tool_calls_get_distinct_ids_and_text_arguments():
    body = completion(calls=[call("a"), call("b"), call("c")], usage=None)
    first, second, third = body["choices"][0]["message"]["tool_calls"]
    second["id"], second["function"]["arguments"] = first["id"], {"x": 1}
    del third["id"]
    reply, _ = ask([body])
    calls = reply.message["tool_calls"]
    assert len({each["id"] for each in calls}) == 3
    assert calls[1]["function"]["arguments"] == '{"x": 1}'
    assert reply.usage.estimated and reply.usage.tokens > 0


def test_token_ids_and_log_probabilities_are_kept():
    logprobs = {"content": [{"logprob": -0.5}, {"logprob": -1.0}]}
    body = completion("Hi", logprobs=logprobs, token_ids=[7, 8]) | {"prompt_token_ids": [1, 2]}
    reply, server = ask([body], logprobs=True)
    assert server.requests[0]["logprobs"] is True
    assert (reply.prompt_token_ids, reply.token_ids) == ([1, 2], [7, 8])
    assert reply.logprobs == [-0.5, -1.0]
