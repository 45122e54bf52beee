"""`teamgym serve` on loopback, with OpenEnv's own client."""

import contextlib
import os
import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from openenv.core import GenericEnvClient
from starlette.testclient import TestClient
from typer.testing import CliRunner

from teamgym import TaskError, call
from teamgym.scripts.main import app
from teamgym.wrappers import openenv
from tests.baselines.scenes import GREET, SHELL, eventually

TOKEN = "a-token-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def url():
    line = [sys.executable, "-m", "teamgym", "serve", SHELL, "--port", "0", "--sessions", "3"]
    variables = os.environ | {"TEAMGYM_TOKEN": TOKEN}
    with subprocess.Popen(line, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            yield address
        finally:
            server.send_signal(signal.SIGINT)


def connect(url, headers=BEARER):
    return GenericEnvClient(url, 600, 600, headers=headers).sync()


def admitted(url, stack):
    """A session, once the server has freed those of earlier tests."""
    clients = []

    def attempt():
        with contextlib.suppress(Exception):
            (client := stack.enter_context(connect(url))).state()
            clients.append(client)
        return clients

    eventually(attempt)
    return clients[0]


@pytest.fixture
def session(url):
    with contextlib.ExitStack() as stack:
        yield lambda: admitted(url, stack)


def test_sessions_run_side_by_side_and_apart(session, url):
    def play(client, first):
        assert "You are dev_0" in client.reset(task="greeting", seed=1).observation["text"]
        rewards = [client.step(first).reward]
        assert client.state()["step_count"] == 1
        last = client.step({"role": "assistant", "tool_calls": [call("finish")]})
        assert last.done
        return sum(rewards) + last.reward

    clients = [session() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(play, clients, [GREET, call("sync"), GREET])) == [1, 0.5, 1]
    with pytest.raises(Exception, match=r"capacity|received 1000"), connect(url) as extra:
        extra.reset()


def test_an_agents_mistake_is_an_observation_and_a_trainers_is_an_error(session):
    client = session()
    with pytest.raises(RuntimeError, match="reset first"):
        client.step(GREET)
    with pytest.raises(RuntimeError, match="Unknown task"):
        client.reset(task="examples/shell_tasks/greeting")
    with pytest.raises(RuntimeError, match="Did you mean 'task'"):
        client.reset(tsak="greeting")
    client.reset()
    assert "Did you mean 'bash'" in client.step(call("bassh")).observation["text"]
    assert 'has no "name"' in client.step({"command": "ls"}).observation["text"]


@pytest.mark.parametrize("headers", [None, {"Authorization": "Bearer wrong"}])
def test_a_client_without_the_token_is_refused(url, headers):
    with pytest.raises(ConnectionError, match="403"), connect(url, headers):
        pass


def test_without_a_token_only_local_programs_are_answered():
    def status(client="127.0.0.1", host="localhost", **headers):
        """In this process: the addresses are only labels."""
        local = TestClient(openenv.app(SHELL), f"http://{host}", client=(client, 1))
        return local.get("/health", headers=headers).status_code

    assert status() == 200
    assert status(client="192.0.2.1") == status(host="example.test") == 403
    assert status(origin="http://example.test") == 403


@pytest.mark.parametrize(("token", "message"), [("", "needs a token"), ("short", "16 or more")])
def test_another_address_needs_a_token(token, message, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It would listen."))
    words = ["serve", SHELL, "--host", "0.0.0.0"]
    error = CliRunner().invoke(app, words, env={"TEAMGYM_TOKEN": token}).exception
    assert isinstance(error, TaskError) and message in str(error)


def test_the_example(url, monkeypatch, capsys):
    monkeypatch.setenv("TEAMGYM_TOKEN", TOKEN)
    monkeypatch.setattr(sys, "argv", ["openenv_client.py", url])
    runpy.run_path("examples/openenv_client.py")
    printed = capsys.readouterr().out
    assert "greet.sh" in printed and "score: 0.5" in printed
