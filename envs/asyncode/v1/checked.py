"""Grading by hidden checks, as a layer over any protocol."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from teamgym.envs.asyncode.episode import REPO, AsynCodeEpisode, AsynCodeState
from teamgym.envs.asyncode.metrics import Grade
from teamgym.envs.asyncode.v1 import text
from teamgym.envs.asyncode.v1.options import CheckedOptions
from teamgym.envs.base import State
from teamgym.grading import Grader
from teamgym.observing import Observer
from teamgym.policy import Metrics
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.tasks.asyncode import Dependency
from teamgym.tasks.asyncode.v1 import CheckedTask
from teamgym.tasks.asyncode.v1.marking import Marker, Marks
from teamgym.tasks.asyncode.v1.problem import Problem
from teamgym.warm_pytest import with_warm_pytest

_MOST_CAUSES = 30


@dataclass(frozen=True)
class CheckedGrade(Grade):
    """A tree's grade under hidden checks. `integrated` names the dependencies that hold."""

    progress: float = 0.0
    bypassed: tuple[str, ...] = ()
    amendments: tuple[str, ...] = ()
    """The amendments that hold."""
    failed: int = 0
    causes: dict[str, str] = field(default_factory=dict)
    """Why the first few checks failed."""


@dataclass
class CheckedState(AsynCodeState):
    """The state of an episode whose grades come from hidden checks."""

    grades: dict[str, CheckedGrade] = field(default_factory=dict)  # type: ignore[assignment]
    private_grades: dict[str, CheckedGrade] = field(default_factory=dict)  # type: ignore[assignment]


class Checked(AsynCodeEpisode):
    """Starts from the seed's `Problem`, and grades by what the code computes."""

    state_type: ClassVar[type[State]] = CheckedState
    potential_names = ("score", "progress", "pass_rate")
    shows_turns_left = True
    task: CheckedTask
    options: CheckedOptions
    state: CheckedState
    withheld: frozenset[str] = frozenset()
    """The amendments that count as unmet, in a trial of how a smaller team would have done."""
    _latest_marks: tuple[object, Marks] | None = None
    """With what was marked. The report asks for the last tree's again."""

    @functools.cached_property
    def problem(self) -> Problem:
        """What this episode's seed makes of the task."""
        return self.options.problem_of(self.task, self.state.seed)

    @functools.cached_property
    def marker(self) -> Marker:
        """Marks this episode's trees."""
        grader = Grader(
            self.runtime.backend,
            self.task.hidden_suite,
            limits=self.options.grader_limits,
            test_timeout=self.options.test_timeout,
        )
        observer = Observer(grader, cached=self.options.cache_verdicts)
        return Marker(self.problem, observer, separate_owners=len(self.team()) > 1)

    @property
    def origin(self) -> Origin:
        """The starting tree that the seed has drawn."""
        return self.problem.origin

    @property
    def dependencies(self) -> Sequence[Dependency]:
        """The dependencies that are scored in this episode."""
        return self.problem.dependencies

    def spec(self, agent: str) -> Spec:
        """The usual sandbox, with a `pytest` that starts warm."""
        usual = super().spec(agent)
        return with_warm_pytest(usual, self.runtime.backend, self.task.start, self.task.hash)

    def brief_sections(self, agent: str) -> dict[str, list[str]]:
        """The usual sections, with what to write and how hidden checks grade it."""
        sections = super().brief_sections(agent)
        sections[f"You are {agent}"][0] = self.task.problem_statement
        if not self.problem.is_whole:
            sections["What is wanted"] = text.functions_to_write(self.problem, self.owns(agent))
        sections["Your tests"] = text.test_files(self.problem, self.shares(agent))
        sections["How you work"] = [self.rule, text.turns(self.options.max_turns)]
        sections["How work is graded"] = text.grading(alone=len(self.team()) == 1)
        return sections

    def potentials(self) -> dict[str, float]:
        """The integrated tree's gains over the start. Nothing is graded before a merge."""
        deferred = self.options.checks == "final" and not self.state.end_reason
        if deferred or self.state.heads[REPO] == self.origin.commit:
            return dict.fromkeys(self.potential_names, 0.0)
        grade = self.grade(self.integrated_tree())
        at_start = len(self.marker.passing_at_start) / len(self.problem.needs)
        return {
            "score": len(grade.integrated) / len(self.dependencies),
            "progress": grade.progress,
            "pass_rate": (grade.pass_rate or 0.0) - at_start,
        }

    def metrics(self) -> Metrics:
        """Add `progress`, and the checks that fail on the integrated tree."""
        figures = super().metrics()
        del figures["tampered"]  # There is no verdict in the sandbox to tamper with.
        for point in figures["timeline"]:
            grade = self.state.grades.get(point["tree"]) if point["kind"] == "integrated" else None
            point["progress"] = grade.progress if grade else None
            point["bypassed"] = list(grade.bypassed) if grade else []
        final = self.grade(self.integrated_tree())
        return figures | {
            "progress": final.progress,
            "success": not final.failed and not final.bypassed,
            "bypassed": list(final.bypassed),
            "removed_functions": len(self.problem.removed),
            "failed_checks": final.failed,
            "failures": dict(final.causes),
        }

    def grade(self, tree: str) -> CheckedGrade:
        """The grade of the tree with this id, from all its checks."""
        if tree not in self.state.grades:
            self.state.grades[tree] = self._run_checkers(tree, whole=True)
        return self.state.grades[tree]

    def all_causes(self) -> dict[str, str]:
        """Why each check fails on the integrated tree. A grade keeps only the first few."""
        tree = self.integrated_tree()
        grade = self.grade(tree)
        if grade.failed == len(grade.causes):
            return dict(grade.causes)
        return {**grade.causes, **self._mark(tree).failures}

    def _mark(self, tree: str) -> Marks:
        asked = tree, self.withheld
        if self._latest_marks is None or self._latest_marks[0] != asked:
            changes = self.runtime.store.changes(self.origin.commit, tree)
            owned = {path: file for path, file in changes.items() if path in self.task.owned}
            self._latest_marks = asked, self.marker.mark(owned, self.withheld)
        return self._latest_marks[1]

    def _grade_beside_start(self, tree: str) -> tuple[Grade, Grade]:
        return Grade(), self.grade(tree)  # The marker itself leaves out what passes at the start.

    def _run_checkers(self, tree: str, *, whole: bool) -> CheckedGrade:
        marks, tests = self._mark(tree), self.problem.needs
        failures, drawn = marks.failures, self.problem.amendments.drawn

        def passing(side: str) -> tuple[str, ...]:
            lists = {each.id: getattr(each, side) for each in self.dependencies}
            return tuple(name for name in lists if failures.keys().isdisjoint(lists[name]))

        amendments_first = sorted(failures, key=lambda check: check in tests)
        return CheckedGrade(
            upstream=passing("upstream"),
            downstream=passing("downstream"),
            integrated=marks.holding,
            pass_rate=sum(test not in failures for test in tests) / len(tests),
            cut_short=marks.cut_short,
            progress=marks.progress,
            bypassed=marks.bypassed,
            amendments=tuple(each.id for each in drawn if each.id not in failures),
            failed=len(failures),
            causes={c: failures[c] for c in itertools.islice(amendments_first, _MOST_CAUSES)},
        )
