"""The results of testing criteria, and the order in which they are tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from teamgym.tasks.asuka.task import Criterion


@dataclass(frozen=True)
class OutcomeResult:
    """One expected outcome. `trouble` says, in a user's words, why it failed."""

    says: str
    passed: bool
    trouble: str = ""


@dataclass(frozen=True)
class CriterionResult:
    """The result of each outcome of one criterion."""

    criterion: str
    findings: tuple[OutcomeResult, ...]
    blocked: bool = False
    broken: bool = False
    """The page looped, crashed or flooded the user with dialogs."""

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
    findings = (OutcomeResult(outcome.says, False, trouble) for outcome in criterion.outcomes)
    return CriterionResult(criterion.id, tuple(findings), blocked, broken=bool(trouble))


def in_order(
    criteria: Sequence[Criterion],
    test: Callable[[Criterion], CriterionResult],
    threshold: float = 0.5,
) -> tuple[CriterionResult, ...]:
    """Test each criterion whose prerequisites have at least `threshold` of their outcomes."""
    verdicts: dict[str, CriterionResult] = {}
    for criterion in criteria:
        needed = [verdicts[name] for name in criterion.needs]
        blocked = any(verdict.blocked or verdict.share < threshold for verdict in needed)
        verdicts[criterion.id] = failing(criterion, blocked=True) if blocked else test(criterion)
    return tuple(verdicts.values())


def pass_rate(criteria: Sequence[Criterion], verdicts: Sequence[CriterionResult]) -> float:
    """The weighted share of `criteria` with every outcome passing."""
    passed = {verdict.criterion for verdict in verdicts if verdict.passed}
    total = sum(criterion.weight for criterion in criteria)
    return sum(criterion.weight for criterion in criteria if criterion.id in passed) / total
