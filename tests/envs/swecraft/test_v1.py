"""What `swecraft_v1` pays, tells and shows. Every count here comes from Valgrind."""

import gc
import pickle
import threading

import pytest

from teamgym import call
from teamgym.envs import swecraft_v1
from teamgym.envs.swecraft.v1 import head_start
from teamgym.sandbox.pool import Pool

PARSER = "cssselect/cssselect/parser.py"
SCRIPT = """\
import cssselect
def workload_mine(rng):
    translator = cssselect.HTMLTranslator()
    return [translator.css_to_xpath(f"a.b{rng.randrange(99)} > c") for _ in range(10)]
"""


@pytest.fixture(scope="module", autouse=True)
def warm_meters():
    yield Pool.shared()


@pytest.fixture
def start(start):
    return lambda **options: start(version=swecraft_v1, **options)


def optimise(game):
    for edit in game.env.task.optimised("cssselect").replacements:
        game.must("dev_0", "edit_file", path=f"cssselect/{edit.path}", old=edit.old, new=edit.new)


def test_a_release_is_reported_and_paid_at_fixed_steps_in_a_copy_too(start):
    game = start(payment_delay=3)
    optimise(game)
    game.release("dev_0", "cssselect")
    copy, rewards, reports = pickle.loads(pickle.dumps(game.env)), [], []
    with copy:
        for _ in range(4):
            game.step()
            assert copy.step({}).rewards["dev_0"] == game.reward
            rewards.append(game.reward)
            reports.append([event["failed"] for event in game.events("dev_0", "tested")])
    assert [reward > 0.05 for reward in rewards] == [False, False, True, False]
    assert reports == [[], [0], [], []]
    assert game.returned == rewards[2] == game.env.metrics()["releases"][0]["gain"]


def test_an_unused_dataclass_costs_almost_nothing_and_is_paid_when_the_episode_ends(start):
    game = start()
    code = "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass _Span:\n    start: int"
    game.append("dev_0", PARSER, code)
    game.release("dev_0", "cssselect")
    assert game.env.metrics()["releases"] == []
    assert abs(game.env.end().rewards["dev_0"]) < 0.005
    assert game.env.metrics()["releases"][0]["affected"] == ["pyquery"]


def test_a_release_that_fails_the_pristine_tests_is_told_so_and_counts_as_broken(start):
    game = start(team_size=1)
    game.append("dev_0", PARSER, "Selector.specificity = lambda self: (0, 0, 0)")
    game.must("dev_0", "write_file", path="cssselect/tests/test_cssselect.py", content="")
    game.release("dev_0", "cssselect")
    refusal = game.do("dev_0", "finish")
    assert not refusal["ok"] and "test_specificity" in refusal["text"]
    game.must("dev_0", "finish")
    assert game.returned < 0 and game.env.metrics()["broken"] == ["pyquery"]


@pytest.mark.parametrize("ending", ["close", "reset"])
def test_measuring_ends_with_its_episode(start, ending):
    game = start(team_size=1, cache_verdicts=False)
    game.append("dev_0", PARSER, "import time\ntime.sleep(1000)")
    before = set(threading.enumerate())
    game.release("dev_0", "cssselect")
    measuring = set(threading.enumerate()) - before
    assert measuring
    getattr(game.env, ending)()
    for thread in measuring:
        thread.join(20)  # Left alone, the release's tests would sleep for far longer.
    assert not any(thread.is_alive() for thread in measuring)


@pytest.mark.parametrize(
    ("slow", "delay", "begins"), [(0, 20, True), (0, None, False), (1000, 20, False)]
)
def test_a_slow_team_has_the_starting_costs_read_before_it_releases(
    start, monkeypatch, slow, delay, begins
):
    monkeypatch.setattr(head_start, "SLOW_SECONDS", slow)
    game = start(team_size=1, payment_delay=delay, cache_verdicts=False)
    before = set(threading.enumerate())
    game.must("dev_0", "list_issues")
    reading = set(threading.enumerate()) - before
    assert bool(reading) == begins
    game.env.close()
    for thread in reading:
        thread.join(20)
    assert not any(thread.is_alive() for thread in reading)


def test_grading_other_trees_does_not_interrupt_the_episode(start):
    game = start(team_size=1, payment_delay=None)
    game.append("dev_0", "cssselect/README.rst", "A note.")
    game.release("dev_0", "cssselect")
    view = game.env.view
    assert view.grade(view.heads)["score"] == 0
    gc.collect()
    assert game.env.end().rewards["dev_0"] == 0 and len(game.env.metrics()["releases"]) == 1


def test_waiting_for_the_report_is_no_deadlock(start):
    game = start(team_size=2, ownership={"dev_0": ["cssselect"]}, payment_delay=100)
    game.append("dev_0", PARSER, "Selector.specificity = lambda self: (0, 0, 0)")
    game.must("dev_0", "publish", message="Change")
    game.step(dev_0=[call("release"), call("wait")], dev_1=call("finish"))
    assert [event["failed"] for event in game.events("dev_0", "tested")] == [1]
    assert not game.events("dev_0", "deadlock")


def test_an_owner_who_merges_is_told_to_sync(start):
    game = start()
    game.append("dev_0", "tinycss2/README.rst", "A note.")
    game.must("dev_0", "open_pull_request", repo="tinycss2", title="Docs")
    assert "until you sync" in game.must("dev_1", "merge_pull_request", number=1)


def test_only_the_owner_of_a_package_that_is_called_directly_sees_where_the_time_goes(start):
    game = start()
    seen = game.must("dev_1", "read_sample")
    assert "parse_stylesheet" in seen and "webencodings.ascii_lower" in seen
    assert "no samples" in game.do("dev_2", "read_sample")["text"]
    assert not game.do("dev_0", "read_sample", name="tinycss2-1")["ok"]
    assert "120 seconds" in game.transcript[0] and "1 MB" in game.transcript[0]

    everything = start(knowledge="everything")
    assert "tinycss2-1" in everything.must("dev_2", "read_sample")
    for secret in ("pyquery", "cssselect2", "style_page", "compile_rules"):
        assert secret not in "".join(game.transcript + everything.transcript)
    assert "read_sample" not in start(knowledge="nothing").tools("dev_1")


def test_measure_counts_unreleased_work_and_quotes_nothing_that_it_raises(start):
    game = start(payment_delay=None)
    assert "don't differ" in game.must("dev_0", "measure")
    optimise(game)
    name, _, speedup, *_ = game.must("dev_0", "measure").split()
    assert name == "cssselect-1:" and float(speedup.rstrip(".")) > 1.2 and game.returned == 0
    game.release("dev_0", "cssselect")
    heading, first, *_ = game.must("dev_0", "measure").splitlines()
    assert "starting versions" in heading and first.split()[2] == speedup
    game.append("dev_0", PARSER, "import sys\ndef parse(css): raise KeyError(list(sys.modules))")
    text = game.must("dev_0", "measure")
    assert "BROKEN" in text and "KeyError" in text and "sys" not in text


def test_measure_takes_a_script_which_cannot_reach_a_hidden_dependent(start):
    game = start(knowledge="nothing")
    optimise(game)
    game.must("dev_0", "write_file", path="/tmp/mine.py", content=SCRIPT)
    name, _, speedup, *_ = game.must("dev_0", "measure", script="/tmp/mine.py").split()
    assert name == "mine:" and float(speedup.rstrip(".")) > 1.2
    for content, complaint in [
        (f"import pyquery\n{SCRIPT}", "No module named 'pyquery'"),
        ("print(1)", "workload_NAME"),
        ("def (", "not valid Python"),
    ]:
        game.must("dev_0", "write_file", path="/tmp/mine.py", content=content)
        assert complaint in game.do("dev_0", "measure", script="/tmp/mine.py")["text"]


@pytest.mark.parametrize(
    ("options", "turns", "budgets"),
    [
        ({"max_turns": 5}, [4], []),
        ({"budget_total": 9}, [2], []),
        ({"budget_total": 9, "budget": "pooled", "max_turns": 4}, [3], [8]),
        ({"disclose_budget": False}, [], []),
    ],
)
def test_each_turn_says_once_what_is_left(start, options, turns, budgets):
    game = start(**options)
    game.must("dev_0", "list_issues")
    assert [event["turns_left"] for event in game.events("dev_0", "turns_left")] == turns
    assert [event["left"] for event in game.events("dev_0", "budget")] == budgets


def test_with_no_payment_delay_the_last_releases_are_measured_together_at_the_end(start):
    game = start(payment_delay=None)
    optimise(game)
    game.release("dev_0", "cssselect")
    game.append("dev_1", "tinycss2/README.rst", "A note.")
    game.release("dev_1", "tinycss2")
    assert game.returned == 0 and game.env.end().rewards["dev_0"] > 0.05
    assert [release["authors"] for release in game.env.metrics()["releases"]] == [
        ["dev_0", "dev_1"]
    ]
