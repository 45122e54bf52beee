"""Recording a task: trying every choice of every rule, to see which cases depend on which."""

import gzip
import json
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from teamgym.errors import TaskError
from teamgym.sandbox import Sandbox
from teamgym.tasks.icae.v1.inputs import Candidate, candidates
from teamgym.tasks.icae.v1.running import Outcome, Reference
from teamgym.tasks.icae.v1.schema import Draw, DrawnManifest
from teamgym.tasks.icae.v1.task import CASES, COVERAGE, DrawnTask, StoredCase

FREE_SHARE = 0.1
"""At most this share of the hidden cases that are kept depends on no rule."""
LEAST_DEPENDENT = 2
"""How many hidden cases must depend on each constraint."""
_FURTHER_SWEEPS = range(6)


@dataclass(frozen=True)
class Recording:
    """What was seen while the reference ran under many draws."""

    cases: list[StoredCase]
    alike: list[str]
    """Pairs of choices of one parameter that no hidden case told apart."""
    errors: dict[str, str]
    """Each message that the reference refused with, and an operation that did so."""
    coverage: dict[str, list[int]]
    """By file, the lines of the reference that the cases run."""

    def save(self, task: DrawnTask) -> None:
        """Write the cases and the coverage into the task's folder."""
        lines = (json.dumps(case.model_dump(), separators=(",", ":")) for case in self.cases)
        text = "".join(f"{line}\n" for line in lines)
        (task.folder / CASES).write_bytes(gzip.compress(text.encode(), mtime=0))
        coverage = json.dumps(self.coverage, separators=(",", ":"))
        (task.folder / COVERAGE).write_text(f"{coverage}\n", "utf-8")


def record(task: DrawnTask, sandbox: Sandbox) -> Recording:
    """Run the reference on the task's inputs, and work out what each case depends on.

    Raises:
        TaskError: There is no hidden input, an input is malformed, or the reference fails.
    """
    inputs, manifest = candidates(task, sandbox), task.manifest
    if all(candidate.tier == "public" for candidate in inputs):
        raise TaskError(
            f"{task.folder} has no native or enhanced input in inputs.txt or inputs.py."
        )
    reference = Reference(task, sandbox, [candidate.requests for candidate in inputs])
    survey = _Survey(manifest, reference, inputs)
    survey.sweep(manifest.package_draw(), manifest.parameters)
    # One rule's choice can hide another's effect. So what has shown none is tried in other draws.
    for seed in _FURTHER_SWEEPS:
        doubtful = survey.doubtful()
        if doubtful or seed == 0:
            survey.sweep(manifest.draw(seed), doubtful)
    cases = _keep(inputs, survey.needs)
    alike = [
        f"{name}: {list(choices)[first]!r} and {list(choices)[second]!r}"
        for name, choices in manifest.parameters.items()
        for first, second in sorted(survey.alike[name])
    ]
    coverage = Reference(task, sandbox, [case.requests for case in cases]).lines_run(
        manifest.package_draw()
    )
    return Recording(cases, alike, survey.errors, {k: v for k, v in sorted(coverage.items()) if v})


class _Survey:
    """What is known so far of which cases depend on which rules."""

    def __init__(
        self, manifest: DrawnManifest, reference: Reference, inputs: Sequence[Candidate]
    ) -> None:
        self._manifest, self._reference, self._inputs = manifest, reference, inputs
        self._owners = {name: id_ for id_, c in manifest.constraints.items() for name in c.draw}
        self.needs: list[set[str]] = [set() for _ in inputs]
        self.errors: dict[str, str] = {}
        self.alike = {
            name: set(combinations(range(len(choices)), 2))
            for name, choices in manifest.parameters.items()
        }

    def doubtful(self) -> list[str]:
        """The parameters that have not yet shown all that validation asks of them."""
        pairs = zip(self._inputs, self.needs, strict=True)
        counts = Counter(id_ for each, needs in pairs if each.tier != "public" for id_ in needs)
        return [
            name
            for name, id_ in self._owners.items()
            if self.alike[name] or counts[id_] < LEAST_DEPENDENT
        ]

    def sweep(self, draw: Draw, names: Iterable[str]) -> None:
        """Change one parameter of `draw` at a time, and answer again the cases that read it.

        Those in `names` are tried on all such cases, and the rest on those that seem free of rules.
        """
        everywhere, numbers = set(names), range(len(self._inputs))
        (start,) = self._reference.survey([(draw, numbers)])
        self._note_errors(numbers, start)
        readers = {
            name: [
                number
                for number in numbers
                if name in start[number].read and (name in everywhere or not self.needs[number])
            ]
            for name in self._owners
        }
        changes = [
            (name, index)
            for name, choices in self._manifest.parameters.items()
            for index in range(len(choices))
            if readers[name] and index != draw[name]
        ]
        trials = [({**draw, name: index}, readers[name]) for name, index in changes]
        tried = {name: {draw[name]: [start[n] for n in readers[name]]} for name in readers}
        for (name, index), outcomes in zip(changes, self._reference.survey(trials), strict=True):
            tried[name][index] = outcomes
            self._note_errors(readers[name], outcomes)
        for name, by_choice in tried.items():
            self._compare(name, readers[name], by_choice)

    def _compare(self, name: str, numbers: list[int], by_choice: dict[int, list[Outcome]]) -> None:
        for first, second in combinations(sorted(by_choice), 2):
            for number, one, other in zip(
                numbers, by_choice[first], by_choice[second], strict=True
            ):
                if one.differs(other):
                    self.needs[number].add(self._owners[name])
                    if self._inputs[number].tier != "public":
                        self.alike[name].discard((first, second))

    def _note_errors(self, numbers: Iterable[int], outcomes: list[Outcome]) -> None:
        for number, outcome in zip(numbers, outcomes, strict=True):
            for request, line in zip(self._inputs[number].requests, outcome.lines, strict=True):
                if line.startswith('{"error"'):
                    self.errors.setdefault(json.loads(line)["error"], request["op"])


def _keep(inputs: list[Candidate], needs: list[set[str]]) -> list[StoredCase]:
    """Number the cases, leaving out most of the hidden ones that depend on no rule."""
    hidden = [number for number, candidate in enumerate(inputs) if candidate.tier != "public"]
    free = [number for number in hidden if not needs[number]]
    random.Random(0).shuffle(free)
    bound = len(hidden) - len(free)
    dropped = set(free[int(bound * FREE_SHARE / (1 - FREE_SHARE)) :] if bound else ())
    counts: Counter[str] = Counter()
    cases = []
    for number, candidate in enumerate(inputs):
        if number not in dropped:
            counts[candidate.tier] += 1
            cases.append(
                StoredCase(
                    id=f"{candidate.tier}-{counts[candidate.tier]:02}",
                    tier=candidate.tier,
                    needs=sorted(needs[number]),
                    requests=candidate.requests,
                )
            )
    return cases
