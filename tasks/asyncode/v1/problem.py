"""What one seed makes of a task: its start, its dependencies, its amendments and its checks."""

import functools
import random
from collections.abc import Iterable

from teamgym.folders import Files
from teamgym.observing import Plan, Variant
from teamgym.repo import Origin
from teamgym.tasks import seeding
from teamgym.tasks.asyncode import Dependency
from teamgym.tasks.asyncode.v1 import dial
from teamgym.tasks.asyncode.v1.amendment import Part, amended
from teamgym.tasks.asyncode.v1.drawing import draw_amendments
from teamgym.tasks.asyncode.v1.task import CheckedTask


class Problem:
    """One episode's problem. The same arguments give the same one.

    Args:
        task: The task.
        seed: The episode's seed.
        share: How many of the bodies are removed. A task that starts from an older release has
            none to remove, and ignores it.
        amendments: How many amendments to draw.
    """

    def __init__(self, task: CheckedTask, seed: int, share: float, amendments: int) -> None:
        self.task, self._seed = task, seed
        functions, tests = task.checks.functions, task.checks.tests
        self.removed = set(functions)
        """The functions to write, as `path::name`."""
        if share < 1 and functions:
            self.removed = dial.choose(task, share, self.random("dial"))
        self.is_whole = len(self.removed) == len(functions)
        self.needs = {test: check.needs for test, check in tests.items()}
        """The tests that are graded, each with the agents whose work it needs."""
        self.dependencies = task.manifest.dependencies
        if not self.is_whole:
            self.needs = {test: needs for test in tests if (needs := self._needs(test))}
            self.dependencies = self._dependencies_in_play()
        self.amendments = draw_amendments(task, self.dependencies, amendments, self.random("amend"))
        for amendment in self.amendments.drawn:
            for test in amendment.outdates:
                self.needs.pop(test, None)

    def random(self, purpose: str) -> random.Random:
        """A stream that follows from the seed, and from the task's hash, which no agent sees."""
        return seeding.stream(self.task.hash, self._seed, purpose)

    @functools.cached_property
    def start(self) -> Files:
        """The whole tree as agents first see it."""
        if self.is_whole:
            return self.task.start
        return {**self.task.reference, **self.task.without(self.removed)}

    @functools.cached_property
    def origin(self) -> Origin:
        """The starting tree as a git repository."""
        return self.task.origin if self.is_whole else Origin(self.start)

    @property
    def parts(self) -> list[Part]:
        """Every part of every amendment."""
        return [part for amendment in self.amendments.drawn for part in amendment.parts]

    def solution(self, paths: Iterable[str], parts: Iterable[Part]) -> Files:
        """The reference's version of these files, with these parts of amendments made."""
        return amended({path: self.task.reference[path] for path in paths}, parts)

    @functools.cached_property
    def plan(self) -> Plan:
        """Every check. A test gets its hardest variant, and one more that the seed draws."""
        draw = self.random("variants")
        tests: dict[str, list[Variant]] = {}
        for test in self.needs:
            check = self.task.checks.tests[test]
            # Only a hard variant's statement is made repeatable in the rewritten test.
            others = [*check.hard[1:], *(variant for variant in check.soft if variant.old)]
            tests[test] = [*check.hard[:1], *draw.sample(others, min(len(others), 1))]
        drawn = self.amendments.drawn
        return Plan(
            tests,
            {name: probe for each in drawn for name, probe in each.probes.items()},
            {name: script for each in drawn for name, script in each.scripts.items()},
        )

    def tests_of(self, dependency: Dependency) -> list[str]:
        """The graded tests in a dependency's three lists."""
        lists = (*dependency.integrated, *dependency.upstream, *dependency.downstream)
        return [test for test in dict.fromkeys(lists) if test in self.needs]

    def own_tests(self, agent: str) -> list[str]:
        """An agent's own part: the tests that need it, and that no dependency integrates."""
        shared = {test for each in self.dependencies for test in each.integrated}
        return [t for t, needs in self.needs.items() if needs[:1] == (agent,) and t not in shared]

    def _needs(self, test: str) -> tuple[str, ...]:
        missing = self.removed.intersection(self.task.functions_run_by(test))
        owners = {dial.owner(self.task, function) for function in missing}
        return tuple(agent for agent in self.task.checks.tests[test].needs if agent in owners)

    def _dependencies_in_play(self) -> tuple[Dependency, ...]:
        """Those with a broken test that needs both ends, and with a broken hard check."""

        def is_joint(dependency: Dependency) -> bool:
            ends = {dependency.producer, dependency.consumer}
            return any(ends <= set(self.needs.get(test, ())) for test in dependency.integrated)

        def is_safe(dependency: Dependency) -> bool:
            return any(self.task.checks.tests[test].hard for test in self.tests_of(dependency))

        joint = tuple(filter(is_joint, self.task.manifest.dependencies))
        return tuple(filter(is_safe, joint)) or joint


problem = functools.lru_cache(maxsize=32)(Problem)
"""Makes a `Problem`, or gives the one that a fork's original has already made."""
