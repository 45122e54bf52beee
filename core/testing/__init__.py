"""Conformance checks for your own environments and sandbox backends, to call from pytest."""

import pytest

pytest.register_assert_rewrite("teamgym.testing.environments")

from teamgym.sandbox.contract import SandboxContract  # noqa: E402
from teamgym.testing.environments import (  # noqa: E402
    check_fork,
    check_gymnasium,
    check_pettingzoo,
    check_replay,
)

__all__ = ["SandboxContract", "check_fork", "check_gymnasium", "check_pettingzoo", "check_replay"]
