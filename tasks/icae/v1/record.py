"""Recording a task: trying every choice of every rule, to see which cases depend on which."""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from teamgym.errors import TaskError
from teamgym.sandbox import Sandbox
from teamgym.tasks.icae.task import CASES
from teamgym.tasks.icae.v1.inputs import Candidate, candidates
from teamgym.tasks.icae.v1.running import Reference, Transcript, same_responses
from teamgym.tasks.icae.v1.schema import Draw
from teamgym.tasks.icae.v1.task import COVERAGE, DrawnTask, StoredCase

FREE_SHARE = 0.1
"""At most this share of the hidden cases that are kept depends on no rule."""
_SWEEPS = 2


@dataclass
class Recording:
    """What was seen while the reference ran under many draws."""

    cases: list[StoredCase] = field(default_factory=list)
    coverage: dict[str, list[int]] = field(default_factory=dict)
    alike: list[str] = field(default_factory=list)
    """Pairs of choices of one parameter that no hidden case told apart."""
    errors: dict[str, str] = field(default_factory=dict)
    """Each message that the reference refused with, and an operation that did so."""

    def save(self, task: DrawnTask) -> None:
        """Write `cases.jsonl` and `coverage.json` into the task's folder."""
        lines = (json.dumps(case.model_dump(), separators=(",", ":")) for case in self.cases)
        (task.folder / CASES).write_text("".join(f"{line}\n" for line in lines), "utf-8")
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
    recording = Recording()

    def run(draw: Draw) -> Transcript:
        transcript = reference.transcript(draw)
        for candidate, responses in zip(inputs, transcript, strict=True):
            for request, response in zip(candidate.requests, responses, strict=True):
                if "error" in response:
                    recording.errors.setdefault(str(response["error"]), request["op"])
        return transcript

    # A sweep tries all the choices of each parameter in turn, and then moves it to a random one.
    # So it meets many combinations, in few runs.
    owners = {name: id_ for id_, each in manifest.constraints.items() for name in each.draw}
    needs: list[set[str]] = [set() for _ in inputs]
    told_apart = set()
    draw, stream = manifest.package_draw(), random.Random(0)
    current = run(draw)
    for name in [*manifest.parameters] * _SWEEPS:
        indexes = range(len(manifest.parameters[name]))
        tried = [current if n == draw[name] else run(draw | {name: n}) for n in indexes]
        for first, second in combinations(indexes, 2):
            for number, candidate in enumerate(inputs):
                if _differ(tried[first][number], tried[second][number]):
                    needs[number].add(owners[name])
                    if candidate.tier != "public":
                        told_apart.add((name, first, second))
        draw[name] = stream.choice(indexes)
        current = tried[draw[name]]
    recording.alike = [
        f"{name}: {list(choices)[first]!r} and {list(choices)[second]!r}"
        for name, choices in manifest.parameters.items()
        for first, second in combinations(range(len(choices)), 2)
        if (name, first, second) not in told_apart
    ]
    recording.cases = _keep(inputs, needs)
    recording.coverage = _coverage(task, sandbox, recording.cases)
    return recording


def _differ(left: list[dict[str, object]], right: list[dict[str, object]]) -> bool:
    # Python's == is quicker, but takes true for 1, so it can't be trusted to say "the same".
    return repr(left) != repr(right) and not same_responses(left, right)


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


def _coverage(task: DrawnTask, sandbox: Sandbox, cases: list[StoredCase]) -> dict[str, list[int]]:
    """The lines that the cases run, under the package's draw and one other."""
    reference = Reference(task, sandbox, [case.requests for case in cases])
    lines = defaultdict(set)
    for draw in (task.manifest.package_draw(), task.manifest.draw(0)):
        for path, numbers in reference.lines_run(draw).items():
            lines[path].update(numbers)
    return {path: sorted(numbers) for path, numbers in sorted(lines.items()) if numbers}
