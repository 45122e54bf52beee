"""Contract drift, as a layer over any protocol."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from teamgym.envs.asyncode.episode import REPO, AsynCodeEpisode, AsynCodeOptions, AsynCodeState
from teamgym.envs.base import Event, Result, Submission
from teamgym.errors import AgentError, TaskError
from teamgym.folders import Files
from teamgym.grading import Suite
from teamgym.tasks.asyncode import AsynCodeTask, Manifest
from teamgym.tasks.asyncode.drift import Rename, draw, old_names
from teamgym.tasks.asyncode.drift.task import drifted, reference


@dataclass
class Staleness:
    """How many turns a consumer has spent without knowing of a producer's renames."""

    producer: str
    consumer: str
    turns: int = 0
    informed: bool = False


@dataclass
class DriftState(AsynCodeState):
    """What an episode with drift remembers besides."""

    requested: dict[str, int] = field(default_factory=dict)
    """The step in which each producer got its request. The brief is step 0."""
    staleness: list[Staleness] = field(default_factory=list)
    tested: dict[str, list[str]] = field(default_factory=dict)
    """For each agent, the new names that the tests in its workspace use."""
    leaving: str | None = None
    """The agent being retired. Its work is handed in even if it has an unread request."""


class Drifting(AsynCodeEpisode):
    """Asks producers to rename, and grades with the new names. `over` puts it on a protocol."""

    state_type = DriftState
    state: DriftState
    options: AsynCodeOptions

    def __init__(self, task: AsynCodeTask, options: AsynCodeOptions) -> None:
        if not task.manifest.drift:
            raise TaskError(
                f"The task {task.name} has no interface that can drift. Leave `drift` off, or "
                "choose a task that `teamgym tasks list asyncode` shows as driftable."
            )
        super().__init__(task, options)

    @functools.cached_property
    def renames(self) -> tuple[Rename, ...]:
        """The renames that this episode's seed draws."""
        seed, distinct = self.state.seed, self.options.drift_seeds
        return draw(self.task.manifest.drift, seed % distinct if distinct else seed)

    def graded(self) -> tuple[Manifest, Suite]:
        """The manifest and the suite, with the new names in the tests."""
        task = drifted(self.task, self.renames)
        return task.manifest, task.suite

    def reference(self) -> Files:
        """The reference's files, with the new names."""
        return reference(self.task, self.task.owned, self.renames)

    def asked_of(self, agent: str) -> list[Rename]:
        """The renames in an agent's own files. A manager is asked for none."""
        shares = self.shares(agent) if agent in self.task.manifest.agents else []
        return [rename for rename in self.renames if rename.interface.producer in shares]

    def begin(self) -> None:
        """Start counting staleness, and make the requests that belong in the briefs."""
        super().begin()
        pairs = {(r.interface.producer, c) for r in self.renames for c in r.interface.consumers}
        seated = sorted(pair for pair in pairs if self.state.seats.keys() >= set(pair))
        self.state.staleness = [Staleness(*pair) for pair in seated]
        if not self.options.drift_window:
            for agent in filter(self._is_pending, self.state.seats):
                self._request(agent)

    def brief(self, agent: str) -> str:
        """The usual brief, with the agent's change request if it comes at the start."""
        if self.state.requested.get(agent) != 0:
            return super().brief(agent)
        return f"{super().brief(agent)}\n\n## Change request\n{self._request_text(agent)}"

    def after_turn(self, agent: str) -> None:
        """Count a stale turn, and deliver the agent's request if it is due."""
        state = self.state
        for lag in state.staleness:
            asked = state.requested.get(lag.producer, state.step) < state.step
            if asked and lag.consumer == agent and not lag.informed:
                lag.turns += 1
        if self._is_pending(agent) and state.seats[agent].turns >= self._due(agent):
            self._request(agent)
        super().after_turn(agent)

    def after_step(self) -> None:
        """Count a consumer as informed once it has a message sent after the request."""
        super().after_step()
        state = self.state
        for pending in state.mail:
            sent = pending.due - self.options.message_delay
            if pending.event.type == "message" and pending.due <= state.step:
                for lag in state.staleness:
                    between = (lag.producer, lag.consumer) == (pending.event.sender, pending.to)
                    if between and state.requested.get(lag.producer, sent) < sent:
                        lag.informed = True

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """Publish, unless the agent has a change request that it has not yet read."""
        self._require_request_read(agent)
        return super().publish(agent, message)

    def finish(self, agent: str, summary: str | None = None) -> str:
        """Finish, unless the agent has a change request that it has not yet read."""
        self._require_request_read(agent)
        return super().finish(agent, summary)

    def retire(self, agent: str, why: str) -> None:
        """End a seat's part, taking its work even if it has an unread request."""
        self.state.leaving = agent
        super().retire(agent, why)
        self.state.leaving = None

    def own_work(self, agent: str, message: str) -> Submission:
        """The usual submission, but tests that a rename updated are not out of scope."""
        work = super().own_work(agent, message)
        given = self._unedited_tests(agent) if work.strays else set()
        return replace(work, strays=tuple(path for path in work.strays if path not in given))

    def pull(self, agent: str, repo: str) -> tuple[str, ...]:
        """Merge the integrated tree in, and update the agent's tests for the renames in it."""
        conflicts = super().pull(agent, repo)
        merged = self.runtime.store.changes(self.task.origin.commit, self.state.heads[REPO])
        held = [
            rename
            for rename in self.renames
            for path in self.task.files_of([rename.interface.producer])
            if (file := merged.get(path)) and rename.occurs_in(file.data.decode("latin-1"))
        ]
        producers = {rename.interface.producer for rename in held}
        for lag in self.state.staleness:
            if lag.consumer == agent and lag.producer in producers:
                lag.informed = True
        self._update_tests(agent, held)
        return conflicts

    def metrics(self) -> dict[str, Any]:
        """The usual figures, with `stale_steps` and a record of each rename."""
        state = self.state
        return super().metrics() | {
            "stale_steps": sum(lag.turns for lag in state.staleness),
            "renames": [self._rename_metrics(rename) for rename in self.renames],
        }

    def _rename_metrics(self, rename: Rename) -> dict[str, object]:
        state, interface = self.state, rename.interface
        asked = interface.producer if len(state.seats) > 1 else "dev_0"
        return {
            "kind": interface.kind,
            "old": interface.name,
            "new": rename.new,
            "producer": interface.producer,
            "requested_step": state.requested.get(asked),
            "stale_steps": {
                lag.consumer: lag.turns
                for lag in state.staleness
                if lag.producer == interface.producer and lag.consumer in interface.consumers
            },
        }

    def _is_pending(self, agent: str) -> bool:
        return agent not in self.state.requested and bool(self.asked_of(agent))

    def _due(self, agent: str) -> int:
        """The turn whose results bring the request. It leaves at least one more to act on it."""
        last = min(self.options.drift_window, self.options.max_turns - 1)
        return self.random("drift", agent).randint(1, max(last, 1))

    def _require_request_read(self, agent: str) -> None:
        """Nothing is handed in until its author has had the chance to read its request."""
        if self.state.leaving == agent:
            return
        if self._is_pending(agent):
            self._request(agent)
        if self.state.requested.get(agent) == self.state.step:
            raise AgentError("Not handed in: a change request has just arrived. Read it first.")

    def _request(self, agent: str) -> None:
        self.state.requested[agent] = self.state.step
        self._update_tests(agent, self.asked_of(agent))
        if self.state.step:
            self.tell(agent, Event("change_request", self._request_text(agent)))

    def _request_text(self, agent: str) -> str:
        lines = [
            "Rename these in your files, and leave no alias under an old name:",
            *(f"- {rename}" for rename in self.asked_of(agent)),
            "The graded tests use the new names. So do the tests in your workspace, apart from any "
            f"that you have edited, and {old_names.PATH} checks the change.",
        ]
        others = "Only you have been told, and your teammates' code needs the new names too."
        return "\n".join([*lines, others] if len(self.state.seats) > 1 else lines)

    def _tests(self, agent: str) -> Files:
        names = self.state.tested.get(agent, ())
        known = tuple(rename for rename in self.renames if rename.new in names)
        return drifted(self.task, known).tests if known else {}

    def _unedited_tests(self, agent: str) -> set[str]:
        """The tests that renames put in the agent's workspace, and that it has not edited."""
        checkout = self.runtime.checkout(agent, REPO)
        return {path for path, file in self._tests(agent).items() if checkout.holds(path, file)}

    def _update_tests(self, agent: str, renames: Iterable[Rename]) -> None:
        names = self.state.tested.get(agent, [])
        if not (fresh := {rename.new for rename in renames}.difference(names)):
            return
        given, checkout = self._unedited_tests(agent), self.runtime.checkout(agent, REPO)
        self.state.tested[agent] = sorted(fresh.union(names))
        for path, file in self._tests(agent).items():
            if path in given or checkout.holds(path, self.task.start.get(path)):
                checkout.mirror.put(checkout.prefix + path, file)


@functools.cache
def over(protocol: type[AsynCodeEpisode]) -> type[AsynCodeEpisode]:
    """The episode class that plays `protocol` with drift."""
    return type(f"Drifting{protocol.__name__}", (Drifting, protocol), {})
