import pytest

from examples import shell_v0


@pytest.fixture
def make():
    """Makes and resets the example environment, which adds almost nothing to the shared loop."""
    made = []

    def make(seed=0, **options):
        made.append(shell_v0.parallel_env(**options))
        made[-1].reset(seed=seed)
        return made[-1]

    yield make
    for env in made:
        env.close()


@pytest.fixture
def env(make):
    return make()
