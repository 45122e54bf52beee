"""Runs a project on a task's cases. Only the requests enter the sandbox: the host compares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from teamgym import cache
from teamgym.folders import Files, fingerprint
from teamgym.grading import verdicts
from teamgym.sandbox import Backend, Limits, Spec
from teamgym.sandbox.pool import Pool
from teamgym.sandbox.sandbox import source_digest
from teamgym.tasks.icae import protocol
from teamgym.tasks.icae.cases import Scenario, agrees
from teamgym.tasks.icae.knowledge import show
from teamgym.tasks.icae.languages import LANGUAGES, Language

_OWN_SOURCE = (
    *(Path(__file__).with_name(name) for name in ("grader.py", "protocol.py", "cases.py")),
    protocol.WITHOUT_PYTHON,
)
_SHOWN_CHARACTERS = 500


@dataclass(frozen=True)
class CaseResults:
    """Which cases a project passed."""

    passed: list[str]
    failures: dict[str, str]
    """What happened on each public case that failed."""
    wrong_at: dict[str, int] = field(default_factory=dict)
    """For each case that gave a wrong response, the index of the first such request."""
    distinct_right: int = 0
    """How many different responses it gave rightly, in passed and failed hidden cases alike."""
    hidden_failures: dict[str, str] = field(default_factory=dict)
    """What happened on each hidden case that failed. It is for reports, and never for an agent."""


def grade(
    backend: Backend,
    project: Files,
    cases: Sequence[Scenario],
    *,
    language: Language = LANGUAGES["any"],
    limits: Limits | None = None,
    timeout: float = protocol.CASE_SECONDS,
    cpu_limits: bool = False,
    cached: bool = True,
) -> CaseResults:
    """Build `project` and run it on `cases`, with `timeout` seconds for each run of it.

    `cpu_limits` is as for `protocol.Program`.
    With `cached`, results are kept on disk, unless a limit may have shaped them.

    Raises:
        InfrastructureError: The toolchain is missing, or the sandbox can't be kept running.
    """
    if language.entry not in project:  # As at the start of every episode.
        missing = protocol.Attempt(problem=f"there is no {language.entry}")
        return _compare(cases, [missing] * len(cases))
    spec = Spec(toolsets=language.toolsets(), limits=limits or Limits())
    key = cache.digest(
        fingerprint(project),
        [(case.id, case.tier, show(case.requests), case.expected) for case in cases],
        backend.interpreter(spec.toolsets).identity,
        (language.entry, language.build, language.run, spec.limits.model_dump(), float(timeout)),
        cpu_limits,
        source_digest(_OWN_SOURCE),
    )

    def run() -> tuple[CaseResults, bool]:
        public = [case for case in cases if not case.scored]
        hidden = [case for case in cases if case.scored]
        with Pool.shared().lease(backend, spec) as sandbox:
            program = protocol.Program(sandbox, project, language, timeout, cpu_limits=cpu_limits)
            # Public cases run first and apart, or a correction could quote a hidden request.
            attempts = program.attempt([case.requests for case in public])
            attempts += program.attempt([case.requests for case in hidden])
        repeatable = not any(attempt.stopped for attempt in attempts)
        return _compare(public + hidden, attempts), repeatable

    return verdicts.once(key, CaseResults, run, cached=cached)


def _compare(cases: Sequence[Scenario], attempts: Sequence[protocol.Attempt]) -> CaseResults:
    passed, failures, hidden_failures, wrong_at, right = [], {}, {}, {}, set()
    for case, attempt in zip(cases, attempts, strict=True):
        happened = attempt.problem
        if not happened and (index := case.first_difference(attempt.responses)) is not None:
            happened = f"it gave {show(attempt.responses[index])}"
            wrong_at[case.id] = index
        if not happened:
            passed.append(case.id)
        elif case.scored:
            hidden_failures[case.id] = happened[:_SHOWN_CHARACTERS]
        else:
            failures[case.id] = happened[:_SHOWN_CHARACTERS]
        if case.scored:
            pairs = zip(case.expected, attempt.responses, strict=False)
            right |= {show(wanted) for wanted, given in pairs if wanted and agrees(wanted, given)}
    return CaseResults(passed, failures, wrong_at, len(right), hidden_failures)


def pass_rate(cases: Sequence[Scenario], passed: Collection[str]) -> float:
    """The share of `cases` whose ids are in `passed`, or 0 if there are none."""
    return sum(case.id in passed for case in cases) / len(cases) if cases else 0.0


def score(cases: Sequence[Scenario], passed: Collection[str]) -> float:
    """Passed over total, for the native and enhanced cases together."""
    return pass_rate([case for case in cases if case.scored], passed)
