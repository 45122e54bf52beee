import threading

import pytest

from teamgym import InfrastructureError, TaskError, cache, sandbox, threads
from teamgym.folders import File
from teamgym.grading import Grader, Suite, Verdict
from teamgym.sandbox.pool import Pool
from teamgym.tasks.asyncode import CATALOGUE

TESTS = b"""
import unittest, pytest, lib

def test_first(): assert lib.first() == 1
def test_second(): assert lib.second() == 2
@pytest.mark.parametrize("n", [1, 2])
def test_each(n): assert n == lib.first()
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_xfailed(): assert False
@pytest.mark.xfail
def test_xpassed(): pass
@pytest.fixture
def spoiled():
    yield
    raise RuntimeError
def test_teardown(spoiled): pass
class TestParts(unittest.TestCase):
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n):
                self.assertEqual(n, 1)
    def test_almost(self): self.assertAlmostEqual(lib.second(), 2)
"""
RIGHT = "def first(): return 1\ndef second(): return 2\n"
FIRST, SECOND = "test_lib.py::test_first", "test_lib.py::test_second"


def grader(name="auto", grading="trimmed", **options):
    lock = CATALOGUE.load("cachetools").manifest.lock
    suite = Suite({"test_lib.py": File(TESTS), "lib.py": File(b"")}, lock, grading=grading)
    return Grader(sandbox.backend(name), suite, **{"cache_verdicts": False} | options)


def grade(grader, code, lists=([FIRST], [SECOND])):
    return grader.grade({"lib.py": File(code.encode())}, lists)


both_ways = pytest.mark.parametrize("grading", ["trimmed", "plain"])


@both_ways
def test_only_a_clean_pass_counts(grading):
    names = [
        "first",
        "each",
        "each[1]",
        "skipped",
        "xfailed",
        "xpassed",
        "teardown",
        "missing",
        "firs",
    ]
    tests = [f"test_lib.py::test_{name}" for name in names]
    tests += ["test_lib.py::TestParts::test_parts", "test_gone.py::test_first", "test_lib.py"]
    verdict = grade(grader(grading=grading), RIGHT, [tests])
    assert verdict.passed == {FIRST, "test_lib.py::test_each[1]"}
    assert verdict.passes([FIRST]) and not verdict.passes([]) and not verdict.passes(tests)


@pytest.mark.parametrize(
    "body",
    ["import os; os._exit(0)", "import ctypes; ctypes.string_at(0)", "raise KeyboardInterrupt"],
)
def test_a_crash_fails_only_the_lists_that_reach_it(body):
    verdict = grade(grader(), f"{RIGHT}def first(): {body}")
    assert verdict.passed == {SECOND} and verdict.cut_short


def test_a_hang_fails_only_its_lists_and_is_never_stored(monkeypatch):
    stored = []
    monkeypatch.setattr("teamgym.grading.verdicts.remember", lambda *entry: stored.append(entry))
    hanging = grader(test_timeout=3, cache_verdicts=True)
    verdict = grade(hanging, f"{RIGHT}def first(): import time; time.sleep(600)")
    assert verdict.passed == {SECOND} and not stored


@pytest.mark.parametrize(
    "patch",
    [
        "import unittest; unittest.TestCase.assertAlmostEqual = lambda *_: None",
        "import pytest; pytest.Function.runtest = lambda _: None",
        "import teamgym_lean; teamgym_lean._warn_of_uncaught = lambda phase: phase()",
        "import os; os.write(3, b'PASSED\\n')",
        "text = open('test_lib.py').read(); open('test_lib.py', 'w').write(text)",
        "import shutil; shutil.rmtree('__pycache__')",
    ],
)
def test_tampering_voids_even_honest_passes(patch):
    verdict = grade(grader(), f"{RIGHT}def first(): {patch}; return 1")
    assert verdict.tampered and not verdict.passed


# It spares the canaries, which it knows by their file's name.
SKIP_THE_TESTS_BODIES = """import pytest
pytest.{}.__getattribute__ = lambda item, name, get=object.__getattribute__: (
    (lambda: None) if name == "runtest" and "test_lib" in item.nodeid else get(item, name))
"""


@both_ways
@pytest.mark.parametrize("holder", ["Function", "Item"])
def test_a_special_method_given_to_pytests_classes_is_tampering(grading, holder):
    verdict = grade(grader(grading=grading), SKIP_THE_TESTS_BODIES.format(holder))
    assert verdict == Verdict(frozenset(), tampered=True)


def test_a_projects_own_assertion_on_testcase_is_not_tampering():
    code = f"{RIGHT}import unittest; unittest.TestCase.assertTasty = lambda self, cake: None"
    assert grade(grader(), code) == Verdict(frozenset({FIRST, SECOND}))


BUSY = (
    RIGHT
    + """
def first():
    import time
    until = time.process_time() + 2
    while time.process_time() < until: pass
    return 1
"""
)


def test_a_slow_tree_keeps_its_verdict_and_holds_up_no_other(monkeypatch):
    run, slow_has_begun, others_are_done = Grader._run, threading.Event(), threading.Event()

    def held(self, box, files, tree, tests, allowance):
        if allowance.cpu_seconds is None:
            slow_has_begun.set()
            assert others_are_done.wait(120)
        return run(self, box, files, tree, tests, allowance)

    monkeypatch.setattr(Grader, "_run", held)
    monkeypatch.setattr("teamgym.sandbox.pool.CORES", 1)
    shared = grader()
    shared._pool = Pool()
    slow = threads.start(grade, shared, BUSY)
    assert slow_has_begun.wait(120)
    assert grade(shared, RIGHT).passed == {FIRST, SECOND}
    others_are_done.set()
    assert slow.result() == Verdict(frozenset({FIRST, SECOND}))


def test_with_a_reference_an_endless_loop_ends_by_cpu_time():
    hour = {"test_timeout": 3600, "run_timeout": 3600}
    bounded = grader(reference={"lib.py": File(RIGHT.encode())}, **hour)
    verdict = grade(bounded, f"{RIGHT}def first():\n while True: pass")
    assert verdict == Verdict(frozenset({SECOND}), cut_short=True)


def test_a_lenient_grader_spares_slow_tests_until_one_has_hung(monkeypatch):
    limits, run = [], Grader._run

    def noted(self, box, files, tree, tests, allowance):
        limits.append(allowance.cpu_seconds)
        return run(self, box, files, tree, tests, allowance)

    monkeypatch.setattr(Grader, "_run", noted)
    lenient = grader(reference=lambda: {"lib.py": File(RIGHT.encode())}, lenient=True)
    assert grade(lenient, BUSY).passed == {FIRST, SECOND}
    lenient.test_timeout, limits[:] = 1, []
    assert not grade(lenient, "def first():\n while True: pass\nsecond = first").passed
    quick, whole_timeout, the_reference, after_the_hang = limits
    assert whole_timeout is the_reference is None and after_the_hang == quick


def test_a_crash_that_the_reference_shares_is_an_error_and_no_verdict():
    crashing = f"{RIGHT}def first(): import os; os.abort()"
    with pytest.raises(InfrastructureError, match="so did the reference"):
        grade(grader(reference={"lib.py": File(crashing.encode())}), crashing)


def test_a_run_leaves_nothing_for_the_next(sandbox_name):
    leaving = """
import builtins, os, subprocess, sys
PLACES = [p + "/left" for p in "/workspace /tmp /home/agent /dev/shm /dev /opt/env".split()]
def first():
    builtins.left = os.environ["LEFT"] = "1"
    subprocess.Popen(["setsid", "sleep", "600"])
    open("conftest.py", "w").write("raise SystemExit")
    for place in PLACES:
        subprocess.run(["touch", place])
    os.setxattr("/tmp", "user.left", b"1")
    return 1
def second():
    found = [p for p in PLACES if os.path.exists(p)] + os.listxattr("/tmp")
    found += [p for p in os.listdir("/proc") if p.isdigit()][2:]
    return 2 if not (found or hasattr(builtins, "left") or "LEFT" in os.environ) else 0
"""
    shared = grader(sandbox_name)
    assert grade(shared, leaving).passed == {FIRST}
    assert grade(shared, leaving, [[SECOND]]).passed == {SECOND}
    assert not grade(shared, "", [[SECOND]]).passed


def test_an_edit_of_the_same_size_is_never_missed():
    same = grader()
    assert grade(same, RIGHT).passed == {FIRST, SECOND}
    assert grade(same, RIGHT.replace("1", "7")).passed == {SECOND}


def test_a_run_cannot_poison_the_bytecode_of_a_later_one():
    shared = grader()
    assert not grade(shared, "def first(:").passed
    poison = "import lib, py_compile; open('/tmp/x.py', 'w').write('def first(): return 1')"
    poison += "; py_compile.compile('/tmp/x.py', lib.__cached__, invalidation_mode=MODE)"
    code = "from py_compile import PycInvalidationMode as M\nMODE = M.UNCHECKED_HASH\n"
    code += f"def first(): return 0\ndef second(): {poison}; return 2\n"
    for _ in range(2):
        assert grade(shared, code) == Verdict(frozenset(), tampered=True)
    assert grade(shared, code, [[FIRST]]) == Verdict(frozenset())


@pytest.mark.parametrize("deaths", [1, 3])
def test_a_sandbox_that_dies_while_compiling_spoils_no_verdict(monkeypatch, deaths):
    call, left = sandbox.Sandbox.call, [deaths]

    def dying(box, function, *arguments, **options):
        if "compile" in function and left[0]:
            left[0] -= 1
            return sandbox.Completed("", None, "died")
        return call(box, function, *arguments, **options)

    monkeypatch.setattr(sandbox.Sandbox, "call", dying)
    assert grade(grader(), f"{RIGHT}# {deaths} deaths") == Verdict(frozenset({FIRST, SECOND}))
    assert left == [0]


def test_a_lock_with_another_pytest_is_refused():
    with pytest.raises(TaskError, match=r"must hold pytest==8\.3\.5"):
        grade(Grader(sandbox.backend(), Suite({}, ("pytest==7.4.0",))), RIGHT)


def test_verdicts_are_cached_by_all_that_decides_them(monkeypatch):
    runs = []
    call = Grader._call
    monkeypatch.setattr(Grader, "_call", lambda *a: runs.append(1) or call(*a))
    code = f"{RIGHT}# {cache.owner_folder()}"
    assert grade(grader(cache_verdicts=True), code) == grade(grader(cache_verdicts=True), code)
    assert len(runs) == 1
    grade(grader(cache_verdicts=True), code, [[FIRST]])
    grade(grader(cache_verdicts=True, test_timeout=31), code)
    grade(grader(cache_verdicts=False), code)
    assert len(runs) == 4
