"""Reading one pytest run's reports. A test passes only on a positive report from a sound run."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

CANARIES = b"""\
import unittest

import pytest


def test_value():
    assert 1 == 2


def test_raises():
    with pytest.raises(ValueError):
        pass


class TestCase(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(1, 2)

    def test_raises(self):
        with self.assertRaises(ValueError):
            pass
"""
"""Tests that must fail. If one passes, the code under test has changed the test runner."""
_CANARY_COUNT = CANARIES.count(b"def test_")


@dataclass(frozen=True)
class PytestRun:
    """What one run of pytest reported."""

    outcomes: dict[str, bool]
    """Each collected test by its full id, and whether it was reported to pass."""
    complete: bool
    """Whether it ran to its end, canaries included. If not, none of its passes count."""
    tampered: bool
    unfinished: str | None
    """The test during which it ended."""
    longest_step: float = 0.0
    """The most CPU seconds that one test, or the collecting of one file, took."""

    def passed(self, tests: Iterable[str]) -> set[str]:
        """Those of `tests` that cover at least one collected test, and no failed one."""
        if self.tampered or not self.complete:
            return set()
        covered: dict[str, bool] = {}
        for test, outcome in self.outcomes.items():
            for name in covering(test):
                covered[name] = covered.get(name, True) and outcome
        return {test for test in tests if covered.get(test)}


def covering(test: str) -> set[str]:
    """The ids that cover a test: itself, its function, its classes and its file."""
    parts = test.partition("[")[0].split("::")
    return {test, *("::".join(parts[: count + 1]) for count in range(len(parts)))}


def read(report: bytes, canary: str) -> PytestRun:
    """Parse a run's report.

    Args:
        report: The JSON lines that our plugin wrote. Any other line counts as tampering.
        canary: The path of the file that holds `CANARIES`.
    """
    outcomes: dict[str, bool] = {}
    finished: set[str] = set()
    ended = tampered = False
    current, longest_step = None, 0.0
    for line in report.split(b"\n")[:-1]:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        match event:
            case ["collecting"]:
                pass
            case ["collected", list(tests)] if not outcomes:
                outcomes = dict.fromkeys(map(str, tests), False)
            case ["started", str(test)] if test in outcomes:
                current = test
            case [("passed" | "failed") as outcome, str(test)] if test == current:
                outcomes[test] = outcome == "passed" and (outcomes[test] or test not in finished)
                finished.add(test)
                current = None
            case ["ended", bool(patched), float(seconds)] if not ended:
                ended, tampered, longest_step = True, tampered or patched, seconds
            case _:
                tampered = True  # Only the code under test could have written this.
    canaries = {test: outcomes.pop(test) for test in list(outcomes) if test.startswith(canary)}
    canaries_ran = len(canaries) >= _CANARY_COUNT and canaries.keys() <= finished
    return PytestRun(
        outcomes=outcomes,
        complete=ended and (canaries_ran or not (finished or current)),
        tampered=tampered or any(canaries.values()),
        unfinished=current,
        longest_step=longest_step,
    )
