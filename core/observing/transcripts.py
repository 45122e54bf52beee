"""Comparing what some code computed with what the reference did."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from teamgym import syntax

_MOST_SHOWN = 300


class Transcript(NamedTuple):
    """One run of one test."""

    values: tuple[tuple[str, str], ...]
    """Each value that it would have compared: the site, and the value as a Python literal."""
    error: str = ""
    """Why it did not reach its end, if it didn't."""


@dataclass
class Observations:
    """What one tree computed."""

    transcripts: dict[str, dict[str, Transcript]] = field(default_factory=dict)
    """By check, and then by run."""
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why tests have no transcript, by the start of their ids: a file that doesn't import, say."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The CPU time of each test's slowest run, and under "" that of the slowest file to import."""
    cut_short: bool = False
    """Something hung, crashed or ran out of time."""

    def failures(self, expected: "Observations", checks: Sequence[str]) -> dict[str, str]:
        """Those of `checks` in which this differs from `expected`, each with the first difference.

        A run that `expected` did not finish is not compared.
        """
        found = {}
        for check in checks:
            for run, wanted in expected.transcripts.get(check, {}).items():
                if wanted.error:
                    continue
                actual = self.transcripts.get(check, {}).get(run)
                problem = difference(wanted, actual) if actual else self._obstacle(run)
                if problem:
                    found[check] = f"{run}\n{problem}"
                    break
        return found

    def _obstacle(self, run: str) -> str:
        reasons = (why for start, why in self.obstacles.items() if run.startswith(start))
        return next(reasons, "It was not run.")


def difference(expected: Transcript, actual: Transcript) -> str:
    """The first way in which `actual` differs, in words, or an empty string if there is none.

    Values are compared as `==` compares built-in types, except that floats may differ by a
    billionth.
    """
    for (site, wanted), (other_site, found) in zip(expected.values, actual.values, strict=False):
        place = ":".join(site.split(":")[:2])
        if site != other_site:
            return f"{place}: the test did not get here"
        if wanted != found and not _same_literals(wanted, found):
            return f"{place}: expected {_cut(wanted)}, got {_cut(found)}"
    if actual.error:
        return actual.error
    if len(actual.values) != len(expected.values):
        return f"expected {len(expected.values)} values, got {len(actual.values)}"
    return ""


def _same_literals(wanted: str, found: str) -> bool:
    if len(found) > 3 * len(wanted) + 100:  # Spares parsing whatever a forger sends.
        return False
    try:
        return _same(syntax.literal(wanted), syntax.literal(found))
    except (ValueError, TypeError, SyntaxError, OverflowError, MemoryError, RecursionError):
        return False


def _same(wanted: object, found: object) -> bool:
    if isinstance(wanted, float) and isinstance(found, int | float):
        return math.isclose(wanted, found, rel_tol=1e-9, abs_tol=1e-12)
    if isinstance(wanted, list | tuple) and isinstance(found, list | tuple):
        alike = type(wanted) is type(found) and len(wanted) == len(found)
        return alike and all(map(_same, wanted, found))
    if isinstance(wanted, dict) and isinstance(found, dict):
        return wanted.keys() == found.keys() and all(_same(wanted[k], found[k]) for k in wanted)
    return wanted == found


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}..."
