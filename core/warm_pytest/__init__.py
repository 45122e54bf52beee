"""Makes an agent's own `pytest` quick, with the results that a new process would give.

The first `pytest` in a sandbox has the runner import pytest, and each one then runs in a fork of
the runner. Nothing that a run does is kept in memory, so all that lasts between commands is still
in files. Wherever a fork could differ from a new process, the new process goes on as usual.
"""

from teamgym.warm_pytest.mounting import with_warm_pytest

__all__ = ["with_warm_pytest"]
