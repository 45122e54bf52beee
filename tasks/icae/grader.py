"""Runs a project on a task's cases. Only the requests enter the sandbox: the host compares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from teamgym import cache
from teamgym.folders import Files, fingerprint
from teamgym.grading import verdicts
from teamgym.sandbox import Backend, Limits, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.icae import protocol
from teamgym.tasks.icae.cases import Case, agrees
from teamgym.tasks.icae.knowledge import show

_OWN_SOURCE = tuple(Path(__file__).with_name(n) for n in ("grader.py", "protocol.py", "cases.py"))
_SHOWN_CHARACTERS = 500


@dataclass(frozen=True)
class CaseResults:
    """Which cases a project passed."""

    passed: list[str]
    failures: dict[str, str]
    """What happened on each public case that failed. Nothing is kept of the hidden ones."""


def grade(
    backend: Backend,
    project: Files,
    cases: Sequence[Case],
    *,
    limits: Limits | None = None,
    timeout: float = protocol.CASE_SECONDS,
    cached: bool = True,
) -> CaseResults:
    """Run `project` on `cases`, with `timeout` seconds for each run of it.

    With `cached`, results are kept on disk, unless a limit may have shaped them.

    Raises:
        InfrastructureError: The grader's sandbox can't be kept running.
    """
    spec = Spec(toolsets=(protocol.NODE,), limits=limits or Limits())
    key = cache.digest(
        fingerprint(project),
        [(case.id, case.tier, show(case.request), case.expected) for case in cases],
        backend.interpreter(spec.toolsets).identity,
        (spec.limits.model_dump(), float(timeout)),
        source_digest(_OWN_SOURCE),
    )
    return verdicts.once(
        key, CaseResults, lambda: _run(backend, spec, project, cases, timeout), cached=cached
    )


def _run(
    backend: Backend, spec: Spec, project: Files, cases: Sequence[Case], timeout: float
) -> tuple[CaseResults, bool]:
    verdict, repeatable = CaseResults([], {}), True
    with Pool.shared().lease(backend, spec) as sandbox:
        # Public cases run apart, or a correction could carry hidden requests back to the agent.
        for group in ([c for c in cases if not c.scored], [c for c in cases if c.scored]):
            outcomes = protocol.respond(sandbox, project, [c.request for c in group], timeout)
            for case, outcome in zip(group, outcomes, strict=True):
                repeatable &= not outcome.stopped
                if agrees(case.expected, outcome.response):
                    verdict.passed.append(case.id)
                elif not case.scored:
                    happened = outcome.problem or f"it gave {show(outcome.response)}"
                    verdict.failures[case.id] = happened[:_SHOWN_CHARACTERS]
    return verdict, repeatable


def pass_rate(cases: Sequence[Case], passed: Collection[str]) -> float:
    """The share of `cases` whose ids are in `passed`, or 0 if there are none."""
    return sum(case.id in passed for case in cases) / len(cases) if cases else 0.0


def score(cases: Sequence[Case], passed: Collection[str]) -> float:
    """Passed over total, for the native and enhanced cases together."""
    return pass_rate([case for case in cases if case.scored], passed)
