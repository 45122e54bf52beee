"""The figures of an episode, as pure functions of each round's results."""

import itertools
import typing
from collections.abc import Sequence

from teamgym.policy import Metrics
from teamgym.tasks.asuka.manifest import Kind
from teamgym.tasks.asuka.results import CriterionResult, failing, pass_rate
from teamgym.tasks.asuka.task import AsukaTask, Criterion

POTENTIALS = ("score", "criteria_pass_rate", "completed")
Results = Sequence[CriterionResult]


def compute(task: AsukaTask, played: Sequence[Results], allowed: int, *, over: bool) -> Metrics:
    """The figures of the app as it stands, and those of each round.

    Args:
        task: The episode's task.
        played: The results of each round.
        allowed: How many rounds the episode may have.
        over: Whether it has ended. An app then stays as it was through the rounds that weren't
            played, so that a mean over episodes for round 3 includes those complete in round 1.
    """
    last = played[-1] if played else ()
    pairs = list(itertools.pairwise(played))
    by_round = {
        str(index + 1): {
            "played": index < len(played),
            **_standing(task.wanted(index + 1), played[index] if index < len(played) else last),
            **_changes(pairs[index - 1 : index] if index else []),
        }
        for index in range(allowed if over else len(played))
    }
    return {
        **standing(task, played, allowed),
        **_changes(pairs),
        "rounds": len(played),
        "by_round": by_round,
        "outcomes": _outcomes(played),
    }


def standing(task: AsukaTask, played: Sequence[Results], allowed: int) -> Metrics:
    """How the last app tested meets all that the user has asked for so far.

    A need that was added after that round counts as unmet, so stopping early never avoids it.
    """
    figures = _standing(task.wanted(min(len(played) + 1, allowed)), played[-1] if played else ())
    return {"score": figures["task_pass_rate"], **figures}


def _standing(criteria: Sequence[Criterion], results: Results) -> Metrics:
    tested = {result.criterion: result for result in results}
    verdicts = [tested.get(each.id) or failing(each, blocked=not results) for each in criteria]
    kinds = {kind: [c for c in criteria if c.kind == kind] for kind in typing.get_args(Kind)}
    earned = sum(
        each.weight * verdict.share for each, verdict in zip(criteria, verdicts, strict=True)
    )
    return {
        "task_pass_rate": pass_rate(criteria, verdicts),
        "criteria_pass_rate": earned / sum(criterion.weight for criterion in criteria),
        "completed": all(verdict.passed for verdict in verdicts),
        "blocked": sum(verdict.blocked for verdict in verdicts),
        "by_kind": {
            kind: pass_rate(members, verdicts) if members else None
            for kind, members in kinds.items()
        },
    }


def _changes(pairs: Sequence[tuple[Results, Results]]) -> Metrics:
    steps = [
        (before, after)
        for earlier, later in pairs
        for before, after in itertools.product(earlier, later)
        if before.criterion == after.criterion
    ]
    named = [after.passed for before, after in steps if not before.passed and not before.blocked]
    return {
        "fix_rate": sum(named) / len(named) if named else None,
        "regressions": sum(before.passed and not after.passed for before, after in steps),
    }


def _outcomes(played: Sequence[Results]) -> list[dict[str, object]]:
    """Each outcome's verdict in each round, with what the tester did and saw."""
    return [
        {
            "round": number,
            "criterion": result.criterion,
            "says": finding.says,
            "passed": finding.passed,
            "blocked": result.blocked and not finding.passed,
            "did": finding.did,
            "saw": finding.saw or finding.trouble,
        }
        for number, results in enumerate(played, 1)
        for result in results
        for finding in result.findings
    ]
