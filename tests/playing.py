"""Short ways to act in tests."""

import subprocess
import sys

from teamgym import call


def act(env, agent, name, /, **arguments):
    """One call by one agent. Returns its result."""
    return env.step({agent: call(name, **arguments)})[4][agent]["results"][-1]


def sh(env, agent, command):
    return act(env, agent, "bash", command=command)["text"]


def statuses(outcome):
    return {agent: info["status"] for agent, info in outcome[-1].items()}


def events(outcome, agent, kind):
    return [event for event in outcome[-1][agent]["events"] if event["type"] == kind]


def solve(env, agent):
    """The calls that write the reference for an agent's files."""
    return [
        call("write_file", path=path, content=env.task.reference[path].data.decode())
        for path in env.episode.owns(agent)
    ]


def command(*arguments, **options):
    """Run `teamgym` in a process of its own."""
    line = [sys.executable, "-m", "teamgym", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
