"""The checks that `teamgym tasks validate` makes of an `icae_v0` task."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae import grader
from teamgym.tasks.icae.cases import TIERS, Response, agrees
from teamgym.tasks.icae.knowledge import show
from teamgym.tasks.icae.languages import NODE
from teamgym.tasks.icae.record import record
from teamgym.tasks.icae.scaffold import PLACEHOLDER
from teamgym.tasks.icae.schema import PinnedPackage
from teamgym.tasks.icae.task import IcaeTask

MIN_CASES, MIN_CONSTRAINTS = 60, 8
MAX_CONSTANT, MAX_NEVER_ASKS = 0.15, 0.6
_PERMISSIVE = re.compile(r"(MIT|0?BSD|ISC|Apache|PSF|Unlicense|Zlib)\b")


def checks(task: IcaeTask, backend: Backend) -> Iterator[Check]:
    """Check the task's texts and cases, and record it again to see that nothing has changed."""
    yield from _texts(task)
    yield from _cases(task)
    with Sandbox(backend, Spec(toolsets=(NODE,))) as sandbox:
        again = record(task.folder, task.manifest, sandbox)
        yield absent(task.manifest.sources, sandbox)
    stale = [
        new.id
        for old, new in zip(task.cases, again, strict=False)
        if (old.id, show(old.request), old.needs) != (new.id, show(new.request), new.needs)
        or not agrees(new.expected, old.expected)
    ]
    if len(again) != len(task.cases):
        stale.append(f"{len(again)} calls for {len(task.cases)} cases")
    yield Check.unless("the package and its mutants give what is recorded", stale)
    yield from _mutants(task)


def commonest_response(task: IcaeTask) -> Response:
    """The constant that passes the most scored cases."""
    scored = [case.expected for case in task.cases if case.scored]
    return max(scored, key=lambda response: sum(agrees(other, response) for other in scored))


def text_checks(
    stated: Mapping[str, str],
    spoken: Sequence[str],
    sources: Sequence[PinnedPackage],
    phrases: Sequence[str],
) -> Iterator[Check]:
    """The checks of a task's wording and licences that every version makes.

    Args:
        stated: The texts that the scaffold asks its author for, by key. One is the `brief`.
        spoken: Every other text that can reach an agent.
        phrases: The vague phrases that the user can explain.
    """
    unwritten = [key for key, text in stated.items() if text.lstrip().startswith(PLACEHOLDER)]
    yield Check.unless("no placeholder is left", unwritten)
    told = "\n".join([*stated.values(), *spoken])
    named = [s.name for s in sources if re.search(rf"(?i)\b{re.escape(s.name)}\b", told)]
    yield Check.unless("nothing that the agent is told names the package", named)
    licences = [s.license for s in sources if not _PERMISSIVE.match(s.license)]
    yield Check.unless("the licences are permissive", licences)
    brief = " ".join(stated["brief"].split())
    missing = [phrase for phrase in phrases if phrase not in brief]
    yield Check.unless("each vague phrase is in the brief", missing)


def _texts(task: IcaeTask) -> Iterator[Check]:
    manifest = task.manifest
    yield from text_checks(
        {"brief": manifest.brief, "api": manifest.api, **manifest.operations},
        [task.name, task.brief("full"), manifest.fallback],
        manifest.sources,
        [each.phrase for each in manifest.phrases],
    )
    count = len(manifest.constraints)
    yield Check(f"at least {MIN_CONSTRAINTS} constraints", count >= MIN_CONSTRAINTS, str(count))


def _cases(task: IcaeTask) -> Iterator[Check]:
    tiers = Counter(case.tier for case in task.cases)
    enough = len(task.cases) >= MIN_CASES and all(tiers[tier] for tier in TIERS)
    counts = ", ".join(f"{tiers[tier]} {tier}" for tier in TIERS)
    yield Check(f"at least {MIN_CASES} cases in three tiers", enough, counts)
    requests = Counter(show(case.request) for case in task.cases)
    yield Check.unless("no request is repeated", [text for text, n in requests.items() if n > 1])
    shown = {case.request["op"] for case in task.cases if not case.scored}
    yield Check.unless(
        "each operation has a public case", sorted(task.manifest.signatures.keys() - shown)
    )
    constant = commonest_response(task)
    best = grader.score(task.scenarios, [c.id for c in task.cases if agrees(c.expected, constant)])
    yield Check(f"any constant scores under {MAX_CONSTANT}", best < MAX_CONSTANT, f"{best:.3f}")


def _mutants(task: IcaeTask) -> Iterator[Check]:
    constraints = task.manifest.constraints
    scored = [case for case in task.cases if case.scored]
    failed = {c.id: sum(c.id in case.needs for case in scored) for c in constraints}
    # A mutant that fails most cases is broken, rather than ignorant of one rule.
    odd = [f"{id_} fails {n}" for id_, n in failed.items() if not 2 <= n <= len(scored) / 2]
    yield Check.unless("each mutant fails from two scored cases to half of them", odd)
    inputs = {
        value
        for case in scored
        for value in case.request["args"].values()
        if isinstance(value, str)
    }
    special = [
        constraint.id
        for constraint in constraints
        for old, new in constraint.mutant
        for value in inputs - set(re.findall(r"\w+", task.brief("full")))
        if len(value) > 3 and value not in old and (f'"{value}"' in new or f"'{value}'" in new)
    ]
    yield Check.unless("no mutant quotes a case's input", sorted(set(special)))


def absent(sources: Sequence[PinnedPackage], sandbox: Sandbox) -> Check:
    """Check that the package can't be imported in an agent's sandbox."""
    sandbox.load({})
    if sources[0].registry == "pypi":
        paths = [path for source in sources for path in source.paths]
        names = [path.rpartition("/")[2].removesuffix(".py") for path in paths]
        probe = "python3 -c 'import sys; __import__(sys.stdin.read())'"
    else:
        names = [source.name for source in sources]
        probe = """node -e 'require(require("fs").readFileSync(0, "utf8"))'"""
    found = [name for name in names if sandbox.run(probe, stdin=name.encode()).ok]
    return Check.unless("the sandbox lacks the package", found)
