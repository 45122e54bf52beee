"""The five dimensions, as pure functions of what an episode recorded."""

from collections.abc import Collection, Iterable, Sequence
from statistics import fmean

from teamgym.envs.icae import proxies
from teamgym.envs.icae.outline import Outline
from teamgym.envs.icae.state import AskedQuestion, JudgeMarks
from teamgym.policy import Metrics
from teamgym.tasks.icae.cases import TIERS, Scenario
from teamgym.tasks.icae.grader import pass_rate, score

POTENTIALS = ("score", "public", "similarity", "structure", "design", "constraint_coverage")
STUB_RESPONSES, WORKING_SHARE = 3, 0.1


def functional(cases: Sequence[Scenario], passed: Collection[str]) -> dict[str, float]:
    """The score, and the pass rate in each tier."""
    rates = {str(t): pass_rate([case for case in cases if case.tier == t], passed) for t in TIERS}
    return {"score": score(cases, passed), **rates}


def code(solution: Outline, reference: Outline, opinion: JudgeMarks | None) -> Metrics:
    """Similarity, structure and design. Without a judge's `opinion`, proxies stand in."""
    if opinion is None:
        similarity = {"method": "proxy", **proxies.similarity(solution, reference)}
        design = {"method": "proxy", **proxies.design(solution)}
    else:
        similarity = {"method": "llm", "semantic": opinion.semantic, "api": opinion.api}
        design = {"method": "llm", "quality": opinion.design}
    structure = proxies.structure(solution, reference)
    return {"similarity": similarity, "structure": structure, "design": design}


def interaction(
    exchanges: Sequence[AskedQuestion],
    hidden: Collection[str],
    budget: int,
    corrected: Collection[str],
    passed: Collection[str],
) -> dict[str, float | None]:
    """How well the questions and corrections were used.

    Args:
        hidden: The ids of the constraints that the brief left out.
        corrected: The ids of the cases that the user complained of.
        passed: The ids of the cases that pass now.
    """
    found = {id_ for exchange in exchanges for id_ in exchange.revealed if id_ in hidden}
    spent = sum(exchange.cost for exchange in exchanges)
    missed = sum(max(0, exchange.cost - len(exchange.revealed)) for exchange in exchanges)
    mended = sum(id_ in passed for id_ in corrected)
    return {
        "constraint_coverage": len(found) / len(hidden) if hidden else 1.0,
        "fallback_rate": missed / spent if spent else 0.0,
        "budget_usage": spent / budget if budget else 0.0,
        "corrections_acted_on": mended / len(corrected) if corrected else None,
        "questions": spent,
        "corrections": len(corrected),
    }


def potentials(metrics: Metrics) -> dict[str, float]:
    """One figure from 0 to 1 for each reward part."""
    structure = metrics["structure"]
    ratios = (structure["file_ratio"], structure["line_ratio"])
    nearness = [min(ratio, 1 / ratio) if ratio else 0.0 for ratio in ratios]
    names = [structure[k] for k in ("class_names", "method_names") if structure[k] is not None]
    return {
        "score": metrics["score"],
        "public": metrics["functional"]["public"],
        "similarity": fmean(metrics["similarity"][key] for key in ("semantic", "api")),
        "structure": fmean(nearness + names),
        "design": metrics["design"]["quality"],
        "constraint_coverage": metrics["interaction"]["constraint_coverage"],
    }


def by_constraint(
    ids: Iterable[str], cases: Sequence[Scenario], passed: Collection[str]
) -> dict[str, float]:
    """For each constraint, the pass rate of the hidden cases that depend on it."""
    hidden = [case for case in cases if case.scored]
    return {id_: pass_rate([case for case in hidden if id_ in case.needs], passed) for id_ in ids}


def works(cases: Sequence[Scenario], distinct_right: int) -> float:
    """From 0 to 1, how sure it is that a project computes its answers.

    A stub can be right with a few responses, such as an error, null or an empty list. So this is 0
    up to `STUB_RESPONSES` different right responses, and reaches 1 with a further
    `WORKING_SHARE` of all the different ones.
    """
    expected = {repr(each) for case in cases if case.scored for each in case.expected if each}
    enough = max(WORKING_SHARE * len(expected), 1)
    if distinct_right >= len(expected):
        return 1.0
    return min(1.0, max(0, distinct_right - STUB_RESPONSES) / enough)
