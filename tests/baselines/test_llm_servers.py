"""The llm policy against the habits of today's servers, and against real chat templates."""

import importlib.util
import itertools
import json
import re
from pathlib import Path

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from examples.shell_v0 import ShellEnv
from teamgym import call
from teamgym.baselines import LLM, rollout
from teamgym.baselines.llm import truncation
from teamgym.model import size
from tests.baselines.scenes import GREET, script, turn_of
from tests.baselines.test_llm import FINISH, IMAGE, LONG, alone, info
from tests.model_server import ModelServer, completion, refusal
from tests.providers import MessagesServer, ResponsesServer

TEMPLATES = Path(importlib.util.find_spec("trl").origin).with_name("chat_templates")
"""TRL keeps a copy of each model's own template."""
LOOK = [call("bash", command="ls")]
TALKER = script(*[call("message", to="dev_0", text="Hello there")] * 6)


@pytest.fixture(scope="module")
def env():
    with ShellEnv(max_turns=30) as shell:
        yield shell


def reply(calls, **fields):
    body = completion(calls=calls)
    body["choices"][0]["message"] |= fields
    return body


def play(env, server, teammate="noop", **settings):
    policy = LLM(name="m", base_url=server.url, max_retries=0, **settings)()
    return rollout(env, {"dev_0": policy, "*": teammate}, 0), policy


def render(template, request):
    """The prompt's text, made as vLLM makes it."""
    jinja = ImmutableSandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"])
    jinja.filters["tojson"] = json.dumps
    messages = json.loads(json.dumps(request["messages"]))
    for message in messages:
        message["reasoning_content"] = message.get("reasoning")
        for each in message.get("tool_calls", ()):
            each["function"]["arguments"] = json.loads(each["function"]["arguments"])
    source = (TEMPLATES / f"{template}.jinja").read_text()
    return jinja.from_string(source).render(messages=messages, tools=request["tools"])


@pytest.mark.parametrize("template", ["qwen3", "qwen3_5_think", "glm4moe"])
def test_a_seat_beside_talkative_teammates_keeps_as_much_thinking_as_one_alone(env, template):
    def answer(request):
        turn = turn_of(request)
        return reply(LOOK if turn < 4 else FINISH, reasoning=f"thought-{turn}")

    prompts = []
    for teammate in ("noop", TALKER):
        with ModelServer(answer) as server:
            play(env, server, teammate)
        prompts.append(render(template, server.requests[-1]))
    assert [prompt.count("Hello there") for prompt in prompts] == [0, 4]
    assert [prompt.count("thought-") for prompt in prompts] == [4, 4]
    server.requests[-1]["messages"].append({"role": "user", "content": "News as a user's turn"})
    assert "thought-" not in render(template, server.requests[-1])


def test_whatever_the_server_sent_is_sent_back_stored_and_counted(env):
    body = reply(LOOK, reasoning="hm" * 500, reasoning_details=[{"data": "x"}], annotations=[])
    sent = body["choices"][0]["message"]
    sent["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "abc"}}
    _, requests, policy = alone(env, [body, FINISH])
    del sent["annotations"]
    assert requests[1]["messages"][2] == sent | {"content": ""}
    assert next(iter(policy.transcript)).completion == sent | {"content": ""}
    assert size([sent]) > 1000


def test_a_server_that_is_strict_about_turns_is_never_stuck():
    thought = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]

    def answer(request):
        for before, message in itertools.pairwise(request["messages"]):
            if (before["role"], message["role"]) == ("tool", "user"):
                return refusal("Unexpected role 'user' after role 'tool'")
            if not (message["content"] or message.get("tool_calls")):
                return refusal("An assistant's message needs content or tool_calls.")
        return reply(LOOK, content=thought) if turn_of(request) else completion(None)

    news = [{"type": "message", "sender": "dev_1", "text": "Hello"}]
    with ModelServer(answer) as server:
        policy = LLM(name="m", base_url=server.url)()
        for seen in (info(brief="Go"), info("No call"), info("a", events=news)):
            policy.act("Go", seen, [])
        assert len(server.requests) == 3
        policy.act("", info("b", images=[IMAGE]), [])
    assert IMAGE in str(server.requests[-1])
    assert server.requests[-1]["messages"][4]["content"] == thought


@pytest.mark.parametrize(
    "arguments", ['{"command": "echo a\necho b"}', json.dumps('{"command": "echo a\\necho b"}')]
)
def test_sloppy_arguments_run_and_the_history_shows_what_ran(env, arguments):
    body = completion(calls=LOOK)
    body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = arguments
    _, requests, _ = alone(env, [body, FINISH])
    said, result = requests[1]["messages"][2:]
    shown = json.loads(said["tool_calls"][0]["function"]["arguments"])
    assert shown == {"command": "echo a\necho b"} and result["content"].startswith("a\nb")


@pytest.mark.parametrize(("window", "noticed_at"), [(4096, 2), (10**6, None)])
def test_a_server_that_cuts_prompts_silently_is_noticed(caplog, window, noticed_at):
    def answer(request):
        tokens = len(re.findall(r"\w+|\S", " ".join(m["content"] for m in request["messages"])))
        return completion(calls=LOOK, usage=(tokens if tokens <= window else window // 2, 10))

    flags = []
    with ModelServer(answer) as server:
        policy = LLM(name="m", base_url=server.url)()
        for seen in (info(brief="Go"), *[info("word " * 2500)] * 3):
            policy.act("Go", seen, [])
            flags.append(policy.usage.truncated)
    assert (flags.index(True) if any(flags) else None) == noticed_at
    assert caplog.text.count("set `context_window`") == any(flags)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ResponsesServer, {"temperature": 0, "extra": {"max_completion_tokens": 99}}),
        (ResponsesServer, {"api": "responses", "reasoning_effort": "low", "max_tokens": 99}),
        (MessagesServer, {"api": "messages", "reasoning_effort": "low"}),
    ],
)
def test_each_api_plays_an_episode_and_gets_its_thinking_back(env, kind, settings):
    def answer(_):
        return script.pop(0)

    script = [[*LOOK, call("sync")], "No call.", "", [GREET], FINISH]
    with kind(answer) as server:
        played, policy = play(env, server, TALKER, **settings)
    last = json.dumps(server.requests[-1])
    assert (played.metrics["score"], policy.usage.completion_tokens) == (0.5, 50)
    assert last.count("Hello there") == 4 and "No call." in last
    assert last.count("thought-") == (3 if kind is ResponsesServer else 4)
    assert ('{"effort": "low"}' in last) == ("reasoning_effort" in settings)
    assert server.requests[-1].get("max_output_tokens") == (99 if kind is ResponsesServer else None)


@pytest.mark.parametrize(
    ("kind", "api"), [(ResponsesServer, "responses"), (MessagesServer, "messages")]
)
def test_each_api_gets_images(kind, api):
    with kind([LOOK]) as server:
        policy = LLM(name="m", base_url=server.url, api=api)()
        policy.act("Look", info(brief="Look"), [])
        policy.act("", info("Seen", images=[IMAGE]), [])
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    assert json.dumps(IMAGE if api == "responses" else source) in json.dumps(server.requests[1])


def test_each_turn_reads_all_of_the_last_prompt_from_anthropics_cache():
    with MessagesServer([LOOK * 15]) as server:
        policy = LLM(name="m", base_url=server.url, api="messages")()
        totals = []
        for seen in (info(brief="Go"), *[info(*["ok"] * 15)] * 3):
            policy.act("Go", seen, [])
            totals.append(policy.usage)
    assert totals[-1].cached_tokens == totals[-2].prompt_tokens > 0


def test_signed_thinking_is_left_out_once_the_history_before_it_is_cut(env):
    def answer(request):
        if len(json.dumps(request)) > 25_000:
            return refusal("prompt is too long")
        return LONG if len(server.requests) < 12 else [GREET, *FINISH]

    with MessagesServer(answer) as server:
        played, policy = play(env, server, api="messages")
    assert (played.metrics["score"], policy.overflowed) == (0.5, False)
    thoughts = [json.dumps(request).count("thought-") for request in server.requests]
    cut = next(n for n in range(1, len(thoughts)) if thoughts[n] < thoughts[n - 1])
    assert thoughts[cut + 1] == thoughts[cut] + 1


def test_a_call_that_anthropic_cut_off_is_not_run():
    use = {"type": "tool_use", "id": "toolu_1", "name": "write_file", "input": {"path": "a"}}
    with MessagesServer([{"content": [use], "stop_reason": "max_tokens"}]) as server:
        said = LLM(name="m", base_url=server.url, api="messages").ask("", "Go")
    assert ("tool_calls" in said.message, said.finish_reason) == (False, "length")


@pytest.mark.parametrize(
    ("counts", "noticed"),
    [([4000] * 12, True), ([4000 + 150 * n - 300 * (n % 2) for n in range(12)], False)],
)
def test_a_count_that_stands_still_is_noticed_and_one_that_wobbles_is_not(counts, noticed):
    baseline, found = truncation.CountedPrompt(), []
    for turns, count in enumerate(counts):
        messages = [{"role": "tool", "content": "word " * 100}] * turns
        was_cut, baseline = truncation.check(truncation.CountedPrompt(messages, count), baseline)
        found.append(was_cut)
    assert any(found) == noticed


def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning():
    def answer(request):
        if "include" in request:
            return refusal("Encrypted content is not supported with this model.")
        return "Hello"

    with ResponsesServer(answer) as server:
        assert LLM(name="m", base_url=server.url, api="responses").ask("", "Hi").text == "Hello"
