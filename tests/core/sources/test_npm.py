import pytest

from teamgym import TaskError
from teamgym.sources import npm


def test_a_release_is_pinned_by_hash_and_read_without_its_top_folder():
    release = npm.pin("minimist==1.2.8")
    assert release.sha256 == "350a76c115b393c19d24654834261e5dc9f0e8cc5e08f3937fa80140f3e4ce83"
    assert {"index.js", "package.json"} <= release.files().keys()


@pytest.mark.parametrize(
    ("requirement", "message"),
    [("minimist", "name==version"), ("minimist==1.2.80", "1.2.8"), ("../x==1", "not the name")],
)
def test_a_bad_requirement_is_named(requirement, message):
    with pytest.raises(TaskError, match=message):
        npm.pin(requirement)
