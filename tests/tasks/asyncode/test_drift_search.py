import sys
import textwrap

import pytest

from teamgym import sandbox
from teamgym.folders import File
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.asyncode.drift import Interface, Rename, draw, mentioned, old_names
from teamgym.tasks.asyncode.drift import search as drift_search
from teamgym.tasks.asyncode.drift.rewrite import renamed


def rename(kind, name, definition, callees=()):
    fields = {"kind": kind, "name": name, "definitions": [definition], "callees": callees}
    return Rename(Interface(producer="dev_0", consumers=["dev_1"], **fields), f"{name}_v2")


METHOD = rename("method", "put", "box.py::Box.put")
FUNCTION = rename("function", "pack", "box.py::pack")
KEYWORD = rename("keyword", "size", "box.py::Box.__init__", ["Box"])


@pytest.mark.parametrize(
    ("change", "marked"),
    [
        (METHOD, "class Box:\n def put@(self, put): return put\n __call__ = put@\n"),
        (METHOD, "'é put'; box.put@(f'{box.put@}')  # put\npatch('box.Box.put@')\nput()"),
        (FUNCTION, "__all__ = ['pack@']\ndef pack@(): return pack@\nbox.pack@(pack=1)"),
        (KEYWORD, "class Box:\n def __init__(s, size@): s.size = size@; lambda size=size@: size"),
        (KEYWORD, "Box(size@=size)\nBag(size=1)\nclass Big(Box):\n x = super().__init__(size@=1)"),
    ],
)
def test_a_rename_changes_only_the_interfaces_own_uses(change, marked):
    before, after = (marked.replace("@", suffix).encode() for suffix in ("", "_v2"))
    assert renamed("box.py", File(before), [change]).data == after


def test_a_rename_keeps_the_encoding_and_line_ends():
    source = "# coding: latin-1\r\nx = 'é'; box.put()\r\n".encode("latin-1")
    assert renamed("a.py", File(source), [METHOD]).data == source.replace(b"put", b"put_v2")


@pytest.mark.parametrize(
    ("change", "extra"),
    [
        (METHOD, "Box.put = Box.put_v2"),
        (METHOD, "class Big(Box):\n def put(self): ..."),
        (METHOD, "def setup(self): self.put = self.put_v2\nBox.__init__ = setup"),
        (METHOD, "Box.__getattr__ = lambda self, name: getattr(Box, name + '_v2')"),
        (FUNCTION, "pack = pack_v2"),
        (FUNCTION, "def __getattr__(name): return pack_v2"),
        (KEYWORD, "Box.__init__ = lambda self, size_v2=1, size=None: None"),
        (KEYWORD, "Box.__init__ = lambda self, size_v2=1, **old: None"),
    ],
)
def test_the_generated_check_fails_on_an_alias(change, extra, tmp_path, monkeypatch):
    clean = """
        def pack_v2(): ...
        class Box:
            def __init__(self, size_v2=1): ...
            def put_v2(self): ...
    """
    check = {}
    exec(old_names.check_file([change], ["."]).data, check)
    test = check[old_names.check_id(change).partition("::")[2]]

    def run(folder, source):
        folder.mkdir()
        (folder / "box.py").write_text(source)
        monkeypatch.syspath_prepend(folder)
        try:
            test()
        finally:
            del sys.modules["box"]

    run(tmp_path / "clean", textwrap.dedent(clean))
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        run(tmp_path / "aliased", textwrap.dedent(clean).rstrip(" ") + extra)


def test_a_name_used_at_import_is_not_eligible():
    names = {each.name for each in drift_search.candidates(CATALOGUE.load("cachetools"))}
    assert names
    assert names.isdisjoint({"hashkey", "cached"})


def test_the_search_finds_what_the_manifest_holds():
    task = CATALOGUE.load("cachetools")
    found = drift_search.find_interfaces(task, sandbox.backend("auto", None), most=1)
    assert found == task.manifest.drift[:1]


def test_a_false_claim_in_a_manifest_fails_validation():
    task = CATALOGUE.load("cachetools")
    false = task.manifest.drift[0].model_copy(update={"breaks": ("nothing",)})
    changed = type(task)(task.folder, task.manifest.model_copy(update={"drift": (false,)}))
    checks = drift_search.checks(changed, sandbox.backend("auto", None))
    assert [check.ok for check in checks] == [False, True]


def test_seeds_give_different_changes_that_can_be_read_back():
    interfaces = CATALOGUE.load("cachetools").manifest.drift
    drawn = [draw(interfaces, seed) for seed in range(10)]
    assert len(set(drawn)) == 10
    assert all(tuple(mentioned(interfaces, " ".join(map(str, d)))) == d for d in drawn)
