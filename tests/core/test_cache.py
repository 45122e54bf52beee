import os
import shutil

import pytest

from teamgym import cache
from teamgym.cache import scratch
from teamgym.folders import read_files


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def builds():
    return []


@pytest.fixture
def entry(builds):
    def build(folder):
        builds.append(folder)
        (folder / "package").mkdir()
        (folder / "package/code.py").write_text("right")

    return lambda: cache.entry("test", "key", build)


def change_but_keep_size_and_time(folder):
    before = (folder / "package/code.py").stat()
    (folder / "package/code.py").write_text("wrong")
    os.utime(folder / "package/code.py", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "damage",
    [
        change_but_keep_size_and_time,
        lambda folder: (folder / "package/code.py").unlink(),
        lambda folder: (folder / "package/code.py").chmod(0o755),
        lambda folder: (folder / "package").rename(folder / "other"),
        lambda folder: (folder / "conftest.py").touch(),
        lambda folder: shutil.rmtree(folder),
        lambda folder: shutil.rmtree(cache.root()),
    ],
)
def test_a_damaged_entry_is_made_whole_at_its_next_use(entry, damage):
    built = read_files(entry())
    damage(entry())
    assert read_files(entry()) == built


def test_an_entry_whose_record_is_unreadable_is_not_trusted(entry):
    folder = entry()
    (folder.parent / "hashes.json").write_text("")
    change_but_keep_size_and_time(folder)
    assert (entry() / "package/code.py").read_text() == "right"


def test_a_copied_cache_needs_no_rebuilding(entry, builds, tmp_path, monkeypatch):
    entry()
    shutil.copytree(cache.root() / "entries", tmp_path / "copy/entries")
    monkeypatch.setenv("TEAMGYM_CACHE", str(tmp_path / "copy"))
    assert entry().is_relative_to(tmp_path / "copy") and len(builds) == 1


def test_another_machines_folders_are_never_reclaimed():
    """On NFS, that machine's lock on its folder can't be seen from this one."""
    kernel, host = scratch._machine()
    names = {
        "another machine": "7-00000000-11111111-a",
        "this one before a restart": f"7-00000000-{host}-a",
        "a container on this one": f"7-{kernel}-11111111-a",
    }
    for name in names.values():
        (cache.root() / "run" / name).mkdir(parents=True)
    cache.reclaim()
    assert os.listdir(cache.root() / "run") == [names["another machine"]]
