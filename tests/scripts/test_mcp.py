"""The official SDK's client plays through `teamgym mcp`."""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import threading

import httpx
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from examples.shell_v0 import ShellEnv
from teamgym import call, registry, threads
from teamgym.baselines import read_results, replay, rollout
from teamgym.envs.base import Result
from teamgym.wrappers import Record, Seat
from teamgym.wrappers.mcp import HttpServer, RemoteSeat
from tests.baselines.scenes import GREET, SHELL, eventually, script
from tests.playing import command

OVER = "Your part in this episode is over"
SLOW_TEAMMATE = """
import pathlib, time
from examples.shell_v0 import Oracle

class Slow(Oracle):
    def act(self, observation, info, tools):
        print("This line is not for the client.", flush=True)
        while not pathlib.Path({go!r}).exists():
            time.sleep(0.05)
        return super().act(observation, info, tools)
"""


@contextlib.asynccontextmanager
async def over_stdio(*words, **variables):
    arguments = ["-m", "teamgym", "mcp", *map(str, words)]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=os.environ | variables
    )
    async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


@contextlib.asynccontextmanager
async def over_http(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as client,
        streamable_http_client(url, http_client=client) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield session


async def ask(session, action):
    """Make a call, and wait for as long as its reply says to."""
    text = (await session.call_tool(action["name"], action["arguments"])).content[0].text
    if "Call `wait`" in text:
        return text + await ask(session, call("wait"))
    return text


def result_in(folder):
    eventually(lambda: (folder / "results.jsonl").exists() and read_results(folder))
    (result,) = read_results(folder)
    return result


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize(
    ("kind", "task", "options"),
    [
        ("asyncode", "cachetools", {"protocol": "single"}),
        ("swecraft", "stylesheets", {"team_size": 1}),
        ("icae", "identifier-names", {}),
        ("asuka", "expenses", {}),
    ],
)
def test_a_client_plays_each_environment_to_the_score_of_the_same_calls(
    kind, task, options, version, tmp_path
):
    name = f"{kind}_v{version}"
    with Record(registry.environment(name)(task, **options)) as env:
        score = rollout(env, "oracle", 0).metrics["score"]
    turns = [
        json.loads(s["actions"]["dev_0"]) for s in env.trajectory.steps if "dev_0" in s["actions"]
    ]
    calls = [each for turn in turns for each in (turn if isinstance(turn, list) else [turn])]
    settings = [f"--task={task}", *(f"--set={key}={value}" for key, value in options.items())]

    async def play():
        async with over_stdio(name, *settings, "--out", tmp_path) as session:
            offered = {tool.name for tool in (await session.list_tools()).tools}
            assert offered == {"brief", "wait"} | {
                tool["function"]["name"] for tool in env.trajectory.header["tools"]["dev_0"]
            }
            assert env.trajectory.header["observations"]["dev_0"] in await ask(
                session, call("brief")
            )
            return [await ask(session, each) for each in calls]

    assert OVER in asyncio.run(play())[-1]
    result = result_in(tmp_path)
    assert result.metrics["score"] == pytest.approx(score, rel=0.01) and score > 0.9
    assert result.clock == "wall" and "mcp" in result.policy
    assert ("turns_left" in env.trajectory.header["infos"]["dev_0"]) == (version == 1)


def test_the_episode_is_scored_after_its_client_has_hung_up_and_killed_the_server(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_TEAMMATE.format(go=str(tmp_path / "go")))
    words = [SHELL, "--teammates", "slow:Slow", "--out", tmp_path / "out"]

    async def play():
        async with over_stdio(*words, PYTHONPATH=str(tmp_path)) as session:
            assert "You are dev_0" in await ask(session, GREET)

    try:
        asyncio.run(play())
        assert not read_results(tmp_path / "out")
    finally:
        (tmp_path / "go").touch()
    result = result_in(tmp_path / "out")
    assert result.team_return == 1 and replay(tmp_path / "out" / result.trajectory) is None


def test_a_team_of_two_plays_over_http_and_neither_can_be_the_other(tmp_path):
    async def play(first, second):
        async with httpx.AsyncClient(trust_env=False) as client:
            for headers in ({}, {"Authorization": f"Bearer {first['token']}"}):
                assert (await client.post(second["url"], headers=headers)).status_code == 401
        async with (
            over_http(first["url"], first["token"]) as one,
            over_http(second["url"], second["token"]) as two,
        ):
            assert "You are dev_0" in await ask(one, call("brief"))
            assert "You are dev_1" in await ask(two, call("brief"))
            await ask(one, GREET)
            assert "Hello" not in await ask(two, call("bash", command="cat greet.sh"))
            waiting = asyncio.create_task(ask(two, call("wait")))
            await ask(one, call("message", to="dev_1", text="Mine is ready"))
            assert "[message from dev_0] Mine is ready" in await waiting
            path, text = list(ShellEnv().task.manifest.reference.items())[1]
            await ask(two, call("write_file", path=path, content=text))
            assert "Published greet.sh" in await ask(one, call("finish"))
            assert OVER in await ask(one, call("bash", command="true"))
            assert OVER in await ask(two, call("finish"))

    line = [sys.executable, "-m", "teamgym", "mcp", SHELL, "--http", "--out", tmp_path]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as server:
        try:
            first, second = (json.loads(server.stdout.readline()) for _ in range(2))
            assert first["url"].startswith("http://127.0.0.1:")
            asyncio.run(play(first, second))
            assert server.wait(120) == 0
        finally:
            server.kill()
    assert result_in(tmp_path).team_return == 1


@contextlib.contextmanager
def served(clock="wall", teammate="noop", env_type=ShellEnv, **settings):
    """dev_0 over HTTP, in this process. Gives its address, and the episode's end to come."""
    with env_type() as env:
        seat = RemoteSeat(env.tools("dev_0"), **settings)
        server = HttpServer({"dev_0": seat})
        serving = threads.start(server.serve)
        played = threads.start(rollout, env, {"dev_0": seat, "*": teammate}, 0, clock=clock)
        try:
            yield vars(server.addresses["dev_0"]), played, env
        finally:
            seat.leave()
            server.stop()
            serving.result()
            played.result()


@pytest.mark.parametrize("clock", ["steps", "wall"])
def test_a_long_call_returns_in_time_and_waiting_for_it_costs_no_turn(clock):
    held = call("bash", command="until [ -e /tmp/go ]; do sleep 0.02; done; echo released")

    async def play(address, env):
        async with over_http(**address) as session:
            await ask(session, call("brief"))
            folder = env.episode.runtime.sandboxes["dev_0"].folder
            for action in (held, call("wait")):
                reply = await session.call_tool(action["name"], action["arguments"])
                assert "Call `wait`" in reply.content[0].text and not reply.isError
            early = await session.call_tool("bash", {"command": "touch early"})
            assert early.isError and early.content[0].text.startswith("Not run")
            (folder / "tmp" / "go").touch()
        async with over_http(**address) as session:
            assert "released" in await ask(session, call("wait"))
            assert "You are dev_0" in await ask(session, call("brief"))
            assert "Bad arguments for bash" in await ask(session, call("bash", cmd="ls"))
            assert "Did you mean 'bash'" in await ask(session, call("bsh"))
            assert "Nothing to publish" in await ask(session, call("finish"))

    with served(clock, script(), patience=0.3) as (address, played, env):
        asyncio.run(play(address, env))
        assert played.result().metrics["turns"]["dev_0"] == 3


def test_a_call_that_leaves_the_seat_waiting_returns_at_once_and_is_not_repeated():
    released = threading.Event()

    class Resting(ShellEnv.episode_type):
        def sync(self, agent, repo=None):
            self.pause(agent, asleep=True)
            return Result("Resting.", images=["data:image/png;base64,AAAA"])

    class RestingEnv(ShellEnv):
        episode_type = Resting

    @Seat.player
    def teammate(seat):
        released.wait(120)
        seat.call("message", to="dev_0", text="Wake up")

    async def play(address):
        async with over_http(**address) as session:
            await ask(session, call("brief"))
            text, image = (await session.call_tool("sync", {})).content
            assert (image.mimeType, image.data) == ("image/png", "AAAA")
            assert text.text.startswith("Resting.\n\nYou are now waiting.")
            released.set()
            assert await ask(session, call("wait")) == "[message from dev_1] Wake up"

    with served(teammate=teammate, env_type=RestingEnv) as (address, _, _):
        asyncio.run(play(address))


def test_a_silent_player_has_left_and_its_work_is_handed_in():
    async def play(address):
        async with over_http(**address) as session:
            await ask(session, GREET)

    with served(idle_timeout=0.2) as (address, played, _):
        asyncio.run(play(address))
        assert played.result(120).metrics["score"] == 0.5


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--agent", "dev_9"], "Unknown agent 'dev_9'"),
        (["--teammates", "orcale"], "Did you mean 'oracle'"),
    ],
)
def test_a_bad_request_is_refused_on_standard_error(words, said, tmp_path):
    done = command("mcp", SHELL, *words, "--out", tmp_path / "out", input="")
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr
