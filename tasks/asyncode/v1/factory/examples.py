"""Finding the values that a test passes on unseen, and that are fit to be shown as examples."""

import ast
import dataclasses
import datetime
from collections.abc import Collection, Iterator, Sequence

from teamgym import syntax
from teamgym.grading import Grader, Suite
from teamgym.observing import Observer, Plan, Rewriter, rewritten
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.v1.examples import statements, with_examples
from teamgym.tasks.asyncode.v1.manifest import Example

_MOST_VALUES, _MOST_CHARACTERS, _MOST_FOR_A_TEST = 12, 200, 2


def find_examples(
    backend: Backend,
    suite: Suite,
    library: Collection[str],
    tests: Sequence[str],
    weak: Collection[str],
) -> list[Example]:
    """Examples for the `weak` tests of the reference `suite`: short values that never vary.

    All `tests` are run, since others may reach the same line, as a subclass's do.
    """
    paths = sorted({test.partition("::")[0] for test in weak})
    candidates = sorted(
        Example(path, line, expression, ("None",))
        for path in paths
        for line, expression in dict(_expressions(suite.files[path].data)).items()
    )
    trial = dataclasses.replace(suite, files=with_examples(suite.files, candidates))
    grader = Grader(backend, rewritten(trial, library, Rewriter(opaque=())))
    plan = Plan(dict.fromkeys(tests, ()))
    first, second = (Observer(grader, cached=False).expected({}, plan) for _ in range(2))
    by_place = {}
    for path in paths:  # Each added line moves those below it down by one.
        for added, each in enumerate((c for c in candidates if c.path == path), 1):
            by_place[f"{path}:{each.line + added}"] = each
    values: dict[Example, set[str]] = {}
    reached: dict[str, dict[Example, None]] = {}
    for observed in (first, second):
        for test, runs in observed.transcripts.items():
            for site, value in (pair for run in runs.values() for pair in run.values):
                if example := by_place.get(site.rpartition(":")[0]):
                    values.setdefault(example, set()).add(value)
                    reached.setdefault(test, {})[example] = None
    steady = [test for test in tests if first.transcripts.get(test) == second.transcripts.get(test)]
    unsteady = {example for test in reached.keys() - set(steady) for example in reached[test]}
    chosen = set()
    for test in filter(weak.__contains__, steady):
        source = suite.files[test.partition("::")[0]].data.decode("latin-1")
        fit = [e for e in reached.get(test, ()) if e not in unsteady and _is_fit(values[e], source)]
        chosen.update(fit[:_MOST_FOR_A_TEST])
    return [
        each._replace(values=tuple(sorted(map(_ascii, values[each])))) for each in sorted(chosen)
    ]


def _expressions(source: bytes) -> Iterator[tuple[int, str]]:
    """For each line that has one: a name given a call's result, or a text that is searched."""
    for statement in statements(source):
        found: ast.expr | None = None
        match statement:
            case ast.Assign(targets=[ast.Name() as name], value=ast.Call()):
                found = name
            case ast.Assert(test=ast.Compare(ast.Constant(), [ast.In()], [text])):
                found = text
            case ast.Expr(ast.Call(ast.Attribute(attr="assertIn"), [ast.Constant(), text, *_])):
                found = text
        if found and statement.end_lineno and _has_no_effect(found):
            yield statement.end_lineno, ast.unparse(found)


def _has_no_effect(expression: ast.expr) -> bool:
    calls = [node for node in ast.walk(expression) if isinstance(node, ast.Call)]
    plain = all(getattr(call.func, "id", "") in ("str", "repr") for call in calls)
    return plain and ast.unparse(expression).isascii()


def _is_fit(values: Collection[str], source: str) -> bool:
    """Whether they are short texts or numbers that are news, and that any machine would give."""
    marks = ("<", "/tmp", "/opt", "/usr", "/workspace", "0x", str(datetime.date.today().year))
    return (
        len(values) <= _MOST_VALUES
        and all(type(syntax.literal(value)) in (str, bytes, int) for value in values)
        and all(3 < len(value) <= _MOST_CHARACTERS for value in values)
        and not any(mark in value for value in values for mark in marks)
        and not all(value.strip("b'") in source for value in values)
    )


def _ascii(literal: str) -> str:
    return ascii(syntax.literal(literal))
