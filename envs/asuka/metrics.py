"""The figures of an episode, as pure functions of each round's verdicts."""

import itertools
import typing
from collections.abc import Sequence
from typing import Any

from teamgym.tasks.asuka.results import CriterionResult, failing, pass_rate
from teamgym.tasks.asuka.task import Criterion, Kind

POTENTIALS = ("score", "criteria_pass_rate", "completed")
Round = Sequence[CriterionResult]


def compute(criteria: Sequence[Criterion], played: Sequence[Round], rounds: int) -> dict[str, Any]:
    """The last round's figures, and those of each of `rounds`.

    An app stays as it was through the rounds that weren't played, so that a mean over episodes for
    round 3 includes those that were complete in round 1.
    """
    last = played[-1] if played else [failing(each, blocked=True) for each in criteria]
    pairs = list(itertools.pairwise(played))
    by_round = {
        str(index + 1): {
            "played": index < len(played),
            **_standing(criteria, played[index] if index < len(played) else last),
            **_changes(pairs[index - 1 : index] if index else []),
        }
        for index in range(rounds)
    }
    standing = _standing(criteria, last)
    return {
        "score": standing["task_pass_rate"],
        **standing,
        **_changes(pairs),
        "rounds": len(played),
        "by_round": by_round,
    }


def _standing(criteria: Sequence[Criterion], verdicts: Round) -> dict[str, Any]:
    share = {verdict.criterion: verdict.share for verdict in verdicts}
    kinds = {kind: [c for c in criteria if c.kind == kind] for kind in typing.get_args(Kind)}
    total = sum(criterion.weight for criterion in criteria)
    return {
        "task_pass_rate": pass_rate(criteria, verdicts),
        "criteria_pass_rate": sum(each.weight * share[each.id] for each in criteria) / total,
        "completed": all(verdict.passed for verdict in verdicts),
        "blocked": sum(verdict.blocked for verdict in verdicts),
        "by_kind": {
            kind: pass_rate(members, verdicts) if members else None
            for kind, members in kinds.items()
        },
    }


def _changes(pairs: Sequence[tuple[Round, Round]]) -> dict[str, Any]:
    steps = [step for before, after in pairs for step in zip(before, after, strict=True)]
    named = [after.passed for before, after in steps if not before.passed and not before.blocked]
    return {
        "fix_rate": sum(named) / len(named) if named else None,
        "regressions": sum(before.passed and not after.passed for before, after in steps),
    }
