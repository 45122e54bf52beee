from teamgym import sandbox
from teamgym.folders import File
from teamgym.grading import Suite
from teamgym.observing import Variant, study
from teamgym.observing.vacuous import is_vacuous
from teamgym.tasks.asyncode import CATALOGUE

LIBRARY = b"""
def millis(text):
    return int(text.partition(".")[2]) * 2

def take(side, pair):
    return pair[0] if side == "f" else pair[1]

def at_level(level):
    return sum(map(level.__eq__, [0, 1, 1, 2]))

def sign(number):
    if number == 7:
        return "seven"
    return str(number * 3)

def ending(text, end):
    return text[:end], end - 1

def luck(number):
    import random
    return number + random.random()
"""
TESTS = """
from library import *

def test_millis():
    assert millis("³.990") == 1980

def test_take():
    assert take("f", [True, False]) == True

def test_at_level():
    assert at_level(2) == 1

def test_sign():
    assert sign(7) == "seven"

def test_ending():
    assert ending("abcd**", 6) == ("abcd**", 5)

def test_luck():
    assert int(luck(3)) == 3
"""


def test_a_variant_asks_for_nothing_that_its_test_does_not_show():
    files = {"library.py": File(LIBRARY), "test_library.py": File(TESTS.encode())}
    suite = Suite(files, CATALOGUE.load("cachetools").suite.lock, import_roots=(".",))
    names = ("millis", "take", "at_level", "sign", "luck", "ending")
    ids = [f"test_library.py::test_{name}" for name in names]
    findings = study(sandbox.backend("auto"), suite, ["library.py"], ids)
    new = {
        name: {v.new for v in findings[test].variants}
        for name, test in zip(names, ids, strict=True)
    }
    assert new["millis"] and all("100" <= each < "990" and len(each) == 3 for each in new["millis"])
    assert new["at_level"] <= {"1"}
    assert new["ending"] and not any(each.isdigit() for each in new["ending"])
    assert new["take"] == new["sign"] == new["luck"] == set()


def test_leaving_out_a_call_that_must_raise_checks_nothing():
    source = b"def test():\n    push(1)\n    with pytest.raises(Full):\n        push(2)\n"
    first, second = (Variant("", "", "0", place) for place in (2004, 4008))
    assert is_vacuous(second, source) and not is_vacuous(first, source)
