"""Runs a project's own pytest, with its configuration and plugins, through public hooks alone."""

import json
import random
from typing import Any

import pytest
from teamgym_session import PatchGuard, Session, report

_OPTIONS = ["-qq", "--tb=no", "--assert=plain", "--maxfail=0", "--continue-on-collection-errors"]
_GUARD = PatchGuard()


class PlainSession(Session):  # type: ignore[misc]
    """Reports each test from what pytest logs of it."""

    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self.phases: dict[str | None, bool] = {}
        self.failed = False

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.begin_step()
        report("started", nodeid)
        random.seed(0)  # So that a verdict depends neither on luck nor on the tests before it.
        self.phases, self.failed = {}, False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Subtests are logged too, before the test that holds them."""
        self.phases[report.when] = report.passed and not hasattr(report, "wasxfail")
        self.failed |= report.failed

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        clean = all(self.phases.get(phase) for phase in ("setup", "call", "teardown"))
        report("passed" if clean and not self.failed else "failed", nodeid)


def run(argument: bytes) -> None:
    """Run the tests that a JSON request names."""
    PlainSession(json.loads(argument)).run(_OPTIONS, _GUARD)
