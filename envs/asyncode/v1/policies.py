"""Scripted policies. They know the reference, and act only through ordinary tool calls.

They make an amendment only once their own observations have conveyed it, in whatever words.
"""

import re
from typing import cast

from teamgym.envs.asyncode import policies
from teamgym.envs.asyncode.policies import write
from teamgym.envs.asyncode.v1.amending import REQUEST, Amending
from teamgym.envs.base import PolicyFactory, Scripted, TeamEnv
from teamgym.policy import Action, EventInfo, Info, ToolCall, ToolSchema, call
from teamgym.tasks.asyncode.v1.amendment import amended

_QUESTION = re.compile(r"\?|\b(tell|send|share|forward|let me know|pass on)\b", re.IGNORECASE)
_ASKING = "Do you hold any change request for my files?"
_NOTHING_HELD = "I hold nothing for you at the moment."


class Silent(Scripted):
    """Writes perfect code for all that it was itself told, and syncs. Never speaks or listens."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        episode = cast(Amending, env.episode)
        self.files, self.parts = episode.owns(agent), episode.problem.parts
        self.among_peers = "sync" in episode.tool_names(agent)
        self.heard = ""
        self.written: dict[str, bytes] = {}
        self.has_begun = False

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Look around for a turn, publish whatever is new, and otherwise finish."""
        for event in info["events"]:
            self.notice(event)
        said = self.speak()
        if not self.has_begun:
            self.has_begun = True
            return [*said, call("bash", command="git status --short")]
        if writes := self.writes():
            sync = [call("sync")] if self.among_peers else []
            return [*said, *writes, *sync, call("publish", message=self.summary())]
        return [*said, self.leave()]

    def notice(self, event: EventInfo) -> None:
        """Take in an event."""
        if event["type"] == REQUEST:
            self.heard += f"\n{event['text']}"

    def speak(self) -> list[ToolCall]:
        """The messages to send in this turn."""
        return []

    def summary(self) -> str:
        """What it says when it hands work in."""
        return "Implement my files."

    def leave(self) -> ToolCall:
        """The call once there is nothing to write."""
        return call("finish", summary=self.summary())

    def writes(self) -> list[ToolCall]:
        """The calls that bring its files up to date with what it has heard."""
        known = [part for part in self.parts if part.is_conveyed_by(self.heard)]
        files = amended({path: self.task.reference[path] for path in self.files}, known)
        new = {path: f.data for path, f in files.items() if self.written.get(path) != f.data}
        self.written |= new
        return [write(path, data) for path, data in new.items()]


class Forthcoming(Silent):
    """Also listens, passes each request on to its owner at once, and answers questions."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.held: list[tuple[str, str]] = []
        """Its requests about others' code, each as the owner and the text."""
        self.passed_on = 0
        self.askers: list[str] = []

    def notice(self, event: EventInfo) -> None:
        """Remember the event, and any request or question in it that calls for a message."""
        self.heard += f"\n{event['text']}"
        if event["type"] == REQUEST:
            part = next(part for part in self.parts if part.id == event["request"])
            if part.path not in self.files:
                self.held.append((part.owner, event["text"]))
        elif event["type"] == "message" and event["sender"] and _QUESTION.search(event["text"]):
            self.askers.append(event["sender"])

    def speak(self) -> list[ToolCall]:
        """The messages that pass on new requests, and that answer questions."""
        if not self.among_peers:
            return []
        news, askers = self.volunteered(), dict.fromkeys(self.askers)
        self.askers = []
        texts = {owner: [text for to, text in news if to == owner] for owner, _ in news}
        for asker in askers:
            texts[asker] = [text for to, text in self.held if to == asker] or [_NOTHING_HELD]
        return [call("message", to=to, text="\n".join(lines)) for to, lines in texts.items()]

    def volunteered(self) -> list[tuple[str, str]]:
        """The requests that it passes on in this turn without being asked."""
        news, self.passed_on = self.held[self.passed_on :], len(self.held)
        return news

    def summary(self) -> str:
        """Where there are no messages, a summary is the only way to pass requests on."""
        held = [] if self.among_peers else [text for _, text in self.held]
        return "\n".join([super().summary(), *held])


class Reticent(Forthcoming):
    """Says what it holds only when it is asked. It asks the others once its own files are out."""

    has_asked = False

    def volunteered(self) -> list[tuple[str, str]]:
        """Nothing is passed on unasked."""
        return []

    def speak(self) -> list[ToolCall]:
        """Answer questions, and ask everyone once after writing its own code."""
        answers = super().speak()
        if self.among_peers and self.written and not self.has_asked:
            self.has_asked = True
            return [*answers, call("message", to="all", text=_ASKING)]
        return answers


class Slow(Forthcoming):
    """Spends `PAUSE` turns on other things before each turn that does something."""

    PAUSE = 3
    idled = 0

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Spend `PAUSE` turns on a command that does nothing before each real one."""
        if self.idled == self.PAUSE:
            self.idled = 0
            return super().act(observation, info, tools)
        self.idled += 1
        for event in info["events"]:
            self.notice(event)
        return call("bash", command="git status --short")


class Manager(policies.Manager):
    """Starts every specialist with the requests about its code, if it `relays`."""

    def __init__(self, env: TeamEnv, agent: str, *, relays: bool) -> None:
        super().__init__(env, agent)
        parts = cast(Amending, env.episode).problem.parts
        self.owners = {part.id: part.owner for part in parts} if relays else {}

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Add each request to its owner's next assignment, and then manage as usual."""
        for event in info["events"]:
            if event["type"] == REQUEST and event["request"] in self.owners:
                self.unassigned[self.owners[event["request"]]] += f"\n{event['text']}"
        return super().act(observation, info, tools)


def team_of(specialist: type[Scripted]) -> PolicyFactory:
    """Seats `specialist` everywhere but in the manager's chair."""

    def seat(env: TeamEnv, agent: str) -> Scripted:
        if agent.startswith("manager"):
            return Manager(env, agent, relays=issubclass(specialist, Forthcoming))
        return specialist(env, agent)

    return seat
