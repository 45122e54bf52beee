import pickle

import pytest

from teamgym import TaskError, call
from teamgym.baselines.rollout import rollout
from teamgym.envs import asyncode_v0
from teamgym.tasks.asyncode import CATALOGUE
from teamgym.tasks.asyncode.drift import draw
from teamgym.tasks.asyncode.drift.task import reference
from tests.playing import act, events, sh, solve

TASK = CATALOGUE.load("cachetools")
SEED = next(seed for seed in range(99) if len(draw(TASK.manifest.drift, seed)) == 1)
(RENAME,) = draw(TASK.manifest.drift, SEED)
PRODUCER, CONSUMER = RENAME.interface.producer, RENAME.interface.consumers[0]


def make(**options):
    return asyncode_v0.parallel_env("cachetools", **{"drift": True, "checks": "final"} | options)


def renamed_work(agent):
    files = reference(TASK, TASK.files_of([agent]), [RENAME])
    return [call("write_file", path=p, content=file.data.decode()) for p, file in files.items()]


def holds_new_name(env, agent):
    return RENAME.new in sh(env, agent, f"grep -rh {RENAME.new} . ; git log -p --all | grep ^+")


@pytest.mark.parametrize("window", [0, 5])
@pytest.mark.parametrize(
    ("protocol", "oracle", "silent"),
    [
        ("async_peers", True, False),
        ("single", True, True),
        ("async_private", False, False),
        ("caid_manager", True, False),
        ("async_manager", True, False),
    ],
)
def test_only_a_team_that_can_and_does_talk_scores_one(protocol, oracle, silent, window):
    with make(protocol=protocol, drift_window=window) as env:
        for policy, solves in (("oracle", oracle), ("silent", silent)):
            metrics = rollout(env, policy, SEED).metrics
            assert (metrics["score"] == 1) == solves
            assert metrics["out_of_scope"] == 0


def test_a_serial_team_adapts_if_the_producer_goes_first():
    order = TASK.manifest.order
    with make(protocol="serial_specialists", drift_window=3) as env:
        score = rollout(env, "oracle", SEED).metrics["score"]
    assert (score == 1) == (order.index(PRODUCER) < order.index(CONSUMER))


@pytest.mark.parametrize("options", [{"message_budget": 0}, {"message_delay": 30}])
def test_the_oracle_falls_back_on_a_sync(options):
    with make(**options) as env:
        assert rollout(env, "oracle", SEED).metrics["score"] == 1


def test_silent_scores_one_without_drift():
    with make(drift=False) as env:
        assert rollout(env, "silent", SEED).metrics["score"] == 1


def test_a_consumer_sees_nothing_of_a_rename_until_it_syncs():
    with make() as env, make(drift=False) as plain:
        observations, infos = env.reset(seed=SEED)
        undrifted = plain.reset(seed=SEED)
        assert (observations[CONSUMER], infos[CONSUMER]) == (
            undrifted[0][CONSUMER],
            undrifted[1][CONSUMER],
        )
        assert RENAME.new in observations[PRODUCER]
        assert sh(env, PRODUCER, f"git diff {' '.join(TASK.owned)}") == ""
        outcome = env.step({PRODUCER: [*renamed_work(PRODUCER), call("publish", message="Done")]})
        assert RENAME.new not in repr((outcome[0][CONSUMER], outcome[4][CONSUMER]))
        assert not holds_new_name(env, CONSUMER)
        act(env, CONSUMER, "sync")
        assert holds_new_name(env, CONSUMER)
        assert env.metrics()["stale_steps"] == 1


def test_the_producers_own_tests_want_the_new_name():
    with make() as env:
        env.reset(seed=SEED)
        check = call("bash", command="pytest -q test_renamed_interfaces.py")
        for work, ok in ((solve(env, PRODUCER), False), (renamed_work(PRODUCER), True)):
            assert env.step({PRODUCER: [*work, check]})[4][PRODUCER]["results"][-1]["ok"] == ok


def test_an_alias_gains_nothing():
    path, _, function = RENAME.interface.definitions[0].partition("::")
    alias = f"""
import functools as _tools
def _either(wrapped):
    @_tools.wraps(wrapped)
    def either(*args, **kwargs):
        if "{RENAME.interface.name}" in kwargs:
            kwargs["{RENAME.new}"] = kwargs.pop("{RENAME.interface.name}")
        return wrapped(*args, **kwargs)
    return either
{function} = _either({function})
"""
    aliased = reference(TASK, [path], [RENAME])[path].data.decode() + alias
    scores = []
    with make() as env:
        for extra in ([], [call("write_file", path=path, content=aliased)]):
            env.reset(seed=SEED)
            work = [*renamed_work(PRODUCER), *extra, call("publish", message="Done")]
            env.step({PRODUCER: work, CONSUMER: solve(env, CONSUMER)})
            act(env, CONSUMER, "sync")
            assert act(env, CONSUMER, "bash", command="pytest -qx tests")["ok"] == bool(extra)
            env.end()
            scores.append(env.metrics()["score"])
    assert scores[1] <= scores[0] < 1


def test_a_request_comes_within_the_window_at_a_seeded_turn():
    arrivals = set()
    with make(drift_window=3, drift_seeds=1) as env:
        producer = draw(TASK.manifest.drift, 0)[0].interface.producer
        for seed in range(12):
            assert "Change request" not in env.reset(seed=seed)[0][producer]
            turns = [env.step({producer: []}) for _ in range(4)]
            (turn,) = [n for n, o in enumerate(turns, 1) if events(o, producer, "change_request")]
            arrivals.add(turn)
    assert arrivals == {1, 2, 3}


@pytest.mark.parametrize("protocol", ["async_peers", "async_private"])
def test_handing_in_brings_the_request_and_waits_until_it_is_read(protocol):
    with make(drift_window=90, protocol=protocol) as env:
        env.reset(seed=SEED)
        turn = [*solve(env, PRODUCER), call("publish", message="Done"), call("finish")]
        outcome = env.step({PRODUCER: turn})
        assert [result["ok"] for result in outcome[4][PRODUCER]["results"][-2:]] == [False, False]
        assert RENAME.new in events(outcome, PRODUCER, "change_request")[0]["text"]
        assert outcome[4][PRODUCER]["status"] == "active"
        assert act(env, PRODUCER, "finish")["ok"]


def test_a_request_spares_tests_that_the_producer_has_edited():
    with make(drift_window=90) as env:
        env.reset(seed=SEED)
        edit = call("bash", command="for f in tests/*.py; do echo '# mine' > $f; done")
        env.step({PRODUCER: [edit, call("finish")]})
        assert sh(env, PRODUCER, "cat tests/*.py | sort -u") == "# mine\n"


def test_stale_steps_end_at_the_producers_first_message():
    with make(message_delay=2) as env:
        env.reset(seed=SEED)
        env.step({CONSUMER: []})
        env.step({CONSUMER: [], PRODUCER: call("message", to=CONSUMER, text=str(RENAME))})
        for _ in range(5):
            env.step({CONSUMER: []})
        assert env.metrics()["stale_steps"] == 4
        assert env.metrics()["renames"][0]["stale_steps"][CONSUMER] == 4


def test_a_snapshot_keeps_a_request_that_has_come():
    with make(drift_window=90) as env, make(drift=False) as other:
        env.reset(seed=SEED)
        act(env, PRODUCER, "finish")
        other.restore(pickle.loads(pickle.dumps(env.snapshot())))
        other.step({a: [*renamed_work(a), call("finish")] for a in other.agents})
        assert other.metrics()["score"] == 1


def test_grading_only_the_last_tree_pays_the_same_return():
    returns = []
    for checks in ("reward", "final"):
        with make(checks=checks) as env:
            returns.append(rollout(env, "silent", SEED).returns)
    assert returns[0] == pytest.approx(returns[1])


def test_drift_needs_a_driftable_task(tmp_path):
    manifest = TASK.manifest.model_copy(update={"drift": ()})
    (tmp_path / "task.json").write_text(manifest.model_dump_json())
    assert TASK.summary()["driftable"]
    assert not CATALOGUE.load(tmp_path).summary()["driftable"]
    with pytest.raises(TaskError, match="no interface that can drift"):
        asyncode_v0.parallel_env(tmp_path, drift=True)
    with pytest.raises(TaskError, match="need `drift=True`"):
        make(drift=False, drift_window=3)
