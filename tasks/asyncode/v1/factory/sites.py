"""Finding the calls in a task's tests at which an amendment can be checked."""

import ast
import dataclasses
import random
from collections import Counter
from collections.abc import Iterator, Mapping

from teamgym.grading import Grader
from teamgym.observing import Finding, Observer, Plan
from teamgym.observing.study import study_calls
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode import stubs
from teamgym.tasks.asyncode.v1 import kinds
from teamgym.tasks.asyncode.v1.amendment import amended
from teamgym.tasks.asyncode.v1.manifest import Site
from teamgym.tasks.asyncode.v1.task import CheckedTask

_MOST_OF_A_KIND = 4
"""For each agent."""
_MOST_CASES = 8


def find_sites(task: CheckedTask, backend: Backend) -> tuple[Site, ...]:
    """The sites at which the amended reference does as asked, and passes its tests as before."""
    suite = dataclasses.replace(task.suite, files=task.reference)
    findings = study_calls(backend, suite, task.owned, list(task.checks.tests))
    found = list(_candidates(task, findings))
    found.sort(
        key=lambda s: (len(task.checks.tests[s.test].needs), len(findings[s.test].functions))
    )
    sites: dict[tuple[str, str, str], Site] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for site in found:
        key, share = (site.kind, site.path, site.function), (site.kind, task.owner_of[site.path])
        if key not in sites and counts[share] < _MOST_OF_A_KIND:
            sites[key] = site
            counts[share] += 1
    kept = list(sites.values())
    for _ in range(3):
        unsound = _unsound(task, backend, kept, findings)
        if not unsound:
            return tuple(sorted(kept, key=lambda site: (site.path, site.function, site.kind)))
        kept = [site for site in kept if site not in unsound]
    return ()


def _candidates(task: CheckedTask, findings: Mapping[str, Finding]) -> Iterator[Site]:
    for test, finding in findings.items():
        if finding.cases > _MOST_CASES or not task.checks.tests[test].needs:
            continue
        for place, call in finding.calls.items():
            if len(set(call["functions"])) != 1:  # There is none if an argument raised an error.
                continue
            path, _, name = call["functions"][0].partition("::")
            if not _is_amendable(task, path, name):
                continue
            site = {"path": path, "function": name, "test": test, "call": place}
            errors = set(call["raises"])
            if errors == {""}:
                yield Site(kind="keyword", **site)
                if set(call["firsts"]) == {"str"}:
                    yield Site(kind="special_case", **site)
            elif len(errors) == 1 and errors != {"?"}:
                yield Site(kind="exception", error=errors.pop(), **site)


def _is_amendable(task: CheckedTask, path: str, name: str) -> bool:
    """Whether it is a public function or method that is defined once, and plainly."""
    matches = [each for each in stubs.functions(task.reference[path].data) if each.name == name]
    if len(matches) != 1 or matches[0].enclosing or name.rpartition(".")[2].startswith("_"):
        return False
    node = matches[0].node
    yields = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node))
    return isinstance(node, ast.FunctionDef) and not (node.decorator_list or yields)


def _unsound(
    task: CheckedTask, backend: Backend, sites: list[Site], findings: Mapping[str, Finding]
) -> list[Site]:
    """Amend the reference at all of `sites` at once, and blame those whose checks go wrong."""
    trial = CheckedTask(
        task.folder, task.base, task.checks.model_copy(update={"sites": tuple(sites)})
    )
    observer = Observer(Grader(backend, trial.hidden_suite), cached=False)
    draw = random.Random(0)
    amendments = [kinds.at_site(trial, site, f"R{n}", draw) for n, site in enumerate(sites)]
    tests = dict.fromkeys(task.checks.tests, ())
    published = {path: trial.reference[path] for path in trial.owned}
    before = observer.expected(published, Plan(tests))
    probes = {name: probe for each in amendments for name, probe in each.probes.items()}
    parts = [part for each in amendments for part in each.parts]
    after = observer.expected(amended(published, parts), Plan(tests, probes))
    broken = after.failures(before, list(tests))
    # A test that looks at its caller's frame may fail while its calls are studied.
    suspects = {each for test in findings.keys() & broken for each in findings[test].functions}
    unsound = []
    for site, amendment in zip(sites, amendments, strict=True):
        runs = [
            run for name in amendment.probes for run in after.transcripts.get(name, {}).values()
        ]
        drawn = amendment.parts[0].values[-1]
        shown = any(drawn in value for run in runs for _, value in run.values)
        harms = (site.path, site.function) in suspects
        if harms or not shown or any(run.error for run in runs):
            unsound.append(site)
    return unsound or (sites if broken else [])
