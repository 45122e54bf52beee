"""Policies and runs that several tests use. Most play the small example environment."""

import time

from teamgym import baselines, call
from teamgym.envs.base import Scripted

SHELL = "examples.shell_v0:ShellEnv"
GREET = call("write_file", path="greet.sh", content='echo "Hello, $1!"\n')


def shell_run(out, **arguments):
    return baselines.run(SHELL, out=out, **{"policy": "oracle", **arguments})


def script(*actions):
    """A factory of policies that take these actions and then finish."""

    class Script(Scripted):
        turn = -1

        def act(self, observation, info, tools):
            self.turn += 1
            return actions[self.turn] if self.turn < len(actions) else call("finish")

    return Script


def turn_of(request):
    return sum(message["role"] == "assistant" for message in request["messages"])


def seat_of(request):
    return "dev_1" if "You are dev_1" in str(request["messages"][1]["content"]) else "dev_0"


def eventually(condition, process=None):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        assert process is None or process.poll() is None, "The process ended first."
        time.sleep(0.05)
