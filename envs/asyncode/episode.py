"""What all protocols share: ownership, checkpoints and grading."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from teamgym import threads
from teamgym.envs.asyncode import metrics, text
from teamgym.envs.asyncode.metrics import Cause, Checkpoint, Grade, Kind
from teamgym.envs.base import Episode, Options, Result, State, Submission
from teamgym.envs.base.episode import WORKSPACE_TOOLS, listed
from teamgym.errors import AgentError
from teamgym.folders import Files
from teamgym.grading import Grader, Suite
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.sources import environments
from teamgym.tasks.asyncode import AsynCodeTask, Dependency, Manifest
from teamgym.tasks.asyncode.manifest import by_file

REPO = ""
"""The name of the only repository, which fills the workspace."""
_UNMEASURED = {
    "all": (),
    "reward": ("integration_lag",),
    "final": (
        *("drs", "drs_normalised", "drs_step", "drs_turns", "drs_seconds"),
        *("integration_lag", "stable_step", "regressions", "hopping_window"),
    ),
}
"""For each value of the option `checks`, the metrics that it runs too few tests to give."""


class ProtocolOptions(Options):
    """The options of every version of asyncode, besides those that every environment has."""

    protocol: Literal[
        "single",
        "serial_specialists",
        "async_private",
        "caid_manager",
        "async_manager",
        "async_peers",
    ] = "async_peers"
    checks: Literal["all", "reward", "final"] = "all"
    """`reward` runs only the tests that the reward needs. `final` runs those on the last tree
    alone, and pays the same return at the end. Metrics that need other runs are None."""
    test_timeout: PositiveFloat = 30.0


class AsynCodeOptions(ProtocolOptions):
    """The options of `asyncode_v0`."""

    drift: bool = False
    drift_window: NonNegativeInt = 0
    """A producer's request comes at one of its first so many turns. With 0 it is in the brief."""
    drift_seeds: PositiveInt | None = None
    """Draw the renames from the seed modulo this, so that trees and their verdicts repeat."""

    @model_validator(mode="after")
    def _check_drift(self) -> Self:
        if (self.drift_window or self.drift_seeds) and not self.drift:
            raise ValueError("`drift_window` and `drift_seeds` need `drift=True`.")
        return self


@dataclass
class AsynCodeState(State):
    """What an episode remembers: its checkpoints, their grades, and each protocol's counts."""

    checkpoints: list[Checkpoint] = field(default_factory=list)
    grades: dict[str, Grade] = field(default_factory=dict)
    """Integrated trees' grades by tree id. Unlike the cache on disk, it keeps timed-out ones."""
    private_grades: dict[str, Grade] = field(default_factory=dict)
    """Grades of agents' own trees. `metrics` fills it, so rewards must never read it."""
    merge_conflicts: int = 0
    out_of_scope: int = 0
    summaries: dict[str, str] = field(default_factory=dict)
    queued: dict[str, str | None] = field(default_factory=dict)
    """By agent, the commit to merge when the episode ends, or None if it was rejected."""
    rounds: dict[str, int] = field(default_factory=dict)
    """Rounds that a specialist has ended, or patches that the manager has had accepted."""


class AsynCodeEpisode(Episode[AsynCodeTask, ProtocolOptions, AsynCodeState]):
    """The rules that all protocols share. Each protocol is a subclass."""

    state_type: ClassVar[type[State]] = AsynCodeState
    potential_names: ClassVar[tuple[str, ...]] = ("score", "pass_rate")
    rule: ClassVar[str]
    """How the protocol reads in a brief."""
    strict: ClassVar[bool] = True
    """Whether one file out of scope rejects a submission, rather than being left out."""
    bursts: ClassVar[bool] = True
    """Whether to report `hopping_window`. Not where the protocol merges everything at once."""

    def team(self) -> list[str]:
        """One seat for each of the manifest's agents."""
        return list(self.task.manifest.agents)

    @property
    def origin(self) -> Origin:
        """The starting tree."""
        return self.task.origin

    @property
    def dependencies(self) -> Sequence[Dependency]:
        """The dependencies that the score counts."""
        return self.task.manifest.dependencies

    def origins(self) -> Mapping[str, Origin]:
        """The only repository."""
        return {REPO: self.origin}

    def spec(self, agent: str) -> Spec:
        """A sandbox with the task's dependencies installed."""
        manifest = self.task.manifest
        return Spec(
            mounts=(environments.install(self.runtime.backend, manifest.lock),),
            environment=self.task.variables,
            limits=self.options.limits,
        )

    def shares(self, agent: str) -> list[str]:
        """The manifest's agents whose work this seat answers for."""
        return [agent]

    def owns(self, agent: str) -> list[str]:
        """The files that an agent may change."""
        return self.task.files_of(self.shares(agent))

    def brief(self, agent: str) -> str:
        """An agent's first observation."""
        return text.markdown(self.brief_sections(agent))

    def brief_sections(self, agent: str) -> dict[str, list[str]]:
        """The lines of an agent's brief, by heading. A subclass may add or replace some."""
        return text.brief_sections(
            self.task,
            agent,
            dependencies=self.dependencies,
            shares=self.shares(agent),
            owned=self.owns(agent),
            alone=len(self.team()) == 1,
            strict=self.strict,
            rule=self.rule,
            max_turns=self.options.max_turns,
        )

    def tool_names(self, agent: str) -> list[str]:
        """The workspace tools, `publish` and `finish`."""
        return [*WORKSPACE_TOOLS, "publish", "finish"]

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """Merge the agent's work on its own files, or refuse it, and note a checkpoint."""
        work = self.own_work(agent, message)
        self.receive(agent, work)
        if refusal := self.refusal(work):
            self.checkpoint("integrated", "rejected", agent)
            return Result(refusal, ok=False)
        left_out = ""
        if work.strays:
            left_out = f" Left out, as not yours to change: {listed(work.strays)}."
        if work.commit is None:
            return Result("Nothing to publish." + left_out)
        if conflicts := self.merge(agent, work.commit):
            return Result(f"Not merged: conflicts in {listed(conflicts)}.", ok=False)
        self.merged(agent, work)
        return Result(f"Published {listed(work.paths)}." + left_out)

    def hand_in(self, agent: str, summary: str) -> str:
        """Publish for an agent that is leaving, and return what to tell it."""
        try:
            return self.publish(agent, summary).text
        except AgentError as error:
            return str(error)

    def conclude(self) -> None:
        """Record the final tree as the last checkpoint."""
        self.state.checkpoints.append(self._new_checkpoint("integrated", "end", None))

    def own_work(self, agent: str, message: str) -> Submission:
        """Commit an agent's changes to its own files, and keep `message` as its summary."""
        owned = set(self.owns(agent))
        work = self.submission(agent, REPO, message, owned.__contains__)
        if message:
            self.state.summaries[agent] = message
        return work

    def receive(self, agent: str, work: Submission) -> None:
        """Count a submission's changes out of scope, and record its tree as a checkpoint."""
        if work.strays:
            self.state.out_of_scope += 1
        if work.commit or self.refusal(work):
            tree = work.commit or self.state.seats[agent].bases[REPO]
            self.checkpoint("private", "hand_in", agent, tree)

    def refusal(self, work: Submission) -> str:
        """Why a submission is rejected whole, or an empty string if it is not."""
        if not (self.strict and work.strays):
            return ""
        return f"Rejected whole. Out of scope: {listed(work.strays)}."

    def merge(self, agent: str, commit: str) -> tuple[str, ...]:
        """Merge a commit into the integrated tree, and return the paths in conflict."""
        conflicts = self.integrate(agent, REPO, commit)
        if conflicts:
            self.state.merge_conflicts += 1
        self.checkpoint("integrated", "conflict" if conflicts else "merged", agent)
        return conflicts

    def merged(self, agent: str, work: Submission) -> None:
        """Called when an agent's work has reached the integrated tree."""

    def checkpoint(self, kind: Kind, cause: Cause, agent: str, commit: str | None = None) -> None:
        """Record `commit`, or else the integrated tree, as a point that the metrics look at."""
        if self.options.checks == "final":
            return
        point = self._new_checkpoint(kind, cause, agent, commit)
        self.state.checkpoints.append(point)
        if kind == "integrated":
            self._grade_beside_start(point.tree)

    def potentials(self) -> dict[str, float]:
        """The integrated tree's gains over the start. Nothing is graded before a merge."""
        deferred = self.options.checks == "final" and not self.state.end_reason
        if deferred or self.state.heads[REPO] == self.origin.commit:
            return {"score": 0.0, "pass_rate": 0.0} if self._rates_all_tests else {"score": 0.0}
        start, now = self._grade_beside_start(self.integrated_tree())
        resolved = len(now.integrated) - len(start.integrated)
        found = {"score": resolved / len(self.dependencies)}
        if now.pass_rate is not None and start.pass_rate is not None:
            found["pass_rate"] = now.pass_rate - start.pass_rate
        return found

    def metrics(self) -> dict[str, Any]:
        """The benchmark's figures, as if the episode ended now."""
        state = self.state
        points = state.checkpoints
        if not state.end_reason:  # Figures so far are those of an episode that ended here.
            points = [*points, self._new_checkpoint("integrated", "end", None)]
        history = [(point, self._grade_of(point)) for point in points]
        names = [dependency.id for dependency in self.dependencies]
        figures = metrics.compute(history, names, bursts=self.bursts)
        if state.is_timed:
            figures |= self._in_seconds(figures["drs_step"])
        figures |= dict.fromkeys(figures.keys() & _UNMEASURED[self.options.checks])
        return figures | {
            "merge_conflicts": state.merge_conflicts,
            "out_of_scope": state.out_of_scope,
        }

    def render(self) -> str:
        """The team and the dependencies, as text."""
        owned = {agent: self.owns(agent) for agent in self.state.seats}
        grade = self.grade(self.integrated_tree())
        title = f"{self.task.name}, {self.options.protocol}"
        return text.picture(title, self.dependencies, self.state, owned, grade)

    def graded(self) -> tuple[Manifest, Suite]:
        """The manifest whose lists of tests are graded, and the suite that holds those tests."""
        return self.task.manifest, self.task.suite

    def reference(self) -> Files:
        """The owned files with which all the graded tests pass."""
        return self.task.work_of(self.task.manifest.agents)

    def grade(self, tree: str) -> Grade:
        """The grade of the tree with this id. An episode grades each tree once."""
        if tree not in self.state.grades:
            self.state.grades[tree] = self._run_checkers(tree, whole=self._rates_all_tests)
        return self.state.grades[tree]

    @property
    def _rates_all_tests(self) -> bool:
        return self.options.checks == "all" or "pass_rate" in self.options.reward

    def _grade_beside_start(self, tree: str) -> tuple[Grade, Grade]:
        """The starting tree's grade and this one's. If both are new, they run side by side."""
        if not self._rates_all_tests:
            return Grade(), self.grade(tree)  # A valid task starts with nothing resolved.
        start = self.runtime.store.tree(self.origin.commit)
        if start == tree or start in self.state.grades:
            return self.grade(start), self.grade(tree)
        pending = threads.start(self._run_checkers, start, whole=True)
        now = self.grade(tree)
        return self.state.grades.setdefault(start, pending.result()), now

    def _in_seconds(self, first_steps: Mapping[str, int]) -> dict[str, object]:
        """Resolution times and the hopping window, for a clock whose steps differ in length."""
        state = self.state
        times = {name: self.time_of(n) for name, n in first_steps.items() if n <= state.step}
        whole = [math.ceil(seconds) for seconds in times.values()]
        window = metrics.hopping_window(whole, math.ceil(state.time)) if self.bursts else None
        return {
            "drs_seconds": {name: times.get(name) for name in first_steps},
            "hopping_window": window,
        }

    def _grade_of(self, point: Checkpoint) -> Grade:
        if point.kind == "private":
            return self._private_grade(point.tree)
        return self.grade(point.tree)

    def _private_grade(self, tree: str) -> Grade:
        known = self.state.private_grades
        if self.options.checks == "reward":
            return Grade()
        if tree not in known:
            known[tree] = self.state.grades.get(tree) or self._run_checkers(tree, whole=False)
        return known[tree]

    def _run_checkers(self, tree: str, *, whole: bool) -> Grade:
        manifest, _ = self.graded()
        sides = ["integrated"]
        if self.options.checks == "all":
            sides += ["upstream", "downstream"]
        lists = [getattr(each, side) for side in sides for each in manifest.dependencies]
        if whole:
            lists += by_file(manifest.tests)
        changes = self.runtime.store.changes(self.origin.commit, tree)
        owned = {path: file for path, file in changes.items() if path in self.task.owned}
        verdict = self._grader.grade(owned, lists)
        passing = {
            side: tuple(d.id for d in manifest.dependencies if verdict.passes(getattr(d, side)))
            for side in sides
        }
        rate = sum(test in verdict.passed for test in manifest.tests) / len(manifest.tests)
        return Grade(
            **passing,
            pass_rate=rate if whole else None,
            tampered=verdict.tampered,
            cut_short=verdict.cut_short,
        )

    @functools.cached_property
    def _grader(self) -> Grader:
        return Grader(
            self.runtime.backend,
            self.graded()[1],
            limits=self.options.grader_limits,
            test_timeout=self.options.test_timeout,
            cache_verdicts=self.options.cache_verdicts,
            reference=self.reference,
            lenient=True,
        )

    def _new_checkpoint(
        self, kind: Kind, cause: Cause, agent: str | None, commit: str | None = None
    ) -> Checkpoint:
        state = self.state
        turns = sum(seat.turns for seat in state.seats.values())
        tree = self.runtime.store.tree(commit or state.heads[REPO])
        return Checkpoint(kind, cause, agent, state.step, turns, tree)
