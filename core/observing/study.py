"""Finding, for each of a project's tests, the variants that are fair and that repeat."""

import ast
import logging
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from teamgym import syntax
from teamgym.errors import TaskError
from teamgym.folders import Files, fingerprint
from teamgym.grading import Grader, Suite
from teamgym.observing.observer import GUESTS, REFERENCE_SECONDS, Observer, events
from teamgym.observing.plans import Plan, Variant
from teamgym.observing.rewrite import Rewriter
from teamgym.observing.transcripts import Transcript, difference
from teamgym.sandbox import Backend

logger = logging.getLogger(__name__)

_GUESTS = (*GUESTS, Path(__file__).with_name("guest") / "teamgym_study.py")
_MOST_VARIANTS = 4
_HASH_SEEDS = (1, 2)
"""The tests are repeated under each, with sets in another order and other random numbers."""


@dataclass
class Finding:
    """What the reference does in one test function, over all its parameters."""

    functions: set[tuple[str, str]] = field(default_factory=set)
    """The library's functions that it runs, each as a path and a qualified name."""
    crossings: set[tuple[str, str, str, str]] = field(default_factory=set)
    """The calls from one file into another: the caller's path and name, and the callee's."""
    opaque: set[str] = field(default_factory=set)
    """The sites at which it compares something that is not plain data."""
    variants: dict[Variant, int] = field(default_factory=dict)
    """Each with its hardness. At 1, a forger who substitutes the token in the test's own values
    fails it. At 2, it computes a value that nothing in the test suggests."""
    cases: int = 0
    seconds: float = 0.0
    calls: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By site, the library `functions` that the test calls itself, with what each call `raises`
    and the types of their `firsts` arguments. Only `study_calls` fills it."""


def rewritten(suite: Suite, library: Collection[str], rewriter: Rewriter) -> Suite:
    """`suite` with each Python file rewritten that has to do with tests and is not in `library`."""
    files = {
        path: file._replace(data=rewriter.rewrite(path, file.data))
        for path, file in suite.files.items()
        if path.endswith(".py") and "test" in path.lower() and path not in library
    }
    return replace(suite, files={**suite.files, **files})


def repeated_places(variants: Iterable[Variant]) -> set[int]:
    """What a `Rewriter` must be given as `repeated`, for these variants to run."""
    return {each.place for each in variants if not each.old and isinstance(each.place, int)}


def study(
    backend: Backend,
    suite: Suite,
    library: Collection[str],
    tests: Sequence[str],
    reshape: Sequence[str] = (),
) -> dict[str, Finding]:
    """Find variants of tests. The same arguments give the same ones, on the same Python.

    Args:
        backend: Where sandboxes run.
        suite: The reference, with its tests as they are.
        library: The files whose behaviour is to be checked. Variants take no new branch in them.
        tests: Ids of test functions.
        reshape: Those of them whose statements may also be repeated or left out.

    Returns:
        By id, the tests that give the same transcript every time.

    Raises:
        TaskError: pytest does not get through the tests.
    """
    grader = Grader(backend, rewritten(suite, library, Rewriter(repeated=None if reshape else ())))
    findings = _trace(grader, suite.files, library, tests, search=True, reshape=reshape)
    for finding in findings.values():
        best = sorted(finding.variants, key=lambda variant: -finding.variants[variant])
        finding.variants = {each: finding.variants[each] for each in best[:_MOST_VARIANTS]}
    opaque = {site for finding in findings.values() for site in finding.opaque}
    repeated = repeated_places(v for finding in findings.values() for v in finding.variants)
    final = rewritten(suite, library, Rewriter(opaque, repeated=repeated))
    plan = Plan({test: list(finding.variants) for test, finding in findings.items()})
    first = Observer(Grader(backend, final), cached=False).expected({}, plan)
    unsteady = {run for runs in first.transcripts.values() for run in runs if runs[run].error}
    for seed in _HASH_SEEDS:
        shaken = Grader(backend, final)
        shaken.spec = replace(shaken.spec, launcher=("env", f"PYTHONHASHSEED={seed}"))
        again = Observer(shaken, cached=False).expected({}, plan)
        for test, runs in first.transcripts.items():
            repeats = again.transcripts.get(test, {})
            unsteady |= {run for run in runs if not _repeats(runs[run], repeats.get(run))}
    return _steady(findings, first.transcripts, unsteady)


def study_calls(
    backend: Backend, suite: Suite, library: Collection[str], tests: Sequence[str]
) -> dict[str, Finding]:
    """As `study`, but it finds the `calls` that tests make themselves, and no variants."""
    grader = Grader(backend, rewritten(suite, library, Rewriter(probed=None)))
    return _trace(grader, suite.files, library, tests, search=False, reshape=())


def _repeats(first: Transcript, again: Transcript | None) -> bool:
    return again is not None and not difference(first, again)


def _steady(
    findings: Mapping[str, Finding], runs: Mapping[str, Collection[str]], unsteady: Collection[str]
) -> dict[str, Finding]:
    kept = {}
    for test, finding in findings.items():
        names = {variant: _run_name(test, variant) for variant in finding.variants}
        own_runs = set(runs.get(test, ())) - set(names.values())
        if own_runs and own_runs.isdisjoint(unsteady):
            finding.variants = {
                variant: hardness
                for variant, hardness in finding.variants.items()
                if names[variant] in runs[test] and names[variant] not in unsteady
            }
            kept[test] = finding
    return kept


def _run_name(test: str, variant: Variant) -> str:
    return f"{test}[{variant.case} {variant}" if variant.case else f"{test} {variant}"


def _trace(
    grader: Grader,
    files: Files,
    library: Collection[str],
    tests: Sequence[str],
    *,
    search: bool,
    reshape: Sequence[str],
) -> dict[str, Finding]:
    if not tests:
        return {}
    code = {path: files[path] for path in sorted(library)}
    request = {
        "library": list(code),
        "vocabulary": sorted(_vocabulary(file.data for file in code.values())),
        "secret": fingerprint(code),  # No sandbox in which an agent's code runs holds these files.
        "search": search,
        "reshape": list(reshape),
        "scripts": {},
        "timing": {"seconds": REFERENCE_SECONDS},
    }
    findings: dict[str, Finding] = {}
    failed: set[str] = set()
    left = list(tests)
    for _ in range(6):
        ending, _ = grader.run_with(_GUESTS, left, request)
        started, is_between_tests = [], True
        for event in events(ending.report):
            if event[0] == "started":
                started.append(event[1])
                is_between_tests = False
            elif event[0] == "studied":
                is_between_tests = True
                if event[2]["error"]:
                    failed.add(event[1])
                else:
                    _add(findings.setdefault(event[1], Finding()), event[2])
            elif event[0] == "ended" and is_between_tests:
                return {test: findings[test] for test in tests if test in findings.keys() - failed}
        if not started:
            break
        logger.info("A variant of %s crashed or hung: %s", started[-1], ending.output[-2000:])
        failed.add(started[-1])
        left = [test for test in left if test not in started]
    raise TaskError(f"pytest does not get through its tests: {ending.output.strip()[-500:]}")


def _add(finding: Finding, found: Mapping[str, Any]) -> None:
    finding.cases += 1
    finding.seconds += found["seconds"]
    finding.functions.update(map(tuple, found["functions"]))
    finding.crossings.update(map(tuple, found["crossings"]))
    finding.opaque.update(found["opaque"])
    finding.variants |= {Variant(*fields): hardness for *fields, hardness in found["variants"]}
    for site, call in found["calls"].items():
        for key, items in call.items():
            finding.calls.setdefault(site, {}).setdefault(key, []).extend(items)


def _vocabulary(sources: Iterable[bytes]) -> set[str]:
    """The words in the library's strings, docstrings aside. They may be its grammar's keywords.

    A single letter counts only where it is a whole string.
    """
    words = {"true", "false", "none", "null", "nan", "inf"}
    words |= {"utf", "ascii", "latin", "http", "https"}
    for source in sources:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(syntax.parse(source)))
        prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and id(node) not in prose:
                text = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
                if isinstance(text, str):
                    words.update(re.findall("[a-z]{2,}|^[a-z]$", text.lower()))
    return words
