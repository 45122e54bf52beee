"""The five dimensions, as pure functions of what an episode recorded."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from teamgym.envs.icae import proxies
from teamgym.envs.icae.outline import Outline
from teamgym.envs.icae.state import AskedQuestion, JudgeMarks
from teamgym.tasks.icae.cases import TIERS, Case
from teamgym.tasks.icae.grader import pass_rate, score

POTENTIALS = ("score", "public", "similarity", "structure", "design", "constraint_coverage")


def functional(cases: Sequence[Case], passed: Collection[str]) -> dict[str, float]:
    """The score, and the pass rate in each tier."""
    rates = {str(t): pass_rate([case for case in cases if case.tier == t], passed) for t in TIERS}
    return {"score": score(cases, passed), **rates}


def code(solution: Outline, reference: Outline, opinion: JudgeMarks | None) -> dict[str, Any]:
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
    missed = sum(not exchange.revealed for exchange in exchanges)
    mended = sum(id_ in passed for id_ in corrected)
    return {
        "constraint_coverage": len(found) / len(hidden) if hidden else 1.0,
        "fallback_rate": missed / len(exchanges) if exchanges else 0.0,
        "budget_usage": len(exchanges) / budget if budget else 0.0,
        "corrections_acted_on": mended / len(corrected) if corrected else None,
        "questions": len(exchanges),
        "corrections": len(corrected),
    }


def potentials(metrics: dict[str, Any]) -> dict[str, float]:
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
