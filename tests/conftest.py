import pytest

from teamgym.sandbox import backends
from teamgym.sandbox.pool import Pool

pytest.register_assert_rewrite("teamgym.sandbox.contract", "tests.playing")


@pytest.fixture(params=list(backends.BACKENDS))
def sandbox_name(request):
    """Each backend in turn. A missing one fails its tests rather than skipping them."""
    return request.param


@pytest.fixture(scope="session", autouse=True)
def warm_graders():
    yield Pool.shared()


def pytest_sessionfinish(session):
    """A test that skips has proved nothing, so it fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
