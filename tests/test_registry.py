import sys
import types

import gymnasium
import pettingzoo
import pytest

from examples import shell_v0
from teamgym import TaskError, registry
from tests.playing import command


@pytest.fixture
def two_versions(monkeypatch):
    monkeypatch.setattr(registry, "VERSIONS", dict(registry.VERSIONS))
    monkeypatch.setattr(registry, "ENVIRONMENTS", dict(registry.ENVIRONMENTS))
    classes = []
    for version in (0, 1):
        module = types.ModuleType(f"code_verify_v{version}")
        metadata = shell_v0.ShellEnv.metadata | {"name": module.__name__}
        module.parallel_env = type("Env", (shell_v0.ShellEnv,), {"metadata": metadata})
        monkeypatch.setitem(sys.modules, module.__name__, module)
        registry.register("code_verify", f"example/CodeVerify-v{version}", module.__name__)
        classes.append(module.parallel_env)
    return classes


def test_each_version_is_itself_and_the_bare_name_is_the_first(two_versions):
    for version, kind in enumerate(two_versions):
        registry_id = f"example/CodeVerify-v{version}"
        assert registry.environment(f"code_verify_v{version}") is kind
        assert registry.environment(registry_id) is kind
        assert type(pettingzoo.make("parallel", registry_id)) is kind
        assert type(gymnasium.make(registry_id).unwrapped.env) is kind
    assert registry.environment("code_verify") is two_versions[0]
    assert registry.newer("code_verify") == "code_verify_v1"
    assert registry.newer("code_verify_v0") is None and registry.newer("shell") is None
    with pytest.raises(TaskError, match="Did you mean 'code_verify_v"):
        registry.environment("code_verify_v2")


def test_a_timeout_that_the_system_cannot_wait_for_is_named():
    with pytest.raises(TaskError, match="command_timeout"):
        shell_v0.parallel_env(command_timeout=1e10)


def test_verbose_logs_on_standard_error():
    line = ("tasks", "validate", "examples.shell_v0:ShellEnv", "greeting")
    assert "Starting shell_v0 on greeting" in command("--verbose", *line).stderr
    assert command(*line).stderr == ""
