"""Amendments, as a layer over any protocol: delivering requests, and following their fate."""

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from teamgym.envs.asyncode.episode import AsynCodeEpisode
from teamgym.envs.asyncode.protocols import AsyncPeers
from teamgym.envs.asyncode.v1 import text
from teamgym.envs.asyncode.v1.checked import Checked, CheckedState
from teamgym.envs.asyncode.v1.requests import Request, plan_requests
from teamgym.envs.base import Event, Submission
from teamgym.policy import Metrics
from teamgym.tasks.asyncode.v1.amendment import Amendment, Part, values_in

REQUEST = "change_request"
"""The type of the event that carries a request."""
_CALLS_BACK = ("message", REQUEST)


@dataclass
class Journey:
    """How far one part of an amendment has come on the way to its owner."""

    told: int | None = None
    """The step in which its last request arrived. The brief is step 0."""
    learned: list[str] = field(default_factory=list)
    """The drawn values that its owner has been shown."""
    reached: int | None = None
    """The step by which that was all of them."""
    route: str | None = None
    """What brought the last: the type of an event, or `sync`."""


@dataclass
class AmendingState(CheckedState):
    """The state of an episode with amendments."""

    journeys: dict[str, Journey] = field(default_factory=dict)
    """By the id of each part."""
    sent: list[int] = field(default_factory=list)
    """The places in `requests` of those that have been sent."""
    handed_in: list[str] = field(default_factory=list)
    """The agents that have handed work in, or have finished without any."""
    resting: list[str] = field(default_factory=list)
    """The agents that have called `finish`, and can still be called back."""
    empty_messages: int = 0


class Amending(Checked):
    """Tells agents of amendments. `over` puts it on a protocol."""

    state_type = AmendingState
    state: AmendingState

    @functools.cached_property
    def requests(self) -> list[Request]:
        """All that agents are told in this episode, sooner or later."""
        draw = self.problem.random(f"requests {self.state.seed}")
        return plan_requests(self.problem, self.options, draw)

    def brief_sections(self, agent: str) -> dict[str, list[str]]:
        """Add how change requests work, if this episode has any."""
        sections = super().brief_sections(agent)
        if self.requests:
            sections["Change requests"] = text.amendments(self.options.protocol)
        return sections

    def begin(self) -> None:
        """Start following each amendment, and make the requests that come with the briefs."""
        super().begin()
        self.state.journeys = {part.id: Journey() for part in self.problem.parts}
        for place, request in enumerate(self.requests):
            if not request.not_before:  # It is shown with the brief, before any mail is delivered.
                self.state.seats[request.to].inbox.append(self._event(place, step=0))
                self._show(request.to, request.text, REQUEST, 0)

    def tell(self, agents: str | Iterable[str], event: Event, delay: int = 0) -> None:
        """Send an event, and note what it reveals. Resting agents get only what calls them back."""
        agents = [agents] if isinstance(agents, str) else list(agents)
        if event.type not in _CALLS_BACK:
            agents = [agent for agent in agents if agent not in self.state.resting]
        super().tell(agents, event, delay)
        for agent in agents:
            self._show(agent, event.text, event.type, self.state.step + delay)

    def message(self, agent: str, to: str, text: str) -> str:
        """Send a message, and count it as empty if it holds no value of any request."""
        outcome = super().message(agent, to, text)
        if not any(values_in(text, request.values) for request in self.requests):
            self.state.empty_messages += 1
        return outcome

    def pull(self, agent: str, repo: str) -> tuple[str, ...]:
        """A teammate's files and commit messages can carry a request too."""
        state = self.state
        changes = self.runtime.store.changes(state.seats[agent].bases[repo], state.heads[repo])
        if changes and state.journeys:
            texts = [file.data.decode("latin-1") for file in changes.values() if file]
            self._show(agent, "\n".join([*texts, *state.summaries.values()]), "sync", state.step)
        return super().pull(agent, repo)

    def merged(self, agent: str, work: Submission) -> None:
        """Also note that the agent has handed work in, which late requests wait for."""
        super().merged(agent, work)
        self._note_handed_in(agent)

    def finish(self, agent: str, summary: str | None = None) -> str:
        """Among peers, an agent that finishes only rests, so that it can be called back."""
        if not (self.requests and isinstance(self, AsyncPeers)):
            return super().finish(agent, summary)
        self.check_length(summary or "")
        outcome = self.hand_in(agent, summary or "")
        self._note_handed_in(agent)
        state = self.state
        state.mail = [m for m in state.mail if m.to != agent or m.event.type in _CALLS_BACK]
        inbox, state.seats[agent].inbox = state.seats[agent].inbox, []
        for event in inbox:  # Under a timed clock, news may have come while it was thinking.
            if event.type in _CALLS_BACK:
                super().tell(agent, event)
        state.resting.append(agent)
        self.pause(agent, asleep=True)
        self.tell(self.others(agent), Event("finished", f"{agent} has finished for now.", agent))
        return f"{outcome} You have finished, unless a message or a request calls you back."

    def resume(self, agent: str) -> None:
        """Make a waiting or resting seat active again."""
        super().resume(agent)
        self._stop_resting(agent)

    def dismiss(self, agent: str) -> None:
        """End a seat's part, which counts as having handed work in."""
        super().dismiss(agent)
        self._stop_resting(agent)
        self._note_handed_in(agent)

    def after_step(self) -> None:
        """Send the late requests whose owners have handed in, and end if the whole team rests."""
        super().after_step()
        state = self.state
        for place, request in enumerate(self.requests):
            if place not in state.sent and request.part.owner in state.handed_in:
                delay = max(request.not_before - state.step, 1)
                self.tell(request.to, self._event(place, step=state.step + delay), delay)
        present = {agent for agent, seat in state.seats.items() if seat.status != "finished"}
        has_news = any(pending.to in present for pending in state.mail)
        if present == set(state.resting) and not has_news:
            for agent in state.resting:
                state.seats[agent].status, state.seats[agent].asleep = "finished", False
            state.resting = []

    def leave_out(self, agents: Collection[str]) -> None:
        """Grade as if the amendments that these agents hold had not reached their owners."""
        held = [each.part for each in self.requests if each.to in agents]
        drawn = self.problem.amendments.drawn
        self.withheld = frozenset(a.id for a in drawn if any(part in held for part in a.parts))
        if self.withheld:
            self.state.grades = {}

    def metrics(self) -> Metrics:
        """Add what became of each amendment."""
        figures = super().metrics()
        drawn = [self._story(amendment) for amendment in self.problem.amendments.drawn]
        delivered = [each for each in drawn if each["reached_step"] is not None]
        return figures | {
            "amendments": drawn,
            "delivered": len(delivered) / len(drawn) if drawn else None,
            "acted_on": sum(e["holds"] for e in delivered) / len(delivered) if delivered else None,
            "empty_messages": self.state.empty_messages,
        }

    def _event(self, place: int, *, step: int) -> Event:
        """The event for a request, which is noted as arriving in `step`."""
        request = self.requests[place]
        self.state.sent.append(place)
        if request.not_before or request.delivery != "replaced":
            self.state.journeys[request.part.id].told = step
        return Event(REQUEST, request.text, data={"request": request.part.id})

    def _show(self, agent: str, text: str, route: str, step: int) -> None:
        """Note which drawn values of its own parts `agent` gets to see."""
        shares = self.shares(agent) if agent in self.task.manifest.agents else []
        for part in self.problem.parts:
            journey = self.state.journeys[part.id]
            if journey.reached is None and part.owner in shares:
                journey.learned = sorted({*journey.learned, *values_in(text, part.values)})
                if len(journey.learned) == len(part.values):
                    journey.reached, journey.route = step, route

    def _note_handed_in(self, agent: str) -> None:
        if agent not in self.state.handed_in:
            self.state.handed_in.append(agent)

    def _stop_resting(self, agent: str) -> None:
        if agent in self.state.resting:
            self.state.resting.remove(agent)

    def _story(self, amendment: Amendment) -> Metrics:
        """What became of an amendment, for the metrics."""
        parts = [self._part_story(part) for part in amendment.parts]
        reached = [part["reached_step"] for part in parts]
        merges = [point for point in self.state.checkpoints if point.kind == "integrated"]
        held = (point.step for point in merges if amendment.id in self.grade(point.tree).amendments)
        needed_by = self.problem.amendments.needed_by
        return {
            "id": amendment.id,
            "kind": amendment.kind,
            "dependencies": [name for name in needed_by if amendment in needed_by[name]],
            "reached_step": None if None in reached else max(reached),
            "held_step": next(held, None),
            "holds": amendment.id in self.grade(self.integrated_tree()).amendments,
            "parts": parts,
        }

    def _part_story(self, part: Part) -> Metrics:
        journey, step = self.state.journeys[part.id], self.state.step
        requests = [request for request in self.requests if request.part is part]
        has_arrived = journey.reached is not None and journey.reached <= step
        return {
            "id": part.id,
            "owner": part.owner,
            "holders": list(dict.fromkeys(request.to for request in requests)),
            "delivery": requests[0].delivery,
            "request": part.request,
            "told_step": journey.told
            if journey.told is not None and journey.told <= step
            else None,
            "reached_step": journey.reached if has_arrived else None,
            "route": journey.route if has_arrived else None,
        }


@functools.cache
def over(protocol: type[AsynCodeEpisode]) -> type[Amending]:
    """A protocol with hidden checks and amendments."""
    return type(f"Amending{protocol.__name__}", (Amending, protocol), {})
