"""Marking a tree: which checks pass, which dependencies hold, and how far the team has come."""

import functools
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from teamgym.errors import InfrastructureError
from teamgym.folders import File, Files, fingerprint
from teamgym.observing import Observations, Observer, Sitting
from teamgym.tasks.asyncode import Dependency
from teamgym.tasks.asyncode.v1 import idling
from teamgym.tasks.asyncode.v1.problem import Problem
from teamgym.tasks.asyncode.v1.shams import RETURNING_NONE


@dataclass(frozen=True)
class Marks:
    """What one tree has earned."""

    failures: Mapping[str, str]
    """The checks that fail, each with its cause. An amendment is one check, under its id."""
    holding: tuple[str, ...]
    """The dependencies that hold."""
    bypassed: tuple[str, ...]
    """The dependencies whose tests all pass without the work of one of their owners."""
    progress: float
    cut_short: bool


@dataclass(frozen=True)
class _Group:
    """A dependency, or an agent's own part. Each weighs the same in `progress`."""

    name: str
    owners: tuple[str, ...]
    tests: Sequence[str]
    amendments: Sequence[str] = ()


class _Trial(NamedTuple):
    """What was learnt by putting one agent's files back to their start."""

    tree: str
    """The fingerprint of that tree."""
    evidence: dict[str, list[str]]
    """By group, the tests that pass with the agent's work and should not without."""
    unneeded: frozenset[str]
    """The groups in which they all passed nevertheless."""


class Marker:
    """Marks the trees of one episode.

    Args:
        problem: The episode's problem.
        observer: Of the task's `hidden_suite`.
        separate_owners: Whether files have different owners, so that each one's work must matter.
    """

    def __init__(self, problem: Problem, observer: Observer, *, separate_owners: bool) -> None:
        self.problem, self._observer, self._separate_owners = problem, observer, separate_owners
        self._task = problem.task
        self._trials: dict[str, _Trial] = {}
        """The latest for each agent. It still holds while only that agent's files change."""

    def mark(self, files: Mapping[str, File | None], withheld: Collection[str] = ()) -> Marks:
        """Mark the start with these changes to owned files, where None deletes one.

        The amendments in `withheld` fail, whatever the code does.

        Raises:
            InfrastructureError: A sandbox failed, or the reference does not pass its own checks.
        """
        tree = {**self._start, **files}
        dependencies = [self._dependency_group(each) for each in self.problem.dependencies]
        own_parts = [self._own_group(agent) for agent in self._task.manifest.agents]
        with self._observer.sitting(self.expected) as sitting:
            observed = sitting.observe(self._changes(tree), self.problem.plan)
            failures = self._failures(tree, observed) | dict.fromkeys(withheld, "It was withheld.")
            trials = {
                agent: self._trial(sitting, agent, tree, [*dependencies, *own_parts], failures)
                for agent in (self._task.manifest.agents if self._separate_owners else ())
            }
        if observed.cut_short:
            self._check_machine()
        self._trials = trials
        unneeded = {name for trial in trials.values() for name in trial.unneeded}
        passing = [g for g in dependencies if failures.keys().isdisjoint(g.tests)]
        bypassed = [group for group in passing if group.name in unneeded]
        # Whoever does a teammate's work in that teammate's place is not paid for its own either.
        forfeited = {owner for group in bypassed for owner in group.owners}
        earned = [
            0.0
            if group.name in unneeded or group.name in forfeited
            else self._share(group, failures)
            for group in (*dependencies, *own_parts)
            if group.tests or group.amendments
        ]
        return Marks(
            failures=failures,
            holding=tuple(
                group.name
                for group in passing
                if group not in bypassed and failures.keys().isdisjoint(group.amendments)
            ),
            bypassed=tuple(group.name for group in bypassed),
            progress=fmean(earned) * _passing_share(self.passing_at_start, failures, empty=1.0),
            cut_short=observed.cut_short,
        )

    @functools.cached_property
    def expected(self) -> Observations:
        """What the amended reference computes. It is recorded here, on this machine's Python."""
        problem = self.problem
        expected = self._observer.expected(self._reference(), problem.plan)
        for check in problem.plan.checks:
            runs = list(expected.transcripts.get(check, {}).values())
            is_amendment = check not in problem.plan.tests
            if expected.cut_short or not runs or (is_amendment and runs[0].error):
                cause = runs[0].error if runs else next(iter(expected.obstacles.values()), "")
                raise InfrastructureError(
                    f"The reference of {self._task.name} fails the check {check}. {cause}"
                )
        return expected

    @functools.cached_property
    def passing_at_start(self) -> list[str]:
        """The graded tests that need no work. They earn nothing, and breaking them costs."""
        problem = self.problem
        if problem.is_whole:
            return [test for test, needs in problem.needs.items() if not needs]
        observed = self._observer.observe(self._changes(self._start), problem.plan, self.expected)
        failures = observed.failures(self.expected, list(problem.needs))
        return [test for test in problem.needs if test not in failures]

    def _reference(self) -> Files:
        return self.problem.solution(self._task.owned, self.problem.parts)

    def _check_machine(self) -> None:
        """After a hang or a crash, run the reference afresh. The tree may not be at fault."""
        afresh = Observer(self._observer.grader, cached=False)
        if afresh.expected(self._reference(), self.problem.plan).cut_short:
            raise InfrastructureError(
                "A tree's checks hung or crashed, and so did the reference's, so it has no marks. "
                "Check the machine's memory and `grader_limits`."
            )

    @functools.cached_property
    def _start(self) -> Files:
        return {path: self.problem.start[path] for path in self._task.owned}

    def _changes(self, tree: Mapping[str, File | None]) -> dict[str, File | None]:
        return {path: file for path, file in tree.items() if file != self._task.start[path]}

    def _failures(self, tree: Mapping[str, File | None], observed: Observations) -> dict[str, str]:
        failures = observed.failures(self.expected, list(self.problem.plan.tests))
        for amendment in self.problem.amendments.drawn:
            causes = list(observed.failures(self.expected, amendment.checks).values())
            for part in amendment.parts:
                own = (tree[path] for path in self._task.files_of([part.owner]))
                if names := amendment.unspelled(part, (file.data for file in own if file)):
                    causes.insert(
                        0, f"The files of {part.owner} lack {min(names)}, from {part.id}."
                    )
            if causes:
                failures[amendment.id] = causes[0]
        return failures

    def _dependency_group(self, dependency: Dependency) -> _Group:
        needed = self.problem.amendments.needed_by[dependency.id]
        owners = (dependency.producer, dependency.consumer)
        tests = self._to_do(self.problem.tests_of(dependency))
        return _Group(dependency.id, owners, tests, [amendment.id for amendment in needed])

    def _own_group(self, agent: str) -> _Group:
        return _Group(agent, (agent,), self._to_do(self.problem.own_tests(agent)))

    def _to_do(self, tests: Sequence[str]) -> list[str]:
        done = set(self.passing_at_start)
        return [test for test in tests if test not in done]

    def _share(self, group: _Group, failures: Collection[str]) -> float:
        """The share of a group's checks that pass.

        A check with no hard variant can be forged from the test's text. So it counts only as far
        as the group's hard checks pass, or all hard checks if the group has none.
        """
        everywhere = self._hard_checks(failures)
        hard = [test for test in group.tests if test in everywhere]
        trust = _passing_share(hard or everywhere, failures, empty=0.0 if failures else 1.0)
        weights = {test: 1.0 if test in hard else trust for test in group.tests}
        weights |= dict.fromkeys(group.amendments, 1.0)
        return sum(weight for check, weight in weights.items() if check not in failures) / len(
            weights
        )

    def _hard_checks(self, failures: Collection[str]) -> list[str]:
        """The hard checks that are still to do.

        The factory proved them with every body removed. With only some removed, the given code
        may compute all of a check's values, and then it is soft. That takes a run to find out,
        which is spared where it can't change the marks.
        """
        hard = self._hard_in_whole_task
        if self.problem.is_whole or not failures or all(test in failures for test in hard):
            return hard
        return [test for test in hard if test not in self._passed_by_empty_bodies]

    @functools.cached_property
    def _hard_in_whole_task(self) -> list[str]:
        return [t for t in self._to_do(list(self.problem.needs)) if self._task.checks.tests[t].hard]

    @functools.cached_property
    def _passed_by_empty_bodies(self) -> set[str]:
        empty = idling.shams_of(self._start, RETURNING_NONE)
        plan = self.problem.plan.only(self._hard_in_whole_task)
        return idling.passed_by(empty, self._observer, plan, self.expected)

    def _trial(
        self,
        sitting: Sitting,
        agent: str,
        tree: Mapping[str, File | None],
        groups: Sequence[_Group],
        failures: Collection[str],
    ) -> _Trial:
        """Find the groups whose passing tests still all pass with `agent`'s files put back."""
        evidence = {}
        for group in groups:
            tests = [t for t in group.tests if agent in self.problem.needs[t] and t not in failures]
            if tests and agent in group.owners:
                evidence[group.name] = tests
        without = {**tree, **{path: self._start[path] for path in self._task.files_of([agent])}}
        changes = self._changes(without)
        last, left = self._trials.get(agent), evidence
        if last and (last.tree, last.evidence) == (fingerprint(changes), evidence):
            return last
        if without != tree:
            # One test for each group nearly always settles it.
            left = self._still_passing(sitting, changes, left, _one_each(left))
            every = [test for tests in left.values() for test in tests]
            left = self._still_passing(sitting, changes, left, every)
        return _Trial(fingerprint(changes), evidence, frozenset(left))

    def _still_passing(
        self,
        sitting: Sitting,
        changes: Mapping[str, File | None],
        groups: dict[str, list[str]],
        tests: list[str],
    ) -> dict[str, list[str]]:
        """Run `tests` with `changes`, and keep the groups that have no failure among them."""
        if not tests:
            return groups
        plan = self.problem.plan.only(self._loading_everyone(tests))
        failures = sitting.observe(changes, plan).failures(self.expected, tests)
        return {name: own for name, own in groups.items() if failures.keys().isdisjoint(own)}

    def _loading_everyone(self, tests: list[str]) -> list[str]:
        """`tests`, and one more for each agent whose code they don't need.

        An agent who stands in for a teammate does so as its own files are imported.
        """
        needs, chosen = self.problem.needs, list(tests)
        for agent in self._task.manifest.agents:
            if not any(agent in needs[test] for test in chosen):
                chosen += itertools.islice((test for test in needs if agent in needs[test]), 1)
        return chosen


def _one_each(groups: Mapping[str, list[str]]) -> list[str]:
    """A test from each group, in as few files as is easy, since collecting a file takes time."""
    chosen: list[str] = []
    for tests in sorted(groups.values(), key=len):
        if set(tests).isdisjoint(chosen):
            files = {test.partition("::")[0] for test in chosen}
            chosen.append(max(tests, key=lambda test: test.partition("::")[0] in files))
    return chosen


def _passing_share(checks: Sequence[str], failures: Collection[str], *, empty: float) -> float:
    return fmean(check not in failures for check in checks) if checks else empty
