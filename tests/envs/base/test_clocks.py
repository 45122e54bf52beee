"""Agents at their own pace. No test here measures time: each waits for an event instead."""

import json
import pickle
import random
import threading
import time

import pytest

from examples.shell_v0 import ShellEnv
from teamgym import TaskError, call, registry
from teamgym.baselines import LLM, replay, rollout
from teamgym.envs import asyncode_v0
from teamgym.envs.base import players
from teamgym.envs.base.clock import Clock
from teamgym.envs.base.timed_loop import CONTINUE
from teamgym.envs.base.timed_teams import team_for
from teamgym.wrappers import Record, Seat
from tests.baselines.scenes import GREET, script, seat_of, turn_of
from tests.model_server import ModelServer
from tests.playing import statuses

TIMED = ["wall", "tokens"]
PUBLISH, SYNC, WAIT = call("publish", message="Mine"), call("sync"), call("wait")


def bash(command):
    return call("bash", command=command)


def say(to, text="Hello"):
    return call("message", to=to, text=text)


def moves(trajectory, agent):
    return [step["time"] for step in trajectory.steps if agent in step["actions"]]


def test_a_fast_policy_plays_all_its_turns_while_a_slow_one_thinks():
    fast_is_done, heard = threading.Event(), []

    @Seat.player
    def fast(seat):
        for number in range(3):
            seat.act([bash("true"), say("dev_1", f"note {number}")])
        fast_is_done.set()

    @Seat.player
    def slow(seat):
        assert fast_is_done.wait(120)
        heard.append(seat.act(WAIT))  # News that came while it thought ends the wait at once.

    with Record(ShellEnv()) as env:
        rollout(env, {"dev_0": fast, "dev_1": slow}, 0, clock="wall")
    assert [f"note {number}" in heard[0] for number in range(3)] == [True] * 3
    assert replay(env.trajectory) is None


@pytest.mark.parametrize("before", [[], [SYNC]])
def test_a_long_command_holds_up_no_other_agent(before):
    @Seat.player
    def other(seat):
        while "dev_0" not in str(seat.info["events"]):
            seat.act(WAIT)
        seat.act([GREET, bash("true"), PUBLISH])
        (folder / "tmp" / "go").touch()

    def blocked(env, agent):
        nonlocal folder
        folder = env.episode.runtime.sandboxes[agent].folder
        held = bash("until [ -e /tmp/go ]; do sleep 0.02; done")
        return script([say("dev_1"), *before, held, SYNC, bash("cat greet.sh")])(env, agent)

    folder, seen = None, []
    with ShellEnv(command_timeout=60) as env:
        team = {"dev_0": blocked, "dev_1": other}
        rollout(env, team, 0, clock="wall", on_step=lambda o: seen.extend(o[4]["dev_0"]["results"]))
    assert all(result["ok"] for result in seen) and "Hello, $1" in seen[-2]["text"]


def test_an_agent_is_busy_until_its_whole_turn_is_done_and_then_sees_all_of_it():
    with ShellEnv() as env:
        env.reset(seed=0, options={"clock": "wall"})
        outcome = env.step({"dev_0": [bash("echo one"), say("dev_1"), bash("echo two")]})
        assert statuses(outcome) == {"dev_0": "busy", "dev_1": "busy"}
        assert env.step({"dev_0": CONTINUE}).observations == {"dev_0": "", "dev_1": ""}
        outcome = env.step({"dev_0": CONTINUE})
        assert statuses(outcome) == {"dev_0": "active", "dev_1": "busy"}
        assert outcome.observations["dev_0"] == "one\n\n\nSent to dev_1.\n\ntwo\n"
        assert env.metrics()["turns"] == {"dev_0": 1, "dev_1": 0}
        assert "[message from dev_0] Hello" in env.step({"dev_1": SYNC}).observations["dev_1"]


def test_ending_an_episode_hands_in_what_a_running_command_writes():
    with Record(ShellEnv()) as env:
        env.reset(seed=0, options={"clock": "wall"})
        env.step({"dev_0": bash("sleep 0.2; echo 'echo \"Hello, $1!\"' > greet.sh")})
        assert env.end().rewards["dev_1"] == 0.5
    assert replay(env.trajectory) is None


def test_virtual_time_follows_from_tokens_and_the_costs_of_tools():
    def worker(tokens):
        @Seat.player
        def loop(seat):
            for action in (bash("true"), SYNC, GREET):
                seat.charge(1000, tokens)
                seat.act(action)
            seat.charge(1000, tokens)

        return loop

    with Record(ShellEnv()) as env:
        team = {"dev_0": worker(10), "dev_1": worker(100)}
        played = rollout(env, team, 0, clock="tokens:rate=10,sync=2")
    assert moves(env.trajectory, "dev_0") == [1, 1 + 5 + 1, 7 + 2 + 1, 10 + 0.5 + 1]
    assert moves(env.trajectory, "dev_1") == [10, 25, 37, 47.5]
    assert played.metrics["seconds"] == 47.5 and played.metrics["tokens"]["dev_1"] == 4400


@pytest.mark.parametrize("budget", [None, 800])
def test_random_delays_in_the_server_change_nothing_under_tokens(budget):
    def play(delays):
        def answer(request):
            time.sleep(delays.random() * 0.04)
            seat, turn = seat_of(request), turn_of(request)
            work = [bash(f"echo {seat} {turn} >> shared.txt"), PUBLISH, say("all", f"turn {turn}")]
            if turn >= 5:
                return [call("finish")]
            return [SYNC, *work] if seat == "dev_0" else work[turn % 2 :]

        with ModelServer(answer) as server, Record(ShellEnv(message_delay=3)) as env:
            model = LLM(name="m", base_url=server.url)
            rollout(env, model, 0, clock="tokens", token_budget=budget)
        # A call's id is the server's running count, which is all that its delays decide.
        for step in env.trajectory.steps:
            step["actions"] = list(step["actions"] or ())
            step["infos"] = {agent: info["events"] for agent, info in step["infos"].items()}
        return json.dumps(env.trajectory.steps)

    first, *others = (play(random.Random(seed)) for seed in range(3))
    assert others == [first, first] and "message from dev_1" in first


@pytest.mark.parametrize("clock", TIMED)
def test_a_message_delay_is_in_seconds_and_wakes_a_team_that_is_all_asleep(clock):
    team = {"dev_0": script([say("dev_1"), WAIT]), "dev_1": script(WAIT)}
    with Record(ShellEnv(message_delay=1)) as env:
        rollout(env, team, 0, clock=clock)
    sent = moves(env.trajectory, "dev_0")[0]
    (got,) = [s["time"] for s in env.trajectory.steps if "Hello" in s["observations"]["dev_1"]]
    assert got >= sent + 1 - 1e-6 and (clock == "wall" or got == pytest.approx(sent + 1))
    assert replay(env.trajectory) is None


@pytest.mark.parametrize("clock", TIMED)
def test_the_backstop_counts_one_agents_turns(clock):
    with ShellEnv(max_cycles=4) as env:
        played = rollout(env, script(*[None] * 9), 0, clock=clock)
    assert played.end_reason == "max_cycles" and max(played.metrics["turns"].values()) == 4


@pytest.mark.parametrize("clock", TIMED)
def test_a_fork_and_a_snapshot_go_on_from_the_middle_of_a_turn(clock):
    def play_out(env, team):
        while env.agents:
            team.step(env)
        assert replay(env.trajectory) is None
        return env.metrics() if clock == "tokens" else env.metrics()["score"]

    slow = [bash("sleep 0.1; echo 'echo \"Hello, $1!\"' > draft"), SYNC, bash("mv draft greet.sh")]
    with Record(ShellEnv()) as env, Record(ShellEnv()) as restored:
        start = env.reset(seed=0, options={"clock": clock})
        seated = players.seat(env.unwrapped, {"dev_0": script(slow), "*": "oracle"}, env.agents)
        team = team_for(env, seated, *start)
        while env.view.activities["dev_0"].phase != "running":
            team.step(env)
        restored.restore(pickle.loads(pickle.dumps(env.snapshot())))
        with env.fork() as fork:
            copies = [play_out(fork, team.fork()), play_out(restored, team.fork())]
        assert copies == [play_out(env, team)] * 2 and env.metrics()["score"] == 1


def test_a_restore_shows_a_thinking_agent_its_observation_again():
    with ShellEnv() as env:
        briefs, _ = env.reset(seed=0, options={"clock": "tokens"})
        env.step({"dev_0": bash("true")})
        start = env.restore(env.snapshot())
        assert start.observations == {"dev_0": "", "dev_1": briefs["dev_1"]}
        assert statuses(start) == {"dev_0": "busy", "dev_1": "active"}


@pytest.mark.parametrize("clock", TIMED)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("asyncode", {"protocol": "async_manager"}),
        ("asyncode", {"drift": True, "message_delay": 1}),
        ("icae", {"team_size": 2}),
    ],
)
def test_real_rules_are_solved_and_replay(name, options, clock):
    with Record(registry.environment(name)(**options)) as env:
        assert rollout(env, "oracle", 0, clock=clock).metrics["score"] == 1
    assert replay(env.trajectory) is None


def erratic(env, agent):
    """Edits a file that others edit too, in commands of uneven length among all the other tools."""
    stream = random.Random(f"{env.view.seed} {agent}")
    path = env.task.files_of(["dev_0"])[0]

    def any_call():
        edit = bash(f"sleep 0.0{stream.randrange(4)}; echo '# {stream.random()}' >> {path}")
        assign = call("assign", agent=f"dev_{stream.randrange(2)}", text="Go on")
        return stream.choice([edit, edit, edit, PUBLISH, SYNC, WAIT, say("all"), assign])

    return script(*([any_call() for _ in range(3)] for _ in range(9)))(env, agent)


@pytest.mark.parametrize("protocol", ["async_peers", "async_manager"])
def test_any_interleaving_replays(protocol):
    with Record(asyncode_v0.parallel_env(protocol=protocol, max_turns=6, checks="final")) as env:
        rollout(env, erratic, 0, clock="wall")
    assert any(step["continued"] for step in env.trajectory.steps)
    assert replay(env.trajectory) is None


def test_equal_clocks_have_one_name():
    assert str(Clock.parse("tokens:rate=50.0")) == "tokens"
    assert str(Clock.parse("tokens:rate=20.0, bash=1.5")) == "tokens:bash=1.5,rate=20"


@pytest.mark.parametrize(
    ("clock", "said"),
    [
        ("token", "Did you mean 'tokens'"),
        ("wall:rate=1", "Only the clock tokens"),
        ("tokens:rate=0", "KEY=NUMBER"),
        ("tokens:rate=nan", "KEY=NUMBER"),
        ("tokens:bsh=1", "Did you mean 'bash'"),
    ],
)
def test_a_bad_clock_is_refused(clock, said):
    with ShellEnv() as env, pytest.raises(TaskError, match=said):
        rollout(env, "noop", clock=clock)


def test_time_never_goes_back():
    with ShellEnv() as env:
        env.reset(options={"clock": "wall"})
        env.set_time(2)
        with pytest.raises(TaskError, match="can't be set to 1"):
            env.set_time(1)
