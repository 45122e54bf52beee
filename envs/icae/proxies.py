"""Deterministic measures of similarity, structure and design.

Similarity and design are proxies for a judge's opinion: they see names and shapes, not meaning.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from teamgym.envs.icae.outline import Outline

MAX_FUNCTION_LINES = 40
MAX_BRANCHES = 10
MAX_DEPTH = 3
MAX_PARAMETERS = 5
REPEAT_LINES = 4


def similarity(solution: Outline, reference: Outline) -> dict[str, float]:
    """`semantic` compares the words in identifiers, and `api` the public definitions."""
    return {
        "semantic": _cosine(solution.words, reference.words),
        "api": _api_overlap(_public(solution), _public(reference)),
    }


def structure(solution: Outline, reference: Outline) -> dict[str, float | None]:
    """Sizes relative to the reference, and the share of its names that are present."""
    return {
        "file_ratio": solution.files / reference.files,
        "line_ratio": len(solution.lines) / len(reference.lines),
        "class_names": _share_present(reference.classes, solution.classes),
        "method_names": _share_present(
            (function.name for function in reference.functions),
            (function.name for function in solution.functions),
        ),
    }


def design(solution: Outline) -> dict[str, float]:
    """Shares of the code that keep to common rules of thumb, and their mean as `quality`.

    Functions weigh as much as they have lines, so many tiny ones cannot hide a tangled one.
    """
    functions = solution.functions
    weight = sum(function.lines for function in functions)

    def share(kept: Iterable[bool]) -> float:
        lines = sum(function.lines for function, ok in zip(functions, kept, strict=True) if ok)
        return lines / weight if weight else 0.0

    parts = {
        "short": share(function.lines <= MAX_FUNCTION_LINES for function in functions),
        "simple": share(function.branches <= MAX_BRANCHES for function in functions),
        "shallow": share(function.depth <= MAX_DEPTH for function in functions),
        "few_parameters": share(function.parameters <= MAX_PARAMETERS for function in functions),
        "documented": share(function.documented for function in functions),
        "unrepeated": _unrepeated(solution.lines),
    }
    parses = 1 - solution.broken_files / solution.files if solution.files else 0.0
    return {"quality": parses * fmean(parts.values()), "parses": parses, **parts}


def _key(name: str) -> str:
    """One spelling for `parse_line` and `parseLine`, so that languages can be compared."""
    return "constructor" if name == "__init__" else re.sub(r"[_$#]", "", name).lower()


def _public(code: Outline) -> dict[str, int]:
    """Each public name with its number of parameters, which is -1 for a class."""
    named = [(function.name, function.parameters) for function in code.functions]
    named += [(name, -1) for name in code.classes]
    return {_key(name): count for name, count in named if not name.startswith(("_", "#"))}


def _api_overlap(ours: dict[str, int], theirs: dict[str, int]) -> float:
    """F1 over names, where a name with another number of parameters counts as half."""
    shared = sum(1 if ours[name] == theirs[name] else 0.5 for name in ours if name in theirs)
    return 2 * shared / (len(ours) + len(theirs)) if shared else 0.0


def _cosine(left: Counter[str], right: Counter[str]) -> float:
    ours, theirs = ({word: math.log1p(n) for word, n in bag.items()} for bag in (left, right))
    product = sum(ours[word] * theirs[word] for word in ours if word in theirs)
    lengths = math.hypot(*ours.values()) * math.hypot(*theirs.values())
    return round(product / lengths, 9) if product else 0.0


def _share_present(wanted: Iterable[str], present: Iterable[str]) -> float | None:
    keys = set(map(_key, wanted))
    return len(keys & set(map(_key, present))) / len(keys) if keys else None


def _unrepeated(code: Sequence[str]) -> float:
    """The share of lines that are in no run of `REPEAT_LINES` lines seen earlier."""
    lines = tuple(line for line in code if re.search(r"\w", line))
    seen, repeated = set(), set[int]()
    for start in range(len(lines) - REPEAT_LINES + 1):
        run = lines[start : start + REPEAT_LINES]
        if run in seen:
            repeated.update(range(start, start + REPEAT_LINES))
        seen.add(run)
    return 1 - len(repeated) / len(lines) if lines else 0.0
