"""The checks that `teamgym tasks validate` makes of an `icae_v1` task."""

import re
from collections import Counter
from collections.abc import Iterator
from statistics import fmean

from teamgym.sandbox import Backend, Sandbox
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae import checks as shared
from teamgym.tasks.icae import grader
from teamgym.tasks.icae.cases import TIERS, agrees
from teamgym.tasks.icae.knowledge import show
from teamgym.tasks.icae.schema import EXAMPLES_ID
from teamgym.tasks.icae.v1.record import LEAST_DEPENDENT, Recording, record
from teamgym.tasks.icae.v1.running import Reference, Transcript, reference_spec, same_responses
from teamgym.tasks.icae.v1.task import DrawnTask
from teamgym.tasks.icae.v1.wishes import Wishes, spoken_records

MIN_DRAWS = 1000
MAX_PACKAGE_SCORE = 0.4
SEEDS, SEEDS_IN_PROJECT = range(32), range(8)
"""The draws over which the package's own behaviour is scored. A library's scores vary more."""
ORACLE_SEEDS = (1, 2)
"""The draws under which the reference is graded, besides that of the oracle's episode."""
LEAST = {"constraints": 8, "cases": 50}
LEAST_IN_PROJECT = {
    "constraints": 25,
    "cases": 200,
    "constraints that come up later": 3,
    "requests in each case": 2,
    "lines of the reference run": 600,
    "triggers for each constraint": 6,
    "indifferent questions": 12,
}
MAX_LATER_SHARE = 0.25
"""Of the hidden cases, the most that may depend on one constraint that the brief doesn't raise."""
# Whatever the inputs, these mean a slip in the adapter or a patch, and not a refusal.
_SLIP = re.compile(
    r"(NameError|UnboundLocalError|ReferenceError|ImportError|ModuleNotFoundError)\b"
)


def checks(task: DrawnTask, backend: Backend) -> Iterator[Check]:
    """Record the task again, check that nothing has changed, and check what was seen."""
    with Sandbox(backend, reference_spec(task)) as sandbox:
        again = record(task, sandbox)
        stale = [new.id for old, new in zip(task.cases, again.cases, strict=False) if old != new]
        if len(again.cases) != len(task.cases):
            stale.append(f"{len(again.cases)} cases for {len(task.cases)}")
        yield Check.unless("recording again gives the same cases", stale)
        yield from recording_checks(task, again, sandbox)
    for seed in ORACLE_SEEDS:
        score = _oracle_score(Wishes(task, task.manifest.draw(seed), backend), backend)
        yield Check(f"the oracle's project scores 1 on seed {seed}", score == 1, f"{score:.4g}")


def _oracle_score(wishes: Wishes, backend: Backend) -> float:
    results = grader.grade(backend, wishes.reference(), wishes.scenarios, cpu_limits=True)
    return grader.score(wishes.scenarios, results.passed)


def recording_checks(task: DrawnTask, recording: Recording, sandbox: Sandbox) -> Iterator[Check]:
    """All checks but the comparison with what is stored."""
    yield from _texts(task, recording)
    yield from _sizes(task, recording)
    hidden = [case for case in recording.cases if case.tier != "public"]
    counts = Counter(id_ for case in hidden for id_ in case.needs)
    constraints = task.manifest.constraints
    rare = [f"{id_} has {counts[id_]}" for id_ in constraints if counts[id_] < LEAST_DEPENDENT]
    yield Check.unless(f"each constraint bears on {LEAST_DEPENDENT} or more hidden cases", rare)
    heavy = [
        f"{id_} has {counts[id_]} of {len(hidden)}"
        for id_, each in constraints.items()
        if each.after and counts[id_] > MAX_LATER_SHARE * len(hidden)
    ]
    claim = f"no constraint that comes up later bears on over {MAX_LATER_SHARE:.0%} of them"
    yield Check.unless(claim, heavy)
    yield Check.unless("hidden cases tell each parameter's choices apart", recording.alike)
    slips = list(filter(_SLIP.match, recording.errors))
    yield Check.unless("no draw makes the reference fail by mistake", slips)
    yield from _draws(task, recording, sandbox)
    yield shared.absent(task.manifest.sources, sandbox)


def _texts(task: DrawnTask, recording: Recording) -> Iterator[Check]:
    manifest = task.manifest
    answers = {r.id: r.answer for r in spoken_records(manifest, manifest.package_draw())}
    wordings = [words for id_ in manifest.constraints for words in manifest.wordings(id_)]
    stated = {"brief": manifest.brief, "formats": manifest.formats, **manifest.operations}
    yield from shared.text_checks(
        stated | {"api": manifest.api},
        [task.name, *manifest.operations, *answers.values(), *wordings, manifest.fallback],
        manifest.sources,
        [each.phrase for each in manifest.phrases.values()],
    )
    public = [case for case in recording.cases if case.tier == "public"]
    # Templates, so that a cue counts only if every draw has it.
    cues = {id_: each.answer for id_, each in (manifest.phrases | manifest.constraints).items()}
    cues[EXAMPLES_ID] = show([case.requests for case in public])
    always = " ".join(" ".join(stated.values()).lower().split())
    uncued = [
        id_
        for id_, each in manifest.constraints.items()
        if each.after
        and each.cue
        and (each.cue not in cues.get(each.after, "") or each.cue.lower() in always)
    ]
    yield Check.unless("each cue is in the record that it comes after, and in no brief", uncued)


def _sizes(task: DrawnTask, recording: Recording) -> Iterator[Check]:
    manifest = task.manifest
    later = [each for each in manifest.constraints.values() if each.after]
    sizes = {
        "constraints": len(manifest.constraints),
        "cases": len(recording.cases),
        "constraints that come up later": len(later),
        "requests in each case": min(len(case.requests) for case in recording.cases),
        "lines of the reference run": sum(map(len, recording.coverage.values())),
        "triggers for each constraint": min(
            (len(each.triggers) for each in manifest.constraints.values()), default=0
        ),
        "indifferent questions": len(manifest.indifferent),
    }
    for what, least in (LEAST_IN_PROJECT if manifest.project else LEAST).items():
        yield Check(f"at least {least} {what}", sizes[what] >= least, str(sizes[what]))
    yield Check(f"at least {MIN_DRAWS} draws", manifest.draws >= MIN_DRAWS, str(manifest.draws))
    tiers = {case.tier for case in recording.cases}
    yield Check.unless("each tier has a case", [tier for tier in TIERS if tier not in tiers])
    shown = {r["op"] for case in recording.cases if case.tier == "public" for r in case.requests}
    yield Check.unless(
        "each operation has a public case", sorted(manifest.signatures.keys() - shown)
    )


def _draws(task: DrawnTask, recording: Recording, sandbox: Sandbox) -> Iterator[Check]:
    manifest = task.manifest
    hidden = [case for case in recording.cases if case.tier != "public"]
    requests, own = [case.requests for case in hidden], manifest.package_draw()

    def differing(left: Transcript, right: Transcript) -> list[str]:
        rows = zip(hidden, left, right, strict=True)
        return [case.id for case, one, other in rows if not same_responses(one, other)]

    package = Reference(task, sandbox, requests, patched=False).transcript(own)
    reference = Reference(task, sandbox, requests)
    seeds = SEEDS_IN_PROJECT if manifest.project else SEEDS
    trials = [(draw, range(len(hidden))) for draw in (own, *map(manifest.draw, seeds))]
    patched, *drawn = ([each.responses for each in row] for row in reference.survey(trials))
    changed = differing(package, patched)
    if task.base:
        recorded = {show(case.request): case.expected for case in task.base.cases}
        for case, (response,) in zip(hidden, package, strict=True):
            if not agrees(recorded.get(show(case.requests[0]), response), response):
                changed.append(case.id)
    yield Check.unless("with every first choice, the reference behaves as the package", changed)

    score = fmean(1 - len(differing(each, package)) / len(hidden) for each in drawn)
    claim = f"the package's own behaviour averages at most {MAX_PACKAGE_SCORE}"
    yield Check(claim, score <= MAX_PACKAGE_SCORE, f"{score:.3f}")

    constant = fmean(map(_constant_score, drawn))
    claim = f"the best constant response averages at most {shared.MAX_CONSTANT}"
    yield Check(claim, constant <= shared.MAX_CONSTANT, f"{constant:.3f}")

    backwards = Reference(task, sandbox, requests[::-1]).transcript(manifest.draw(0), hash_seed=1)
    unsteady = differing(drawn[0], backwards[::-1])
    yield Check.unless("the order of the cases, or of a set, changes no response", unsteady)


def _constant_score(transcript: Transcript) -> float:
    """The share of the cases that one response, given to every request, can pass."""
    kinds = ({"error" if "error" in each else show(each) for each in case} for case in transcript)
    counts = Counter(kind.pop() for kind in kinds if len(kind) == 1)
    return max(counts.values(), default=0) / len(transcript)
