"""Scripted policies that know the reference. They act only through ordinary tool calls.

Under drift they know which names might change, and learn which ones did from observations alone.
"""

import base64
import shlex
from collections.abc import Iterable
from typing import Any

from teamgym.envs.base import Scripted, TeamEnv
from teamgym.policy import Action, Info, ToolSchema, call
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.tasks.asyncode.drift import Interface, Rename, mentioned
from teamgym.tasks.asyncode.drift.task import reference


def write(path: str, data: bytes) -> dict[str, Any]:
    """The call that writes exactly these bytes."""
    is_utf8 = b"coding" not in data[:200] and data.decode(errors="ignore").encode() == data
    if data.isascii() or is_utf8:
        return call("write_file", path=path, content=data.decode())
    encoded = base64.b64encode(data).decode()
    return call("bash", command=f"base64 -d > {shlex.quote(path)} <<< {encoded}")


def changeable(env: TeamEnv) -> tuple[Interface, ...]:
    """The interfaces that may be renamed under these options, whatever the seed."""
    interfaces: tuple[Interface, ...] = env.task.manifest.drift
    return interfaces if getattr(env.options, "drift", False) else ()


def look(task: AsynCodeTask, agent: str) -> dict[str, Any]:
    """The call that shows what the interfaces which an agent uses are called in its workspace."""
    used = [interface for interface in task.manifest.drift if agent in interface.consumers]
    pattern = "|".join(rf"\b{interface.name}_\w+" for interface in used)
    paths = shlex.join(task.files_of(sorted({interface.producer for interface in used})))
    return call("bash", command=f"grep -ohE '{pattern}' {paths} | sort -u" if used else "true")


def notice(renames: Iterable[Rename]) -> str:
    """A message that tells teammates of these renames."""
    return " ".join(f"Note that {rename}." for rename in renames)


class Silent(Scripted):
    """Writes the reference for the contract that it can see, a file a turn, then hands it in.

    It makes the renames asked of it, but never syncs, and neither sends nor reads messages.
    """

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.files = env.episode.owns(agent)
        self.interfaces = changeable(env)
        self.producers = {i.producer for i in self.interfaces if agent in i.consumers}
        self.known: dict[str, Rename] = {}
        self.written: dict[str, bytes] = {}
        self.published = False

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Write the next file that differs from the reference, or else publish, or else leave."""
        self.observe(observation, info)
        # These two events mean that the protocol has brought teammates' work into the workspace.
        if self.producers and {"turn", "assignment"} & _event_types(info):
            return look(self.task, self.agent)
        for path, file in reference(self.task, self.files, list(self.known.values())).items():
            if self.written.get(path) != file.data:
                self.written[path], self.published = file.data, False
                return write(path, file.data)
        if not self.published:
            self.published = True
            return call("publish", message=f"Implement my files. {self.summary()}".strip())
        return self.leave(info)

    def observe(self, observation: str, info: Info) -> None:
        """Learn renames from the brief, change requests and the results of its own calls."""
        requests = [event["text"] for event in info["events"] if event["type"] == "change_request"]
        results = [result["text"] for result in info["results"]]
        self.learn("\n".join([info.get("brief", ""), *requests, *results]))

    def learn(self, text: str) -> None:
        """Remember the renames whose new names occur in `text`."""
        self.known |= {r.interface.name: r for r in mentioned(self.interfaces, text)}

    def summary(self) -> str:
        """What it tells others when it hands in: nothing."""
        return ""

    def leave(self, info: Info) -> Action:
        """The action once all its work is published."""
        return call("finish", summary=f"My files are implemented. {self.summary()}".strip())


class Oracle(Silent):
    """Also tells others of its renames, and waits for the producers whose names it uses."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.among_peers = "sync" in env.episode.tool_names(agent)
        self.awaited = set(self.producers) if self.among_peers else set()
        self.announced = ""
        self.behind = False

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Act as `Silent` does, and first announce any renames not yet announced."""
        action = super().act(observation, info, tools)
        if not self.among_peers or self.announced == self.summary():
            return action
        self.announced = self.summary()
        rest = action if isinstance(action, list) else [action]
        return [call("message", to="all", text=self.announced), *rest]

    def observe(self, observation: str, info: Info) -> None:
        """Learn renames from everything it sees, and track what its producers have done."""
        self.learn(observation)
        for event in info["events"]:
            if event["sender"] in self.producers:
                if event["type"] == "published":
                    self.behind = True
                elif event["type"] == "finished":
                    self.awaited.discard(event["sender"])
        if "deadlock" in _event_types(
            info
        ):  # Producers that use each other's names wait on each other.
            self.awaited.clear()

    def summary(self) -> str:
        """The renames that it has made."""
        return notice(r for r in self.known.values() if r.interface.producer == self.agent)

    def leave(self, info: Info) -> Action:
        """Sync if a producer has published, wait while one is at work, and then finish."""
        if self.behind:  # A message may be late or never sent, so read the names from the code.
            self.behind = False
            return [call("sync"), look(self.task, self.agent)]
        return call("wait") if self.awaited else super().leave(info)


class Manager(Scripted):
    """Starts every specialist, and finishes when no round is under way.

    If summaries name renames, their consumers get a second round first.
    """

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.unassigned = dict.fromkeys(self.task.manifest.order, "Implement your files.")
        self.working = set(self.unassigned)
        self.heard: list[Rename] = []
        self.relayed = False

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Assign the rounds that are due and wait, or finish if none is under way."""
        self.working -= {event["sender"] for event in info["events"] if event["type"] == "merge"}
        self.heard += mentioned(self.task.manifest.drift, observation)
        if not (self.working or self.relayed):
            consumers = sorted({agent for r in self.heard for agent in r.interface.consumers})
            self.unassigned = dict.fromkeys(consumers, notice(dict.fromkeys(self.heard)))
            self.working, self.relayed = set(consumers), True
        if "deadlock" in _event_types(info) or not self.working:
            return call("finish")
        starts = [call("assign", agent=a, text=text) for a, text in self.unassigned.items()]
        self.unassigned = {}
        return [*starts, call("wait")]


def oracle(env: TeamEnv, agent: str) -> Scripted:
    """The scripted policy for a seat of a perfect team."""
    return (Manager if agent.startswith("manager") else Oracle)(env, agent)


def silent(env: TeamEnv, agent: str) -> Scripted:
    """The scripted policy for a seat of a team that codes perfectly and never communicates."""
    return (Manager if agent.startswith("manager") else Silent)(env, agent)


def _event_types(info: Info) -> set[str]:
    return {event["type"] for event in info["events"]}
