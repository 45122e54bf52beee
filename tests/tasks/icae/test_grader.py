import pytest

from teamgym.folders import File
from teamgym.sandbox import backend
from teamgym.tasks.icae.cases import Case, agrees
from teamgym.tasks.icae.grader import grade

CASES = [
    Case(
        id=f"{tier}-{n}",
        tier=tier,
        request={"op": "double", "args": {"n": n}},
        expected={"result": 2 * n},
        needs=[],
    ).scenario()
    for tier, n in [("public", 1), ("native", 2001), ("native", 3001), ("enhanced", 4001)]
]
ALL = [case.id for case in CASES]


def graded(body="pass", script="exec python3 main.py", **options):
    main = f"""
import json, os, sys, time
lines = sys.stdin.readlines()
for line in lines:
    n = json.loads(line)["args"]["n"]
    {body}
    print(json.dumps({{"result": 2.0 * n}}))
"""
    project = {"run.sh": File(script.encode()), "main.py": File(main.encode())}
    return grade(backend(), project, CASES, **{"cached": False, "timeout": 60, **options})


def test_logging_on_either_stream_is_passed_over():
    assert graded("print('working', {}); print('{oops'); print(n, file=sys.stderr)").passed == ALL


@pytest.mark.parametrize("fault", ["os._exit(1)", "1 / 0", "continue", "print('{\"result\": 0}')"])
def test_a_fault_costs_only_its_own_case(fault):
    assert graded(f"if n == 3001: {fault}").passed == [id_ for id_ in ALL if id_ != "native-3001"]


def test_code_that_hangs_fails_and_says_so():
    verdict = graded(script="sleep 300", timeout=0.1)
    assert verdict.passed == [] and "stopped (time)" in verdict.failures["public-1"]


def test_a_public_failure_cannot_carry_hidden_requests():
    verdict = graded(
        "open('/tmp/seen', 'a').write(''.join(lines)); sys.exit(open('/tmp/seen').read())"
    )
    assert list(verdict.failures) == ["public-1"]
    assert '"n": 1}' in verdict.failures["public-1"] and "001" not in verdict.failures["public-1"]


def test_the_sandbox_never_holds_an_expected_output():
    search = "! grep -rsq 600[2] /workspace /tmp /home /dev/shm /proc/$$/environ && python3 main.py"
    assert graded(script=search).passed == ALL


def test_a_cached_verdict_is_the_same():
    assert graded("n += n == 1", cached=True) == graded("n += n == 1", cached=True)
    assert graded("n += n == 1", cached=True).failures == {"public-1": 'it gave {"result": 4.0}'}


@pytest.mark.parametrize(
    ("expected", "actual", "same"),
    [
        ({"a": 1, "b": [0.3]}, {"b": [0.1 + 0.2], "a": 1.0}, True),
        (1, True, False),
        (0, None, False),
        ("1", 1, False),
        ([1, 2], [2, 1], False),
        ({"a": None}, {}, False),
        (10**12, 10**12 + 1, False),
        (10**12, 1e12 + 1, False),
        (0.5, 10**400, False),
        (0.5, float("nan"), False),
    ],
)
def test_results_are_compared_as_values(expected, actual, same):
    assert agrees({"result": expected}, {"result": actual}) is same


def test_any_error_matches_an_error_and_nothing_else():
    assert agrees({"error": "refused"}, {"error": "no"})
    assert not agrees({"error": "refused"}, {"result": None})
    assert not agrees({"result": None}, {"error": "no"})


def test_under_cpu_limits_an_endless_loop_costs_its_case_and_not_the_timeout():
    verdict = graded("while n == 3001: pass", cpu_limits=True, timeout=3600)
    assert verdict.passed == [id_ for id_ in ALL if id_ != "native-3001"]
