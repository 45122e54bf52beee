"""Running a project's tests under a tracer, to learn which are repeatable and what each runs."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from teamgym import cache
from teamgym.errors import TaskError
from teamgym.grading import Grader, reports, verdicts
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.asyncode.factory.writing import FAILS

_GUEST = Path(__file__).with_name("guest") / "teamgym_probe.py"
_MOST_CRASHES = 5
CRASHES = "crashes or hangs"


class PytestRefusedError(TaskError):
    """pytest ended before it ran any test, as it does on an option that it doesn't know."""


class FunctionId(NamedTuple):
    """A function, by its file and its qualified name."""

    path: str
    name: str


class Call(NamedTuple):
    """A call from one module into another."""

    caller: FunctionId
    callee: FunctionId


@dataclass
class Trace:
    """What one test function ran, over all its parameters."""

    ran: set[FunctionId] = field(default_factory=set)
    calls: set[Call] = field(default_factory=set)


@dataclass
class TraceReport:
    """What one traced run of a project's tests showed."""

    traces: dict[str, Trace] = field(default_factory=dict)
    """The test functions that passed."""
    unusable: dict[str, str] = field(default_factory=dict)
    """The others, each with the reason."""
    concurrent: set[str] = field(default_factory=set)
    """The tests that used a thread, a process or a socket."""
    uncollected: dict[str, str] = field(default_factory=dict)
    """Test files that don't import, each with the error."""
    loaded: dict[str, set[FunctionId]] = field(default_factory=dict)
    """The functions that run while a file is imported, by that file. pytest's hooks have none."""


def trace_tests(
    grader: Grader,
    modules: Mapping[str, str],
    tests: Sequence[str],
    *,
    concurrent: bool,
    shuffled: bool = False,
) -> TraceReport:
    """Run tests under the tracer.

    Args:
        grader: Of the reference.
        modules: The library's modules' dotted names, by path.
        tests: Test files or functions.
        concurrent: Whether tests may use threads, processes and sockets.
        shuffled: Whether they run backwards, under a clock that lags as it does under load.
    """
    extra = {"modules": modules, "shuffled": shuffled, "concurrent": concurrent}
    key = cache.digest(grader.identity, source_digest((_GUEST,)), extra, tests)
    known = verdicts.recall(key)
    if known is None:
        known = _run(grader, extra, tests)
        verdicts.remember(key, known)
    return _read(known["events"], known["outcomes"])


def _run(grader: Grader, extra: Mapping[str, object], tests: Sequence[str]) -> dict[str, Any]:
    events: list[list[Any]] = []
    for _ in range(_MOST_CRASHES):
        ending, canary = grader.run_with(_GUEST, tests, extra)
        lines = ending.report.splitlines(keepends=True)
        own = [line for line in lines if line.startswith(b'["probe"') and line.endswith(b"\n")]
        run = reports.read(b"".join(x for x in lines if not x.startswith(b'["probe"')), canary)
        if run.tampered:
            raise TaskError("its code or its tests change pytest itself, so no verdict would hold.")
        if run.complete and own:
            return {"events": events + [json.loads(x)[1:] for x in own], "outcomes": run.outcomes}
        if ending.ok and ending.report and not ending.report.endswith(b"\n"):
            raise TaskError("the trace of its tests is too large. Make it of a smaller folder.")
        if run.unfinished is None or run.unfinished.startswith(canary):
            last = "\n".join(ending.output.strip().splitlines()[-6:])
            why = (
                f"it passed the limit on {ending.stopped}." if ending.stopped else "it ends early."
            )
            raise PytestRefusedError(f"pytest does not get as far as its tests: {last or why}")
        culprit = run.unfinished.partition("[")[0]
        events.append(["unusable", culprit, CRASHES])
        files = {f"{test.partition('::')[0]}::" for test in tests}  # Collected, but not run.
        tests = sorted({test.partition("[")[0] for test in run.outcomes} - {culprit} | files)
    raise TaskError(f"its tests crash or hang pytest, {_MOST_CRASHES} runs in a row.")


def _read(events: Sequence[Sequence[Any]], outcomes: Mapping[str, bool]) -> TraceReport:
    found = TraceReport()
    defined: list[FunctionId | Call] = []
    for kind, *fields in events:
        if kind == "define":
            function = FunctionId(*fields[:2])
            defined.append(Call(function, FunctionId(*fields[2:])) if fields[2:] else function)
        elif kind == "ran":
            trace = found.traces.setdefault(fields[0], Trace())
            entries = [defined[number] for number in fields[1] + fields[2]]
            trace.ran.update(each for each in entries if isinstance(each, FunctionId))
            trace.calls.update(each for each in entries if isinstance(each, Call))
        elif kind == "unusable":
            found.unusable.setdefault(*fields)
        elif kind == "concurrent":
            found.concurrent.add(fields[0])
        elif kind == "loaded":
            for holder, *site in fields[0]:
                found.loaded.setdefault(holder, set()).add(FunctionId(*site))
        else:
            found.uncollected.setdefault(*fields)
    for test, passed in outcomes.items():
        if not passed:
            found.unusable.setdefault(test.partition("[")[0], FAILS)
    collected = {test.partition("[")[0] for test in outcomes}
    fit = sorted((found.traces.keys() & collected) - found.unusable.keys())
    found.traces = {test: found.traces[test] for test in fit}
    return found
