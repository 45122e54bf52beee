import pytest

from teamgym.sandbox.pool import Pool

pytest.register_assert_rewrite("teamgym.sandbox.contract", "tests.playing")


@pytest.fixture(params=["bubblewrap", "docker"])
def sandbox_name(request):
    """Each backend in turn. A missing one fails its tests rather than skipping them.

    Landlock is tested where it is used, in a container: see `core/sandbox/test_in_container.py`.
    """
    return request.param


@pytest.fixture(scope="session", autouse=True)
def warm_graders():
    yield Pool.shared()


def pytest_sessionfinish(session):
    """A test that skips has proved nothing, so it fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
