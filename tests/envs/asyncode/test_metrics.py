import itertools
import json

from hypothesis import given
from hypothesis import strategies as st

from teamgym.envs.asyncode.metrics import Checkpoint, Grade, compute, hopping_window

NAMES = ("a", "b", "c")
SUBSETS = st.lists(st.sampled_from(NAMES), unique=True).map(tuple)
GRADES = st.builds(Grade, SUBSETS, SUBSETS, SUBSETS, st.floats(0, 1))


def history(entries):
    return [
        (Checkpoint(kind, "merged", None, 2 * n, 3 * n, ""), grade)
        for n, (kind, grade) in enumerate(entries, 1)
    ]


ENTRIES = st.builds(
    lambda earlier, last: [*earlier, ("integrated", last)],
    st.lists(st.tuples(st.sampled_from(["private", "integrated"]), GRADES), max_size=10),
    GRADES,
)


def figures(entries):
    return compute(history(entries), NAMES, bursts=True)


def test_the_worked_example():
    grades = [Grade(upstream=("a",) * (n >= 3) + ("b",) * (n >= 11)) for n in range(1, 14)]
    found = compute(history(("integrated", grade) for grade in grades), "ab", bursts=True)
    assert found["adpr"] == 0 and found["drs"] == {"a": 14, "b": 14}
    assert found["integration_lag"] == {"a": 11, "b": 3}


@given(ENTRIES)
def test_figures_agree_with_each_other(entries):
    found, never = figures(entries), len(entries) + 1
    assert json.loads(json.dumps(found)) == found
    assert found["adpr"] == sum(step < never for step in found["stable_step"].values()) / 3
    for name in NAMES:
        drs, stable = found["drs"][name], found["stable_step"][name]
        assert 1 <= drs <= stable <= never and 0 <= found["integration_lag"][name] <= never
        assert (drs == stable) == (found["regressions"][name] == 0)
        assert found["drs_normalised"][name] == drs / never
        moment = (2 * drs, 3 * drs) if drs < never else (2 * never - 1, 3 * never - 2)
        assert (found["drs_step"][name], found["drs_turns"][name]) == moment


@given(ENTRIES, GRADES)
def test_later_checkpoints_never_move_a_resolution(entries, later):
    before, after = figures(entries)["drs"], figures([*entries, ("integrated", later)])["drs"]
    assert all(after[name] == n for name, n in before.items() if n <= len(entries))


@given(ENTRIES)
def test_private_trees_count_for_the_lag_alone(entries):
    blank = figures([(kind, Grade() if kind == "private" else grade) for kind, grade in entries])
    for key in ("adpr", "drs", "stable_step", "regressions", "hopping_window"):
        assert figures(entries)[key] == blank[key]
    early = figures([("private", Grade(NAMES, NAMES)), *entries])
    assert set(early["integration_lag"].values()) == {0}


@given(st.lists(st.integers(1, 30), max_size=8))
def test_the_hopping_window_is_the_shortest_span_with_half_the_resolutions(steps):
    window = hopping_window(steps, 30)
    if len(steps) < 2:
        assert window is None
        return
    spans = [
        (end - start, start, count)
        for start, end in itertools.combinations_with_replacement(range(1, 31), 2)
        if (count := sum(start <= step <= end for step in steps)) >= max(2, len(steps) / 2)
    ]
    length, start, count = min(spans)
    assert window == {
        "start": start,
        "end": start + length,
        "count": count,
        "share": (length + 1) / 30,
    }
