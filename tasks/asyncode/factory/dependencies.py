"""Choosing a split's dependencies, and the three lists of tests that check each."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from teamgym.tasks.asyncode.factory import wording
from teamgym.tasks.asyncode.factory.probe import Call, FunctionId
from teamgym.tasks.asyncode.factory.seams import Seam
from teamgym.tasks.asyncode.factory.study import Study
from teamgym.tasks.asyncode.manifest import Dependency, by_file

_ENOUGH, _MOST_TESTS = 4, 16
_MOST_REJECTED = 12


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A seam as one test file shows it."""

    seam: Seam
    producer: str
    consumer: str
    tests: tuple[str, ...]
    calls: Counter[Call]
    bystanders: int
    """How many other agents' work its tests need."""


class DependencyFinder:
    """Finds the dependencies between agents, given the files that each `owners` entry holds."""

    def __init__(self, study: Study, owners: Mapping[str, Sequence[str]]) -> None:
        self.study, self.owners = study, owners
        self.owner_of = {path: agent for agent, paths in owners.items() for path in paths}
        tests = list(study.traces)
        lacking = {agent: study.ablation.passing(tests, paths) for agent, paths in owners.items()}
        self.needs = {
            test: frozenset(agent for agent in owners if test not in lacking[agent])
            for test in tests
        }
        """By test, the agents without whose work it was seen to fail."""

    def dependencies(self, seams: Sequence[Seam], most: int) -> list[Dependency]:
        """Up to `most`, with no test in two integrated lists. Each list is also tried alone."""
        chosen: list[tuple[_Candidate, Dependency]] = []
        spent: set[str] = set()
        rejected = 0
        while len(chosen) < most and rejected < _MOST_REJECTED:
            earlier = [candidate for candidate, _ in chosen]
            shown = {call for candidate in earlier for call in candidate.calls}
            known = {candidate.seam.producer + candidate.seam.consumer for candidate in earlier}
            candidates = [
                candidate
                for seam in seams
                for candidate in self._candidates(seam, spent)
                if candidate.calls.keys() - shown or seam.producer + seam.consumer not in known
            ]
            if not candidates:
                break
            best = max(candidates, key=lambda candidate: _merit(candidate, earlier))
            spent.update(best.tests, self._copies(best.tests))
            dependency = self._describe(best, {each.id for _, each in chosen})
            if self._holds(dependency):
                chosen.append((best, dependency))
            else:
                rejected += 1
        return sorted((each for _, each in chosen), key=lambda d: (d.producer, d.consumer, d.id))

    def test_files(self, agent: str, dependencies: Iterable[Dependency]) -> list[str]:
        """The files that mostly test this agent's modules, and those that check its ends."""
        votes: dict[str, Counter[str]] = {}
        for test, trace in self.study.traces.items():
            inner = {call.callee for call in trace.calls}
            ends = {self.owner_of.get(site.path, "") for site in trace.ran - inner}
            votes.setdefault(_file(test), Counter()).update(sorted(ends & self.needs[test]))
        own = {path for path, count in votes.items() if count[agent] >= max([1, *count.values()])}
        for each in dependencies:
            if each.producer == agent:
                own.update(map(_file, each.upstream))
            if each.consumer == agent:
                own.update(map(_file, each.downstream + each.integrated))
        return sorted(own)

    def _candidates(self, seam: Seam, spent: Collection[str]) -> Iterable[_Candidate]:
        producer, consumer = self.owner_of.get(seam.producer), self.owner_of.get(seam.consumer)
        if producer is None or consumer is None or producer == consumer:
            return
        shared = (t for t in seam.tests if t not in spent and {producer, consumer} <= self.needs[t])
        for tests in by_file(shared):
            tests = self._needing_fewest_agents(
                [test for test in tests if seam.tests[test]] or tests, _ENOUGH
            )
            taken = self._varied(tests, (seam.producer, seam.consumer))
            needed = frozenset[str]().union(*(self.needs[test] for test in taken))
            calls = Counter(call for test in taken for call in sorted(seam.tests[test]))
            yield _Candidate(seam, producer, consumer, taken, calls, len(needed) - 2)

    def _describe(self, candidate: _Candidate, taken_ids: Collection[str]) -> Dependency:
        seam, calls = candidate.seam, candidate.calls
        return Dependency(
            id=wording.identifier(self.study, seam, _file(candidate.tests[0]), taken_ids),
            producer=candidate.producer,
            consumer=candidate.consumer,
            kind=wording.kind(self.study, seam, calls),
            contract=wording.contract(self.study, seam, calls),
            upstream=self._side(seam.producer, {call.callee for call in calls}, candidate),
            downstream=self._side(seam.consumer, {call.caller for call in calls}, candidate),
            integrated=candidate.tests,
        )

    def _side(self, path: str, sites: set[FunctionId], candidate: _Candidate) -> tuple[str, ...]:
        """Tests of one end's part in a seam, which need as few other agents as any do."""
        study, agent = self.study, self.owner_of[path]
        own = [t for t in study.traces if agent in self.needs[t] and path in study.needs[t]]
        near = [t for t in own if not sites.isdisjoint(study.traces[t].ran)]
        apart = [t for t in near if t not in candidate.tests]
        alone = [t for t in own if len(self.needs[t]) == 1]
        is_producer = path == candidate.seam.producer
        choices = [set(near) & set(alone), alone if is_producer else [], apart, candidate.tests]
        tests = self._needing_fewest_agents(sorted(next(filter(None, choices))), 1)

        def reach(group: list[str]) -> tuple[int, int]:
            return len({site for t in group for site in study.traces[t].ran & sites}), len(group)

        return self._varied(max(by_file(tests), key=reach), (path,))

    def _copies(self, tests: Sequence[str]) -> list[str]:
        """A test class that one file imports from another is collected in both."""
        traces = self.study.traces
        known = {test.partition("::")[2]: traces[test].ran for test in tests}
        return [test for test in traces if known.get(test.partition("::")[2]) == traces[test].ran]

    def _holds(self, dependency: Dependency) -> bool:
        ablation = self.study.ablation
        lists = (dependency.integrated, dependency.upstream, dependency.downstream)
        return all(map(ablation.passes, lists)) and not any(
            ablation.passes(dependency.integrated, self.owners[end])
            for end in (dependency.producer, dependency.consumer)
        )

    def _needing_fewest_agents(self, tests: Sequence[str], enough: int) -> list[str]:
        """The tests that the smallest team can pass, if they are `enough`.

        Two agents can then resolve a dependency between them, whatever the others do.
        """
        for size in range(1, len(self.owners)):
            teams = map(frozenset, itertools.combinations(self.owners, size))
            most = max(([t for t in tests if self.needs[t] <= team] for team in teams), key=len)
            if len(most) >= min(enough, len(tests)):
                return most
        return list(tests)

    def _varied(self, tests: Sequence[str], paths: Collection[str]) -> tuple[str, ...]:
        """At most `_MOST_TESTS`. Each next one runs the most of `paths` that none before has."""
        if len(tests) <= _MOST_TESTS:
            return tuple(tests)
        fresh = {t: {s for s in self.study.traces[t].ran if s.path in paths} for t in tests}
        taken: list[str] = []
        while len(taken) < _MOST_TESTS and any(fresh.values()):
            taken.append(max(fresh, key=lambda test: len(fresh[test])))
            seen = fresh.pop(taken[-1])
            fresh = {test: sites - seen for test, sites in fresh.items()}
        rest, room = list(fresh), _MOST_TESTS - len(taken)
        return tuple(sorted(taken + [rest[i * len(rest) // room] for i in range(room)]))


def order(agents: Sequence[str], dependencies: Iterable[Dependency]) -> tuple[str, ...]:
    """Producers before consumers, with cycles broken by agent id."""
    edges = {(each.producer, each.consumer) for each in dependencies}
    left, placed = sorted(agents), []
    while left:
        reach = {(a, b) for a, b in edges if a in left and b in left}
        for _ in left:
            reach |= {(a, d) for a, b in reach for c, d in reach if b == c}
        placed.append(next(x for x in left if all((x, a) in reach for a, b in reach if b == x)))
        left.remove(placed[-1])
    return tuple(placed)


def _merit(candidate: _Candidate, earlier: Sequence[_Candidate]) -> tuple[float, ...]:
    """New agents first, then new pairs of them and new seams, then the stronger checker."""
    ends = (candidate.producer, candidate.consumer)
    substance = min(len(candidate.tests), 8) + min(len(candidate.calls), 6)
    return (
        bool(set(ends) - {end for each in earlier for end in (each.producer, each.consumer)}),
        bool(candidate.calls),
        substance
        + 6 * all((each.producer, each.consumer) != ends for each in earlier)
        + 8 * all(each.seam is not candidate.seam for each in earlier)
        + 6 * candidate.seam.imported
        - 5 * candidate.bystanders,
    )


def _file(test: str) -> str:
    return test.partition("::")[0]
