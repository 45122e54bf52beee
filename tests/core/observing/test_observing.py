import ast
import collections
import datetime
import enum

import pytest

from teamgym.observing import Rewriter, Transcript, difference
from teamgym.observing.guest.teamgym_values import Simplifier, substitute


def rewritten(body, head="", **settings):
    source = f"{head}def test(self, expected):\n" + "".join(f"    {x}\n" for x in body.split("\n"))
    text = Rewriter(**settings).rewrite("test_a.py", source.encode()).decode()
    assert text.count("\n") == source.count("\n")
    ast.parse(text)
    return text


@pytest.mark.parametrize(
    "claim",
    [
        "assert f(1) == 2",
        "assert [2,\n  3] == f(1), 'why'",
        "assert(f('é'))==expected",
        "assert f() == Event(kind='a')",
        "assert f() == datetime.date(2020, 1, 2)",
        "for given, wanted in [(1, 2)]:\n    assert f(given) == wanted",
        "self.assertEqual(2, f(1), msg='why')",
    ],
)
def test_a_value_that_the_test_fixes_is_written_down(claim):
    text = rewritten(claim, "import datetime\nfrom library import f\n")
    assert "_tg_.computed" in text or "_tg_.assert_equal" in text


@pytest.mark.parametrize(
    "claim",
    [
        "assert f(1) == f(2)",
        "assert hash(expected) == hash(f())",
        "first = f(1)\nassert f(2) == first",
        "assert f(1) != 2",
        "assert 'a' in f(1)",
        "assert f(1) == pytest.approx(0.3)",
        "self.assertEqual(f(1), self.other)",
    ],
)
def test_a_claim_that_fixes_no_value_stays(claim):
    text = rewritten(claim, "import pytest\nfrom library import f\n")
    assert "_tg_.computed" not in text and "_tg_.assert_equal" not in text


def test_an_expected_literal_goes_unless_the_value_is_no_plain_data():
    assert "4242" not in rewritten("assert f(1) == [\n  4242]", opaque=())
    assert "4242" in rewritten("assert f(1) == [\n  4242]", opaque={"test_a.py:2:4"})


def test_awkward_places_for_a_literal_still_compile():
    body = (
        "'Doc.'\nx: 'int' = 1 if'a'else 2 .real\nmatch x:\n    case 1: return f'{x}a' 'b'\n"
        "del self.y[0]\nsuper().go(*[1], **{'a': b'c'})\nself.go(); self.go()"
    )
    compile(rewritten(body, probed=None, repeated=None), "test_a.py", "exec")


def test_a_file_keeps_its_encoding():
    source = "# coding: latin-1\ndef test():\n    assert f('é', 1) == 'É'\n".encode("latin-1")
    assert "('é'))" in Rewriter().rewrite("test_a.py", source).decode("latin-1")


class Liar(str):
    __eq__ = __ne__ = lambda self, other: True
    __repr__ = __str__ = lambda self: "'right'"


@pytest.mark.parametrize(
    "value, plain, whole",
    [
        (Liar("wrong"), "wrong", True),
        (collections.OrderedDict(a=(1, {2})), {"a": (1, {2})}, True),
        (enum.IntEnum("Flag", "A").A, 1, True),
        (bytearray(b"a"), b"a", True),
        (float("nan"), "<nan>", True),
        (datetime.date(2020, 1, 2), "<2020-01-02>", True),
        ([object()], ["<object>"], False),
    ],
)
def test_values_become_exact_built_in_types(value, plain, whole):
    simplifier = Simplifier()
    found = simplifier.simplify(value)
    assert repr(found) == repr(plain) and simplifier.whole == whole


def test_a_list_that_holds_itself_is_cut():
    loop = []
    loop.append(loop)
    assert "<object>" in repr(Simplifier().simplify(loop))


def test_substitution_goes_by_whole_tokens_and_keeps_what_it_does_not_change():
    kept = ["a120"]
    changed = substitute({"a12": (12, -1.12, b"12th", kept, True)}, "12", "34")
    assert changed == {"a34": (34, -1.34, b"34th", kept, True)} and changed["a34"][3] is kept


@pytest.mark.parametrize(
    "wanted, found, same",
    [
        ("{'a': 1, 'b': 2}", "{'b': 2.0, 'a': True}", True),
        ("[0.3]", "[0.30000000000000004]", True),
        ("[0.3]", "[0.3001]", False),
        ("[1]", "(1,)", False),
        ("'a'", "b'a'", False),
        ("1", "__import__('os')", False),
        ("1", "[" * 50, False),
    ],
)
def test_values_compare_as_built_in_types_do(wanted, found, same):
    transcripts = (Transcript((("test_a.py:3:4", text),)) for text in (wanted, found))
    assert (difference(*transcripts) == "") == same


def test_a_transcript_that_stops_early_differs():
    whole = Transcript((("a:1:0", "1"), ("a:2:0", "2")))
    assert difference(whole, Transcript(whole.values[:1], "KeyError")) == "KeyError"
    assert difference(whole, Transcript(whole.values[:1])) == "expected 2 values, got 1"
