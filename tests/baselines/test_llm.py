import asyncio
import json
import threading

import pytest

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import LLM, replay, rollout
from teamgym.baselines.llm import Transcript, text_calls
from teamgym.envs import asyncode_v0
from teamgym.model import size
from teamgym.wrappers import Record
from tests.baselines.scenes import GREET, seat_of, turn_of
from tests.model_server import ModelServer, Response, completion, refusal

FINISH = [call("finish")]
LONG = [call("bash", command="seq 1000")]
TOO_LONG = Response(400, {"error": {"message": "This model's maximum context length is 9."}})
IMAGE = "data:image/png;base64,AAAA"


@pytest.fixture(scope="module")
def env():
    with ShellEnv(max_turns=30) as shell:
        yield shell


def alone(env, answer, **settings):
    """A model plays dev_0. Returns the rollout, the requests and the policy."""
    with ModelServer(answer) as server:
        policy = LLM(name="m", base_url=server.url, **settings)()
        return rollout(env, {"dev_0": policy, "*": "noop"}, 0), server.requests, policy


def info(*texts, images=(), **more):
    return {"results": [{"text": t, "images": list(images)} for t in texts], "events": [], **more}


def test_several_native_calls_in_one_reply_each_get_their_result(env):
    first = [GREET, call("bash", command="sh greet.sh Bo"), call("nonsense")]
    played, requests, _ = alone(env, [first, FINISH])
    results = {m["tool_call_id"]: m["content"] for m in requests[1]["messages"][3:6]}
    assert "Hello, Bo!" in results["id1"] and "Unknown tool" in results["id2"]
    assert requests[0]["tools"] == env.tools("dev_0")
    assert played.metrics["score"] == 0.5
    assert played.metrics["tokens"] == {"dev_0": 220, "dev_1": 0}


def test_the_text_format_needs_no_tool_support(env):
    written = (
        "I'll write it.\n<function=write_file>\n<parameter=path>greet.sh</parameter>\n"
        '<parameter=content>\necho "Hello, $1!"\n</parameter>\n</function>'
        "<function=read_file><parameter=path>greet.sh</parameter>"
        "<parameter=start_line>1</parameter></function>"
    )
    answers = [
        written,
        "<function=bash><parameter=command>rm greet",
        "<function=finish></function>",
    ]
    played, requests, _ = alone(env, answers, tool_format="text")
    system, *rest = requests[-1]["messages"]
    assert played.metrics["score"] == 0.5
    assert "tools" not in requests[0] and "edit_file: Replace one passage" in system["content"]
    assert [m["role"] for m in rest] == ["user", "assistant", "user", "assistant", "user"]
    assert 'echo "Hello, $1!"' in rest[2]["content"]
    assert text_calls.EXAMPLE in rest[4]["content"]


def test_text_values_keep_the_type_that_the_tool_wants(env):
    text = (
        "<think><function=finish></function></think><function=read_file>"
        "<parameter=path>12</parameter><parameter=start_line>12</parameter></function>"
    )
    expected = call("read_file", path="12", start_line=12)
    assert text_calls.parse(text, env.tools("dev_0")) == [expected]


def test_a_models_mistakes_cost_a_turn_and_leave_a_history_that_servers_accept(env):
    cut_off = completion(calls=[call("bash")])
    cut_off["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = '{"command": "l'
    too_many = [call("bash", command="true")] * (env.options.limits.calls + 1)
    answers = ["Hmm \ud83d", completion(None), cut_off, too_many, FINISH]
    played, requests, _ = alone(env, answers)
    history = requests[-1]["messages"]
    assert played.metrics["turns"]["dev_0"] == 5
    assert "no complete tool call" in requests[1]["messages"][-1]["content"]
    assert "not valid JSON" in requests[3]["messages"][-1]["content"]
    assert "the limit is" in history[-1]["content"]
    for each in (each for message in history for each in message.get("tool_calls", ())):
        json.loads(each["function"]["arguments"])


def test_only_active_seats_are_asked_and_a_waking_one_misses_nothing(env):
    def answer(request):
        plans = {
            "dev_0": [[call("wait")], FINISH],
            "dev_1": [LONG, LONG, [call("message", to="dev_0", text="Wake up")], FINISH],
        }
        return plans[seat_of(request)][turn_of(request)]

    with ModelServer(answer) as server:
        rollout(env, LLM(name="m", base_url=server.url), 0)
    sleeper = [request for request in server.requests if seat_of(request) == "dev_0"]
    assert (len(sleeper), len(server.requests)) == (2, 6)
    assert sleeper[1]["messages"][-1]["content"] == "Waiting.\n\n[message from dev_1] Wake up"


def test_the_seats_calls_overlap_and_each_seat_has_its_own_model(env):
    together = threading.Barrier(2, timeout=120)
    with ModelServer(lambda _: (together.wait(), FINISH)[1]) as server:
        team = {a: LLM(name=a, base_url=server.url, max_retries=0) for a in env.possible_agents}
        rollout(env, team, 0)
    assert sorted((seat_of(r), r["model"]) for r in server.requests) == [(a, a) for a in team]


@pytest.mark.parametrize(
    ("window", "too_long"), [(None, TOO_LONG), (5000, TOO_LONG), (None, refusal("Zu lang."))]
)
def test_a_long_episode_stays_within_the_context_window(env, window, too_long):
    accepted, refused = [], []

    def answer(request):
        tokens = size(request["messages"], request["tools"]) // 2
        (refused if tokens > 5000 else accepted).append(request["messages"])
        if tokens > 5000:
            return too_long
        calls = LONG if len(accepted) < 20 else [GREET, *FINISH]
        return completion(calls=calls, usage=(tokens, 10))

    played, _, policy = alone(env, answer, context_window=window, max_tokens=100)
    assert (played.metrics["score"], policy.overflowed) == (0.5, False)
    assert not policy.usage.truncated
    assert len(refused) == (0 if window else 1)
    assert accepted[-1][1]["content"].startswith("You are dev_0")
    assert "turns are left out" in accepted[-1][1]["content"]
    assert "\n1000" in accepted[-1][-1]["content"]
    stored = Transcript(**json.loads(json.dumps(policy.transcript.stored())))
    assert [sample.prompt for sample in stored] == accepted


def test_an_agent_that_still_overflows_is_scored_on_what_it_has(env):
    played, requests, policy = alone(env, [[GREET, *LONG], TOO_LONG])
    assert (played.metrics["score"], played.end_reason) == (0.5, "finished")
    assert policy.overflowed and len(requests) < 10


@pytest.mark.parametrize(
    ("settings", "advice"),
    [({}, "Lower `max_tokens`.*length is 9"), ({"context_window": 90}, "Raise `context_window`")],
)
def test_a_first_prompt_that_does_not_fit_is_an_error_and_no_zero(env, settings, advice):
    with pytest.raises(TaskError, match=advice):
        alone(env, [TOO_LONG], **settings)


@pytest.mark.parametrize("first", [LONG, [call("bash", command="true")]])
def test_a_refusal_that_no_cut_cures_is_an_error_and_no_zero(env, first):
    with pytest.raises(InfrastructureError, match="Flagged"):
        alone(env, [first, refusal("Flagged")])


def test_an_agent_that_overflowed_can_be_given_another_round():
    def answer(request):
        if "assign" not in json.dumps(request["tools"]):
            return TOO_LONG if turn_of(request) else [call("bash", command="true")]
        again = [call("assign", agent="dev_0", text="Go"), call("wait")]
        return again if turn_of(request) < 2 else FINISH

    with (
        ModelServer(answer) as server,
        asyncode_v0.parallel_env(protocol="async_manager") as managed,
    ):
        played = rollout(managed, LLM(name="m", base_url=server.url), 0)
    assert (played.metrics["turns"]["dev_0"], played.end_reason) == (3, "finished")


def test_a_token_budget_hands_work_in_and_the_episode_replays(env):
    recorded = Record(env)
    with ModelServer([[GREET]]) as server:
        played = rollout(recorded, LLM(name="m", base_url=server.url), 0, token_budget=300)
    assert (played.end_reason, len(server.requests)) == ("token_budget", 4)
    assert played.returns["dev_0"] == played.metrics["score"] == 0.5
    assert replay(recorded.trajectory) is None


def test_a_new_brief_starts_a_fresh_conversation_and_a_fork_keeps_its_own():
    with ModelServer([LONG]) as server:
        policy = LLM(name="m", base_url=server.url)()
        policy.act("First", info(brief="First"), [])
        fork = policy.fork()
        policy.act("a", info("a"), [])
        fork.act("b", info("b"), [])
        policy.act("Second", info("c", brief="Second"), [])
    told = [[m["content"] for m in r["messages"][1:] if m["content"]] for r in server.requests]
    assert told == [["First"], ["First", "a"], ["First", "b"], ["Second"]]
    assert (len(list(policy.transcript)), len(list(fork.transcript))) == (3, 2)


@pytest.mark.parametrize(
    "blind",
    [refusal("This is not a multimodal model."), refusal("No endpoints take image input", 404)],
)
def test_images_follow_their_results_until_a_server_refuses_them(blind):
    with ModelServer([LONG, LONG, blind, LONG]) as server:
        policy = LLM(name="m", base_url=server.url)()
        policy.act("Look", info(brief="Look"), [])
        for _ in range(2):
            policy.act("Seen", info("Seen", images=[IMAGE]), [])
    assert server.requests[1]["messages"][-1]["content"][1]["image_url"] == {"url": IMAGE}
    assert [IMAGE in str(request) for request in server.requests] == [False, True, True, False]


def test_the_bare_name_says_what_is_missing(env):
    with pytest.raises(TaskError, match="needs a model"):
        rollout(env, "llm")


def test_the_coroutine_asks_as_act_does_and_a_cancelled_turn_leaves_no_trace():
    asked, release = threading.Event(), threading.Event()

    def answer(request):
        if "abandoned" in str(request):
            asked.set()
            release.wait(120)
        return LONG

    async def play(policy):
        await policy.aact("Go", info(brief="Go"), [])
        turn = asyncio.create_task(policy.aact("", info("abandoned"), []))
        await asyncio.to_thread(asked.wait, 120)
        turn.cancel()
        await asyncio.wait([turn])
        release.set()
        return await policy.aact("", info("kept"), [])

    with ModelServer(answer) as server:
        blocking, awaited = (LLM(name="m", base_url=server.url)() for _ in range(2))
        blocking.act("Go", info(brief="Go"), [])
        assert blocking.act("", info("kept"), []) == asyncio.run(play(awaited))
    assert (blocking.transcript, blocking.usage) == (awaited.transcript, awaited.usage)


@pytest.mark.parametrize(
    ("response", "kind", "said"),
    [
        (refusal("tools need --enable-auto-tool-choice"), TaskError, "tool_format=text"),
        (TOO_LONG, TaskError, "`max_tokens` leaves no room"),
        (refusal("No such model", 404), InfrastructureError, "No such model"),
    ],
)
def test_a_probe_names_what_is_wrong(response, kind, said):
    with ModelServer([response], script_probes=True) as server, pytest.raises(kind, match=said):
        LLM(name="m", base_url=server.url, max_tokens=7).probe()
    (request,) = server.requests
    assert request["max_tokens"] == 7 and request["tools"]
