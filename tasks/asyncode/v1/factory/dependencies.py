"""Sorting every test that needs two agents into a dependency that a forger can't pass."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from teamgym.observing import Finding
from teamgym.tasks.asyncode import AsynCodeTask, Dependency, stubs
from teamgym.tasks.asyncode.factory.wording import hyphenated, listed, must_work_with
from teamgym.tasks.asyncode.manifest import Kind
from teamgym.tasks.asyncode.v1.manifest import LEAST_HARD, CheckedTest
from teamgym.tasks.asyncode.v1.task import module_name

_MOST_DEPENDENCIES, _MOST_SIDE_TESTS = 16, 6

Call = tuple[str, str, str, str]
"""The caller's path and name, and the callee's."""


@dataclass(eq=False)
class _Group:
    """The tests of one dependency in the making."""

    producer: str
    consumer: str
    tests: list[str] = field(default_factory=list)

    @property
    def ends(self) -> set[str]:
        return {self.producer, self.consumer}


class DependencyMaker:
    """Makes a task's dependencies.

    Args:
        task: The `_v0` task, for its owners.
        tests: Its checks.
        findings: What the reference does in each.
    """

    def __init__(
        self, task: AsynCodeTask, tests: Mapping[str, CheckedTest], findings: Mapping[str, Finding]
    ) -> None:
        self.task, self.tests, self.findings = task, tests, findings
        self.owner_of = {path: a for a in task.manifest.agents for path in task.files_of([a])}
        self.dropped: dict[str, str] = {}
        """The dependencies that were given up, each with the reason."""

    def make(self, most: int | None = None) -> list[Dependency]:
        """The dependencies. There are none if none can be made safe.

        Args:
            most: How many to merge them down to. By default, larger libraries have more. If it
                is given, the tests of two files' seam may be divided by the function called.
        """
        groups = self._first_groups()
        if most:
            groups = [part for group in groups for part in self._by_callee(group)]
        crossing = sum(len(group.tests) for group in groups)
        most = most or max(len(self.task.manifest.agents) + 1, round(math.sqrt(crossing) / 1.5))
        while True:
            with_twins = [group for group in groups if self._twins(group, groups)]
            mergeable = [group for group in with_twins if self._hard(group.tests) < LEAST_HARD]
            if not mergeable and len(groups) > min(most, _MOST_DEPENDENCIES):
                mergeable = with_twins
            if not mergeable:
                break
            smallest = min(mergeable, key=lambda group: len(group.tests))
            max(self._twins(smallest, groups), key=self._likeness(smallest)).tests += smallest.tests
            groups.remove(smallest)
        safe = [group for group in groups if self._hard(self._all_lists(group)) >= LEAST_HARD]
        for group in groups:
            if safe and group not in safe:
                self._give_up(group, safe)
        dependencies: list[Dependency] = []
        for group in sorted(safe, key=lambda group: (group.producer, group.consumer, group.tests)):
            dependencies.append(self._describe(group, {each.id for each in dependencies}))
        return dependencies

    def _first_groups(self) -> list[_Group]:
        """One group for each seam between two files, and each test class or file that shows it."""
        crossing = [test for test, check in self.tests.items() if len(check.needs) > 1]
        seams = {test: self._seams(test) for test in crossing}
        usage = Counter(seam for found in seams.values() for seam in found)
        groups: dict[tuple[str, ...], _Group] = {}
        for test in crossing:
            if seams[test]:  # Its rarest seam is the one that it is about.
                files = min(seams[test], key=lambda seam: (usage[seam], seam))
                ends = tuple(self.owner_of[path] for path in files)
            else:
                order = self.task.manifest.order
                ends = files = tuple(sorted(self.tests[test].needs, key=order.index)[-2:])
            key = (*files, test.rpartition("::")[0])
            groups.setdefault(key, _Group(ends[0], ends[1])).tests.append(test)
        return list(groups.values())

    def _by_callee(self, group: _Group) -> list[_Group]:
        """One group for each of the producer's functions that is some test's rarest."""
        callees = {
            test: {call[2:] for call in self._own_calls(replace(group, tests=[test]))}
            for test in group.tests
        }
        usage = Counter(callee for found in callees.values() for callee in found)
        parts: dict[tuple[str, ...], _Group] = {}
        for test, found in callees.items():
            rarest = min(found, key=lambda callee: (usage[callee], callee), default=())
            parts.setdefault(rarest, replace(group, tests=[])).tests.append(test)
        return list(parts.values())

    def _seams(self, test: str) -> set[tuple[str, ...]]:
        """Pairs of a callee's and a caller's file, with two owners that the test needs."""
        needs = self.tests[test].needs
        return {
            (callee, caller)
            for caller, _, callee, _ in self._calls([test])
            if self.owner_of[caller] in needs and self.owner_of[callee] in needs
        }

    def _calls(self, tests: Iterable[str]) -> Counter[Call]:
        """The calls between owners in these tests, each with the number of tests that make it."""
        return Counter(
            (caller, _outermost(caller_name), callee, _outermost(callee_name))
            for test in tests
            for caller, caller_name, callee, callee_name in sorted(self.findings[test].crossings)
            if self.owner_of[caller] != self.owner_of[callee] and "<genexpr>" not in callee_name
        )

    def _own_calls(self, group: _Group) -> list[Call]:
        """The group's calls from its consumer into its producer, commonest first."""
        ends = (group.consumer, group.producer)
        calls = self._calls(group.tests).most_common()
        return [c for c, _ in calls if (self.owner_of[c[0]], self.owner_of[c[2]]) == ends]

    def _hard(self, tests: Iterable[str]) -> int:
        return sum(bool(self.tests[test].hard) for test in set(tests))

    def _twins(self, group: _Group, groups: list[_Group]) -> list[_Group]:
        return [other for other in groups if other is not group and other.ends == group.ends]

    def _likeness(self, group: _Group) -> Callable[[_Group], tuple[int, ...]]:
        files = {_file(test) for test in group.tests}
        return lambda other: (
            other.producer == group.producer,
            any(_file(test) in files for test in other.tests),
            -len(other.tests),
        )

    def _give_up(self, group: _Group, safe: list[_Group]) -> None:
        name = f"{group.producer}-to-{group.consumer}"
        self.dropped[name] = f"A forger would fail fewer than {LEAST_HARD} of its checks."
        for test in group.tests:
            needs = set(self.tests[test].needs)
            max(safe, key=lambda g: (len(g.ends & needs), -len(g.tests))).tests.append(test)

    def _side(self, agent: str, functions: set[tuple[str, str]]) -> list[str]:
        """Tests that need this agent alone. Those that run these functions come first."""

        def merit(test: str) -> tuple[int, bool]:
            ran = {(path, _outermost(name)) for path, name in self.findings[test].functions}
            return bool(ran & functions), bool(self.tests[test].hard)

        alone = [test for test, check in self.tests.items() if check.needs == (agent,)]
        near = [test for test in alone if merit(test)[0]]
        chosen = sorted(near or alone, key=merit, reverse=True)
        return sorted(chosen[: _MOST_SIDE_TESTS if near else LEAST_HARD])

    def _sides(self, group: _Group) -> tuple[list[str], list[str]]:
        calls = self._own_calls(group)
        return (
            self._side(group.producer, {(call[2], call[3]) for call in calls}),
            self._side(group.consumer, {(call[0], call[1]) for call in calls}),
        )

    def _all_lists(self, group: _Group) -> list[str]:
        return [*group.tests, *itertools.chain(*self._sides(group))]

    def _describe(self, group: _Group, taken: set[str]) -> Dependency:
        calls, tests = self._own_calls(group), tuple(sorted(group.tests))
        upstream, downstream = self._sides(group)
        files = [path for path, _ in Counter(map(_file, tests)).most_common()]
        roots = self.task.manifest.import_roots
        if calls:
            producer, consumer = module_name(calls[0][2], roots), module_name(calls[0][0], roots)
            same_files = [call[1::2] for call in calls if call[::2] == calls[0][::2]]
            contract = must_work_with(producer, consumer, same_files)
        else:
            shares = self.task.manifest.agents
            ends = (shares[group.producer].files[0], shares[group.consumer].files[0])
            producer, consumer = (module_name(path, roots) for path in ends)
            contract = "Their parts meet in the tests, which pass only when both are done."
        plain = f"{_slug(producer)}-to-{_slug(consumer)}"
        if earlier := self._earlier(group):  # Some of their words were written for the task.
            plain, contract = earlier[0].id, earlier[0].contract
        topic = _slug(PurePosixPath(files[0]).stem.removeprefix("test_").removesuffix("_test"))
        names = [plain, f"{plain}-{topic}", *(f"{plain}-{n}" for n in range(2, len(taken) + 3))]
        return Dependency(
            id=next(name for name in names if name not in taken),
            producer=group.producer,
            consumer=group.consumer,
            kind=self._kind(calls),
            contract=f"{contract} Its tests are in {listed(files)}.",
            upstream=tuple(upstream) or tests,
            downstream=tuple(downstream) or tests,
            integrated=tests,
        )

    def _earlier(self, group: _Group) -> list[Dependency]:
        """The `_v0` task's dependencies between the same owners, on the same tests."""
        return [
            each
            for each in self.task.manifest.dependencies
            if (each.producer, each.consumer) == (group.producer, group.consumer)
            and each.integrated[0].partition("[")[0] in group.tests
        ]

    def _kind(self, calls: list[Call]) -> Kind:
        """Inheritance shares an object's state. With no call, the parts only meet in a test."""
        if not calls:
            return "integration"
        for path, caller, _, callee in calls:
            functions = stubs.functions(self.task.reference[path].data)
            bases = {base for each in functions if each.name == caller for base in each.bases}
            if callee.rpartition(".")[0] in bases:
                return "shared_state"
        return "api_contract" if any("." in call[3] for call in calls) else "interface"


def _outermost(name: str) -> str:
    return stubs.nesting(name)[0]


def _file(test: str) -> str:
    return test.partition("::")[0]


def _slug(module: str) -> str:
    return hyphenated(module.rpartition(".")[2])
