import pytest

from teamgym.folders import File
from teamgym.tasks.asyncode import upgrades
from teamgym.tasks.asyncode.stubs import stub

GONE = "raise NotImplementedError"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def f(é='é'): return 1  # one\nx = 1", f"def f(é='é'): {GONE}\nx = 1"),
        ("def f():\n\t'Doc.'; return 1\n", f"def f():\n\t'Doc.'; {GONE}\n"),
        (
            "def f():\n  '''Doc.\n\n  # kept'''\n  # why\n  return 1\n  # after\n\n# next\nx = 1\n",
            f"def f():\n  '''Doc.\n\n  # kept'''\n  {GONE}\n\n# next\nx = 1\n",
        ),
        ("def f():\n @cache\n def g(): return 1\n return g\n", f"def f():\n {GONE}\n"),
        ("if x:\n class A:\n  async def f(s):\n   await s\n", None),
    ],
)
def test_only_the_body_and_its_comments_go(source, expected):
    assert stub(source.encode()).decode() == (expected or source.replace("await s", GONE))


def test_placeholders_have_nothing_to_remove():
    source = (
        b"def a(): ...\ndef b(): pass\ndef c():\n 'Doc.'\ndef d(): raise NotImplementedError(1)"
    )
    assert stub(source) == source


@pytest.mark.parametrize(
    ("head", "encoding"), [("# coding: latin-1\r\n", "latin-1"), ("", "utf-8-sig")]
)
def test_encodings_and_line_ends_stay(head, encoding):
    source = head + "def f(a='é'): return a\r\n\f\r\ndef g():\r\n    return a\r\n"
    assert stub(source.encode(encoding)) == source.replace("return a", GONE).encode(encoding)


def test_an_upgrades_brief_names_each_change_and_shows_no_body():
    old = b"def same(): return 1\ndef fixed(): return 1\ndef wider(a): return a\ndef gone(): pass"
    new = (
        b"LIMIT = 3\ndef same():\n return 1  # moved\ndef fixed(): return 42\n"
        b"def wider(a, b: int = 0): return 42\ndef fresh():\n 'Says hi.'\n return 42"
    )
    assert upgrades.changes("m.py", old, new) == [
        "In m.py:",
        "- add `LIMIT = 3`",
        "- revise `fixed`",
        "- change the signature to `wider(a, b=0)`",
        "- add `fresh()`: Says hi.",
        "- remove `gone`",
    ]


def test_release_notes_stop_at_the_old_release():
    log = b"Version 1.10\n- New.\n\nVersion 1.1.1\n- Newer than 1.1.\n\nVersion 1.1\n- Old.\n"
    notes = "\n".join(upgrades.release_notes({"CHANGES.rst": File(log)}, "1.1"))
    assert "New." in notes and "Newer" in notes and "Old." not in notes
