"""Runs some of a package's tests rewritten, so that the host and not pytest gives the verdict."""

import ast
import functools
import warnings
from collections.abc import Iterator

from teamgym import syntax
from teamgym.grading import Grader, Suite, reports
from teamgym.observing import Observer, Plan, Rewriter, rewritten
from teamgym.sandbox import Backend, Limits
from teamgym.tasks import seeding
from teamgym.tasks.swecraft.staging import Releases
from teamgym.tasks.swecraft.v1 import package_tests
from teamgym.tasks.swecraft.v1.world import WorldV1

_MOST_FILES, _MOST_TESTS = 2, 20


def difference(
    world: WorldV1,
    name: str,
    releases: Releases,
    *,
    backend: Backend,
    limits: Limits,
    seed: int,
    cache_verdicts: bool,
) -> str:
    """The first test, of those that `seed` draws, in which a release computes something else."""
    suite = package_tests.suite_of(world, name, releases)
    wanted = set(world.maintainers.tests.get(name, ()))
    rng = seeding.stream(world.hash, seed, f"tests of {name}")
    files = sorted({test.partition("::")[0] for test in wanted} & suite.files.keys())
    files = rng.sample(files, min(_MOST_FILES, len(files)))
    tests = [
        test
        for path in files
        for test in _test_functions(path, suite.files[path].data)
        if not wanted.isdisjoint(reports.covering(test))
    ]
    if not tests:
        return ""
    plan = Plan(dict.fromkeys(sorted(rng.sample(tests, min(_MOST_TESTS, len(tests)))), ()))
    grader = Grader(backend, _rewritten(suite, frozenset(files)), limits=limits)
    changes = package_tests.workspace_changes(world, name, releases)
    suspects = plan.checks
    # A value may depend on the clock, so a difference must hold on runs that are made afresh.
    for observer in (Observer(grader, cached=cache_verdicts), Observer(grader, cached=False)):
        expected = observer.expected({}, plan)
        suspects = list(observer.observe(changes, plan, expected).failures(expected, suspects))
        if not suspects:
            return ""
    unsteady = observer.expected({}, plan).failures(expected, suspects)
    steady = [test for test in suspects if test not in unsteady]
    return f"computes something else in {steady[0]}" if steady else ""


@functools.lru_cache(maxsize=32)
def _rewritten(suite: Suite, test_files: frozenset[str]) -> Suite:
    return rewritten(suite, suite.files.keys() - test_files, Rewriter(opaque=()))


def _test_functions(path: str, source: bytes) -> Iterator[str]:
    if not path.endswith(".py"):
        return  # A plugin collects it.
    with warnings.catch_warnings(action="ignore"):  # Old releases have invalid escapes.
        module = syntax.parse(source)
    scopes = {path: module.body}
    scopes |= {f"{path}::{n.name}": n.body for n in module.body if isinstance(n, ast.ClassDef)}
    for prefix, statements in scopes.items():
        for node in statements:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                yield f"{prefix}::{node.name}"
