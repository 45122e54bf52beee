import pytest

from teamgym.tasks.asuka.task import scaffold


@pytest.fixture(scope="package")
def guestbook(tmp_path_factory):
    """The scaffold's task: form (weight 1), then sign (3), then count (3) and blank (2)."""
    folder = tmp_path_factory.mktemp("asuka") / "guestbook"
    scaffold(folder)
    return folder
