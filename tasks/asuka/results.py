"""The results of testing criteria, and the order in which they are tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from teamgym.tasks.asuka.task import Criterion

NO_ITEM = "item"
"""The `stopped_at` of a script whose step names an entry that is not on the page."""


@dataclass(frozen=True)
class OutcomeResult:
    """One expected outcome. In a user's words: what they missed, what they did, what they saw."""

    says: str
    passed: bool
    trouble: str = ""
    did: str = ""
    saw: str = ""


@dataclass(frozen=True)
class CriterionResult:
    """The result of each outcome of one criterion."""

    criterion: str
    findings: tuple[OutcomeResult, ...]
    blocked: bool = False
    broken: bool = False
    """The page looped, crashed or flooded the user with dialogs."""
    stopped_at: str = ""
    """The missing control at which the script could not go on, if any."""

    @property
    def share(self) -> float:
        """The share of outcomes that passed."""
        return sum(finding.passed for finding in self.findings) / len(self.findings)

    @property
    def passed(self) -> bool:
        """Whether every outcome passed."""
        return self.share == 1


def failing(criterion: Criterion, trouble: str = "", *, blocked: bool = False) -> CriterionResult:
    """Every outcome failed. A `trouble` says how the page broke."""
    findings = (
        OutcomeResult(outcome.says, False, trouble, saw=trouble) for outcome in criterion.outcomes
    )
    return CriterionResult(criterion.id, tuple(findings), blocked, broken=bool(trouble))


def in_order(
    criteria: Sequence[Criterion],
    test: Callable[[Criterion], CriterionResult],
    threshold: float = 0.5,
) -> tuple[CriterionResult, ...]:
    """Test each criterion whose prerequisites have at least `threshold` of their outcomes."""
    verdicts: dict[str, CriterionResult] = {}
    for criterion in criteria:
        needed = [verdicts[name] for name in criterion.needs if name in verdicts]
        blocked = any(verdict.blocked or verdict.share < threshold for verdict in needed)
        verdicts[criterion.id] = failing(criterion, blocked=True) if blocked else test(criterion)
    return tuple(verdicts.values())


def charged_once(
    criteria: Sequence[Criterion], results: Sequence[CriterionResult]
) -> tuple[CriterionResult, ...]:
    """Mark as blocked each criterion whose script stopped for a fault that is reported elsewhere.

    That is a control which an earlier script missed too, or an entry which a failed prerequisite
    should have made.
    """
    missed: set[str] = set()
    unsound: set[str] = set()
    marked = []
    for criterion, result in zip(criteria, results, strict=True):
        inherited = not unsound.isdisjoint(criterion.needs)
        if inherited or not result.passed:
            unsound.add(criterion.id)
        blocked = inherited if result.stopped_at == NO_ITEM else result.stopped_at in missed
        if result.stopped_at:
            missed.add(result.stopped_at)
        marked.append(replace(result, blocked=True) if blocked else result)
    return tuple(marked)


def pass_rate(criteria: Sequence[Criterion], verdicts: Sequence[CriterionResult]) -> float:
    """The weighted share of `criteria` with every outcome passing."""
    passed = {verdict.criterion for verdict in verdicts if verdict.passed}
    total = sum(criterion.weight for criterion in criteria)
    return sum(criterion.weight for criterion in criteria if criterion.id in passed) / total
