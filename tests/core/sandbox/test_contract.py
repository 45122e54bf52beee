import pytest

from teamgym import sandbox
from teamgym.sandbox.contract import SandboxContract


class TestBuiltInBackends(SandboxContract):
    @pytest.fixture
    def backend(self, sandbox_name):
        return sandbox.backend(sandbox_name)
