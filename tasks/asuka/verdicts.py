"""What the UI Agent found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from teamgym.tasks.asuka.task import Criterion


@dataclass(frozen=True)
class Finding:
    """One expected outcome. `trouble` says, in a user's words, why it failed."""

    says: str
    passed: bool
    trouble: str = ""


@dataclass(frozen=True)
class Verdict:
    criterion: str
    findings: tuple[Finding, ...]
    blocked: bool = False
    broken: bool = False
    """The page looped, crashed or flooded the user with dialogs."""

    @property
    def share(self) -> float:
        return sum(finding.passed for finding in self.findings) / len(self.findings)

    @property
    def passed(self) -> bool:
        return self.share == 1


def failing(criterion: Criterion, trouble: str = "", *, blocked: bool = False) -> Verdict:
    """Every outcome failed. A `trouble` says how the page broke."""
    findings = (Finding(outcome.says, False, trouble) for outcome in criterion.outcomes)
    return Verdict(criterion.id, tuple(findings), blocked, broken=bool(trouble))


def in_order(
    criteria: Sequence[Criterion], test: Callable[[Criterion], Verdict], threshold: float = 0.5
) -> tuple[Verdict, ...]:
    """Test each criterion whose prerequisites have at least `threshold` of their outcomes."""
    verdicts: dict[str, Verdict] = {}
    for criterion in criteria:
        needed = [verdicts[name] for name in criterion.needs]
        blocked = any(verdict.blocked or verdict.share < threshold for verdict in needed)
        verdicts[criterion.id] = failing(criterion, blocked=True) if blocked else test(criterion)
    return tuple(verdicts.values())


def pass_rate(criteria: Sequence[Criterion], verdicts: Sequence[Verdict]) -> float:
    """The weighted share of `criteria` with every outcome passing."""
    passed = {verdict.criterion for verdict in verdicts if verdict.passed}
    total = sum(criterion.weight for criterion in criteria)
    return sum(criterion.weight for criterion in criteria if criterion.id in passed) / total
