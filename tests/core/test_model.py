import asyncio
import json
import pickle
import threading
import traceback

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from teamgym import InfrastructureError, TaskError, call
from teamgym.model import ChatModel, ContextOverflowError, RequestRefusedError, Usage, tool_calls
from tests.model_server import HANG_UP, ModelServer, Response, completion, refusal

KEY = "sk-made-up-for-this-test"
TOO_LONG = "Input length 9 exceeds the maximum allowed length"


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
            3,
        ),
        (Response(200, {"error": {"code": 400, "message": "No."}}), RequestRefusedError, 1),
        (Response(200, {"error": {"code": 400, "message": TOO_LONG}}), ContextOverflowError, 1),
        (refusal(TOO_LONG), ContextOverflowError, 1),
        (refusal("input length and `max_tokens` exceed context limit"), ContextOverflowError, 1),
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


def test_an_error_under_status_200_is_retried():
    reply, server = ask([{"error": {"code": 502, "message": "Upstream failed"}}, "At last"])
    assert (reply.text, len(server.requests)) == ("At last", 2)


def test_a_request_is_put_as_the_model_needs_it_and_that_is_remembered(caplog):
    def answer(request):
        if "max_tokens" in request:
            return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in request:
            return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
        return "Hello"

    with ModelServer(answer) as server:
        for _ in range(2):
            ChatModel(name="m", base_url=server.url, max_tokens=9, temperature=0).ask("", "Hi")
    assert [each.get("max_completion_tokens") for each in server.requests] == [None, 9, 9, 9]
    assert caplog.text.count("takes no `temperature`") == 1


@pytest.mark.parametrize(
    "words", ["temperature must be at most 2", "Unsupported: max_tokens, max_completion_tokens"]
)
def test_a_setting_that_no_rewording_helps_is_an_error(words):
    with pytest.raises(RequestRefusedError, match=words):
        ask([refusal(words)], temperature=3, max_tokens=9)


def test_a_field_that_the_server_does_not_take_back_is_left_out(caplog):
    def answer(request):
        if "reasoning_content" in str(request):
            return refusal("messages.1: property 'reasoning_content' is unsupported")
        return "Hello"

    said = {"role": "assistant", "content": "A", "reasoning_content": "B", "signature": "C"}
    with ModelServer(answer) as server:
        ChatModel(name="m", base_url=server.url).complete([said, {"role": "user", "content": "D"}])
    assert server.requests[1]["messages"][0].keys() == {"role", "content", "signature"}
    assert "reasoning_content" in caplog.text


@pytest.mark.parametrize(
    ("settings", "url", "path"),
    [
        ({}, None, "/responses"),
        ({"extra": {"seed": 0}}, None, "/chat/completions"),
        ({"api": "messages"}, "https://api.anthropic.com/v1", "/messages"),
        ({"base_url": "https://api.anthropic.com/v1"}, "https://api.anthropic.com/v1", "/messages"),
    ],
)
def test_a_provider_gets_its_own_api_and_its_own_key(monkeypatch, settings, url, path):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, name)
    attempts = ChatModel(name="m", **settings)._attempts([], [])  # It sends nothing.
    assert (attempts.server.url, attempts.request().path) == (url, path)
    assert (attempts.server.key == "ANTHROPIC_API_KEY") == ("api" in settings)


def test_one_event_loop_keeps_to_its_connections():
    together, waiting, most = threading.Barrier(4, timeout=120), [], []

    def answer(request):
        waiting.append(request)
        together.wait()
        most.append(len(waiting))
        together.wait()
        waiting.remove(request)
        return request["messages"][0]["content"]

    async def ask_all(model):
        asked = (model.acomplete([{"role": "user", "content": str(n)}]) for n in range(12))
        return [reply.text for reply in await asyncio.gather(*asked)]

    with ModelServer(answer) as server:
        model = ChatModel(name="m", base_url=server.url, max_connections=4)
        for _ in range(2):  # A second loop can't use the first one's client.
            assert asyncio.run(ask_all(model)) == list(map(str, range(12)))
    assert max(most) == 4


@hypothesis_settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.dictionaries(st.text(max_size=5), st.text() | st.integers(), max_size=3), st.text())
def test_arguments_mean_the_same_however_a_server_encodes_them(arguments, junk):
    arguments["lines"] = "a\nb"
    text = json.dumps(arguments)
    forms = [arguments, text, json.dumps(text), text.replace('"a\\nb"', '"a\nb"'), junk]
    calls = tool_calls.normalised({"function": {"arguments": form}} for form in forms)
    sent_back = [json.loads(tool_calls.resendable(c)["function"]["arguments"]) for c in calls]
    assert sent_back[:-1] == [arguments] * 4 and isinstance(sent_back[-1], dict)
