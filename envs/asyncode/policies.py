"""Scripted policies that know the reference. They act only through ordinary tool calls."""

import base64
import shlex
from typing import Any

from teamgym.envs.base import Scripted, TeamEnv
from teamgym.policy import Action, Info, ToolSchema, call


def write(path: str, data: bytes) -> dict[str, Any]:
    """The call that writes exactly these bytes."""
    if data.isascii() or (
        b"coding" not in data[:200] and data.decode(errors="ignore").encode() == data
    ):
        return call("write_file", path=path, content=data.decode())
    encoded = base64.b64encode(data).decode()
    return call("bash", command=f"base64 -d > {shlex.quote(path)} <<< {encoded}")


class Oracle(Scripted):
    """Writes the reference for its own files, one a turn, then publishes and finishes."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.unwritten = env.episode.owns(agent)
        self.published = False

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        if self.unwritten:
            path = self.unwritten.pop(0)
            return write(path, self.task.reference[path].data)
        if not self.published:
            self.published = True
            return call("publish", message="Implement my files")
        return call("finish", summary="My files are implemented.")


class Manager(Scripted):
    """Starts every specialist that waits, and finishes when no round is under way."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.unassigned = list(self.task.manifest.order)
        self.working = set(self.unassigned)

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        self.working -= {event["sender"] for event in info["events"] if event["type"] == "merge"}
        stuck = any(event["type"] == "deadlock" for event in info["events"])
        if stuck or not self.working:
            return call("finish")
        starts = [call("assign", agent=a, text="Implement your files.") for a in self.unassigned]
        self.unassigned = []
        return [*starts, call("wait")]


def oracle(env: TeamEnv, agent: str) -> Scripted:
    return (Manager if agent.startswith("manager") else Oracle)(env, agent)
