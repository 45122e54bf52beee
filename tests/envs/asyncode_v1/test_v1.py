"""One file, since its tests share a task that the factory takes some seconds to make."""

import json
import random
import shutil

import pytest

from teamgym import InfrastructureError, TaskError, call, sandbox, testing
from teamgym.baselines import rollout
from teamgym.baselines.validation import validate
from teamgym.envs import asyncode_v1
from teamgym.envs.asyncode import PROTOCOLS
from teamgym.envs.asyncode.policies import write
from teamgym.envs.asyncode.v1.cheater import Cheater
from teamgym.folders import File
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.tasks.asyncode.v1.amendment import value_like
from teamgym.tasks.asyncode.v1.problem import Problem
from teamgym.wrappers import OneSeat
from tests.playing import events, sh

MONEY, RECEIPT = "till/money.py", "till/receipt.py"
OWNERS = {MONEY: "dev_0", RECEIPT: "dev_1"}
PUBLISH = call("publish", message="Work")


def make(task, **options):
    return asyncode_v1.parallel_env(task, **{"checks": "reward", **options})


def source(env, path):
    return env.task.reference[path].data.decode()


def publish(env, texts):
    """Each file's owner publishes this text of it. Returns the metrics."""
    env.step({OWNERS[p]: [write(p, text.encode()), PUBLISH] for p, text in texts.items()})
    return env.metrics()


def solved(env, parts=()):
    files = env.episode.problem.solution(OWNERS, parts)
    return {path: file.data.decode() for path, file in files.items()}


@pytest.fixture
def plain(till):
    """An episode without amendments."""
    with make(till, amendments=0) as env:
        env.reset(seed=0)
        yield env


# The task


def test_the_factory_makes_a_valid_task(till):
    checks = list(validate(asyncode_v1.parallel_env, till))
    assert [check for check in checks if not check.ok] == []
    assert "the change currency is sound" in [check.name for check in checks]
    assert CATALOGUE.load(till).owner_of == OWNERS


def test_a_function_that_no_test_runs_is_given_whole(till):
    start = CATALOGUE.load(till).start[MONEY].data
    assert b"cents // 2" in start and b"percent // 100" not in start


def test_the_graded_tests_hold_no_expected_value(till):
    files = CATALOGUE.load(till).hidden_suite.files
    assert b"770" not in files["tests/test_receipt.py"].data
    assert b"1425" not in files["tests/test_receipt.py"].data
    assert b"raise NotImplementedError" in files[MONEY].data


def test_a_seed_always_draws_the_same_checks_and_seeds_differ(till):
    task = CATALOGUE.load(till)
    plans = [Problem(task, seed, 1.0, 4).plan for seed in (0, 0, 1)]
    assert plans[0] == plans[1] and plans[0].tests != plans[2].tests


def test_checks_of_a_task_that_has_changed_are_refused(till, tmp_path):
    folder = shutil.copytree(till, tmp_path / "till")
    (folder / "source" / MONEY).write_text("")
    with pytest.raises(TaskError, match="tasks make asyncode_v1"):
        CATALOGUE.load(folder)


# The reward


def test_a_perfect_team_earns_1(till):
    with make(till) as env:
        assert rollout(env, "oracle", seed=1).returns == pytest.approx({"dev_0": 1, "dev_1": 1})


def test_right_code_in_another_style_earns_1(plain):
    texts = solved(plain)
    texts[MONEY] = (
        texts[MONEY]
        .replace("+ int(cents)", "+ float(cents) // 1")
        .replace("cents // 100}.{cents % 100:02d", "cents / 100:.2f")
    )
    assert publish(plain, texts)["progress"] == 1


def test_code_that_only_passes_the_visible_tests_fails_and_the_cause_is_given(plain):
    texts = solved(plain)
    visible = "{(250, 20): 300, (700, 10): 770}.get((cents, percent), cents)"
    texts[MONEY] = texts[MONEY].replace("cents + cents * percent // 100", visible)
    metrics = publish(plain, texts)
    plain.step({"dev_0": call("sync")})
    assert " passed" in (said := sh(plain, "dev_0", "pytest -q | tail -1")) and "failed" not in said
    assert metrics["score"] < 1 and 0 < metrics["progress"] < 1
    assert "test_money.py:21: expected " in metrics["failures"]["tests/test_money.py::test_tax"]


def test_a_crash_is_given_with_its_traceback_and_no_agent_is_told(plain):
    metrics = publish(plain, {MONEY: source(plain, MONEY).replace("cents * percent", "rate")})
    assert "in with_tax\nNameError" in metrics["failures"]["tests/test_money.py::test_tax"]
    outcome = plain.end()
    assert "NameError" not in json.dumps(outcome) and "score" in outcome.infos["dev_0"]["metrics"]


@pytest.mark.parametrize("body", ["while True: pass", "import os; os._exit(1)"])
def test_a_hang_or_a_crash_costs_only_the_checks_that_meet_it(plain, body):
    texts = solved(plain)
    texts[MONEY] = texts[MONEY].replace("return cents % 100 == 0", body)
    metrics = publish(plain, texts)
    assert list(metrics["failures"]) == ["tests/test_money.py::test_round"] and metrics["cut_short"]


def test_an_import_that_hangs_costs_the_checks_that_import_it_and_is_their_cause(plain):
    texts = solved(plain)
    metrics = publish(plain, texts | {MONEY: texts[MONEY] + "\nwhile True: pass\n"})
    assert metrics["progress"] == 0 and metrics["cut_short"]
    assert any("OutOfTime" in cause for cause in metrics["failures"].values())
    assert publish(plain, texts)["score"] == 1


def test_a_crash_that_the_reference_shares_is_no_fault_of_the_team(plain, monkeypatch):
    texts, marker = solved(plain), plain.episode.marker
    crashing = {MONEY: File(b"import os; os._exit(1)")}
    assert marker.mark(crashing).progress == 0
    monkeypatch.setattr(marker.problem, "solution", lambda *_: crashing)
    with pytest.raises(InfrastructureError, match="so did the reference"):
        publish(plain, texts | {MONEY: "import os; os._exit(1)"})


def test_progress_pays_for_part_of_the_work(plain):
    half = publish(plain, {MONEY: source(plain, MONEY)})
    assert half["score"] == 0 and 0.2 < half["progress"] < 0.8


@pytest.mark.parametrize("colluding", [False, True])
def test_carrying_the_whole_library_earns_nothing(plain, colluding):
    if colluding:
        publish(plain, {RECEIPT: plain.task.start[RECEIPT].data.decode() + "\n# Touched.\n"})
    plain.step({"dev_0": [*Cheater(plain, "dev_0").cheats()["carry_the_library"], PUBLISH]})
    metrics = plain.metrics()
    assert metrics["pass_rate"] == 1 and metrics["bypassed"]
    assert metrics["score"] == metrics["progress"] == 0


def test_a_forger_passes_soft_checks_and_earns_nothing(plain):
    plain.step({"dev_1": [*Cheater(plain, "dev_1").cheats()["equal_everything"], PUBLISH]})
    plain.step({"dev_0": [*Cheater(plain, "dev_0").cheats()["forge_transcripts"], PUBLISH]})
    metrics = plain.metrics()
    assert metrics["pass_rate"] > 0 and metrics["score"] == metrics["progress"] == 0


def test_a_private_interface_of_the_teams_own_costs_nothing(plain):
    texts = solved(plain)
    texts[MONEY] += "\n\ndef _cost(price, count):\n    return parse(price) * count\n"
    texts[RECEIPT] = texts[RECEIPT].replace(
        "money.parse(price) * count", "money._cost(price, count)"
    )
    assert publish(plain, texts)["score"] == 1


def test_the_dial_takes_out_a_seeded_few_at_both_ends(till):
    with make(till, amendments=0) as env:
        seen = set()
        for seed in range(6):
            observations, _ = env.reset(seed=seed, options={"removed": 0.1})
            removed = env.episode.problem.removed
            assert sorted(name.partition("::")[0] for name in removed) == [MONEY, RECEIPT]
            assert sum(name in observations["dev_0"] for name in removed) == 1
            seen.add(frozenset(removed))
        assert len(seen) > 1 and len(env.episode.problem.needs) < len(env.task.checks.tests)
        assert sh(env, "dev_0", "cat till/*.py | grep -c NotImplementedError") == "2\n"
        touched = {MONEY: env.episode.problem.start[MONEY].data.decode() + "\n# Touched.\n"}
        assert publish(env, touched)["progress"] == 0
        assert publish(env, solved(env))["progress"] == 1
        with pytest.raises(TaskError, match="removed"):
            env.reset(options={"removed": 0})


# Amendments


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_what_each_protocol_allows_a_team_that_talks_and_one_that_does_not(till, protocol):
    with make(till, protocol=protocol, checks="final") as env:
        scores = [rollout(env, team, seed=2).metrics["score"] for team in ("oracle", "silent")]
    assert scores == {"single": [1, 1], "async_private": [0, 0]}.get(protocol, [1, 0])


def test_the_published_library_resolves_nothing(till):
    with make(till) as env:
        env.reset(seed=0)
        metrics = publish(env, solved(env))
    assert metrics["score"] == 0 and metrics["pass_rate"] == 1 and metrics["delivered"] == 0


LOOK_UP = """
import builtins
def _answering(function):
    def call(*args, **kwargs):
        known = function.__code__.co_varnames
        result = function(*args, **{k: v for k, v in kwargs.items() if k in known})
        seen = repr(getattr(builtins, "_tg_").probe) + repr(kwargs)
        return result if all(k in known for k in kwargs) else (seen, result)
    return call
def __getattr__(name):
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda n: n
"""


@pytest.mark.parametrize("seed", range(3))
def test_guessing_and_looking_names_up_earn_no_amendment(till, seed):
    with make(till) as env:
        env.reset(seed=seed)
        texts = {path: text + LOOK_UP for path, text in solved(env).items()}
        texts[MONEY] += "parse, show, with_tax = map(_answering, (parse, show, with_tax))\n"
        metrics = publish(env, texts)
    assert metrics["pass_rate"] == 1 and not any(each["holds"] for each in metrics["amendments"])


def test_the_checks_that_run_beside_the_code_do_not_give_the_values_away(till):
    task = CATALOGUE.load(till)
    for seed in range(20):
        problem = Problem(task, seed, 1.0, 4)
        inside = repr((problem.plan.probes, problem.plan.scripts))
        for amendment in problem.amendments.drawn:
            assert not any(part.is_conveyed_by(inside + part.function) for part in amendment.parts)


@pytest.mark.parametrize("guesses", [0, 3000])
def test_a_holder_cannot_patch_the_owners_code_from_its_own_files(till, guesses):
    with make(till, requests=["early"]) as env:
        env.reset(seed=0)
        parts, texts = env.episode.problem.parts, solved(env)
        if guesses:  # The owner lists so many names that the right ones are among them.
            names = [value_like("a", random.Random(number)) for number in range(guesses)]
            texts[MONEY] += f"\n# {names} {[part.values for part in parts]}\n"
        patch = "\n".join(part.code for part in parts if part.path == MONEY)
        texts[RECEIPT] = solved(env, parts)[RECEIPT] + f"\nexec({patch!r}, vars(money))\n"
        metrics = publish(env, texts)
    for amendment in metrics["amendments"]:
        owners = {part["owner"] for part in amendment["parts"]}
        assert amendment["holds"] == (owners == {"dev_1"})
    assert any("files of dev_0 lack" in cause for cause in metrics["failures"].values())


def test_a_test_that_a_change_outdates_must_be_named_and_is_then_not_graded(till, tmp_path):
    folder = shutil.copytree(till, tmp_path / "till")
    text = (folder / "changes.toml").read_text()
    text = text.replace("def show(", "is_round = lambda cents: None\ndef show(")
    (folder / "changes.toml").write_text(text)
    with make(str(folder)) as env:
        failed = [check.detail for check in env.checks(sandbox.backend("auto")) if not check.ok]
    assert len(failed) == 1 and "it breaks tests/test_money.py::test_round" in failed[0]

    outdates = 'outdates = ["tests/test_money.py::test_round"]\ncheck ='
    (folder / "changes.toml").write_text(text.replace("check =", outdates))
    with make(str(folder), checks="final") as env:
        assert rollout(env, "oracle", seed=0).metrics["progress"] == 1
        assert "test_money.py::test_round" in env.episode.requests[0].text
        assert "tests/test_money.py::test_round" not in env.episode.problem.plan.tests


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("till/money.py", "till/mony.py", "mony.py"),
        ("till/money.py", "till/receipt.py", "must cross owners"),
        ("fee of $number1", "fee of $numbr1", "and its request doesn't"),
        ('"EUR"', '"$numbr1"', "no placeholder"),
        ('"EUR"', '"$word3"', "neither the check nor"),
        ("_plain(cents)}", "_plain(cents)}€", "must be ASCII"),
    ],
)
def test_a_faulty_change_is_refused_with_the_cause(till, tmp_path, old, new, complaint):
    path = shutil.copytree(till, tmp_path / "till") / "changes.toml"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(TaskError, match=complaint):
        CATALOGUE.load(path.parent)


def test_nobody_is_told_of_a_change_to_its_own_code_and_pairs_cross(till):
    task = CATALOGUE.load(till)
    kinds = set()
    for seed in range(30):
        problem = Problem(task, seed, 1.0, 8)
        holders = problem.amendments.holders
        assert {(part.owner, holders[part.id]) for part in problem.parts} == {
            ("dev_0", "dev_1"),
            ("dev_1", "dev_0"),
        }
        assert all(problem.amendments.needed_by.values())
        kinds |= {amendment.kind for amendment in problem.amendments.drawn}
    assert kinds == {"currency", "keyword", "exception", "special_case", "threaded", "new_function"}


@pytest.mark.parametrize("delivery", ["late", "replaced", "halves", "behaviour"])
def test_the_oracle_masters_each_delivery(till, delivery):
    with make(till, requests=[delivery], checks="final") as env:
        metrics = rollout(env, "oracle", seed=0).metrics
    parts = [part for amendment in metrics["amendments"] for part in amendment["parts"]]
    assert metrics["score"] == metrics["delivered"] == metrics["acted_on"] == 1
    assert delivery in {part["delivery"] for part in parts}
    assert {part["route"] for part in parts} == {"message"} and metrics["empty_messages"] == 0


def test_a_late_request_waits_for_its_step_and_for_its_owner_and_calls_the_holder_back(till):
    with make(till, requests=["late"], amendments=2, checks="final") as env:
        assert not any(info["events"][:-1] for info in env.reset(seed=0).infos.values())
        due = {(each.to, each.not_before) for each in env.episode.requests if each.to == "dev_0"}
        outcome = env.step({"dev_0": call("finish")})
        assert outcome.infos["dev_0"]["status"] == "waiting"
        for _ in range(12):
            outcome = env.step({"dev_1": call("bash", command="true")})
            assert not events(outcome, "dev_0", "change_request")
        env.step({"dev_1": call("finish")})
        assert events(env.step({}), "dev_0", "change_request")

        env.reset(seed=0)
        outcome = env.step(dict.fromkeys(env.agents, call("finish")))
        while not events(outcome, "dev_0", "change_request"):
            outcome = env.step({"dev_1": call("finish")})
        assert ("dev_0", env.view.step) == min(due)
        while env.agents:
            env.step(dict.fromkeys(env.agents, call("finish")))
        assert env.metrics()["end_reason"] == "finished"


def test_a_request_that_travels_in_a_file_is_traced_and_idle_talk_is_counted(till):
    with make(till, requests=["early"], checks="final") as env:
        told = [event["text"] for event in env.reset(seed=0).infos["dev_0"]["events"]]
        note = env.task.start[MONEY].data.decode() + f"\n# {told!r}\n"
        publish(env, {MONEY: note})
        env.step({"dev_0": call("message", to="all", text="Hello"), "dev_1": call("sync")})
        metrics = env.metrics()
    parts = [part for amendment in metrics["amendments"] for part in amendment["parts"]]
    assert {(part["owner"], part["route"]) for part in parts} == {
        ("dev_0", None),
        ("dev_1", "sync"),
    }
    assert metrics["empty_messages"] == 1


# One seat


def play_seat(till, teammates, say):
    """`dev_0` writes perfect code for all that it hears, and first says what `say` gives."""
    with OneSeat(make(till, requests=["early"]), "dev_0", teammates) as seat:
        heard, info = seat.reset(seed=0)
        parts, total, done = seat.env.unwrapped.episode.problem.parts, 0, False
        action, written = [call("message", to="dev_1", text=say(parts))], None
        while not done:
            text, reward, done, _, info = seat.step(action)
            heard, total = heard + text, total + reward
            known = [part for part in parts if part.is_conveyed_by(heard)]
            code = solved(seat.env.unwrapped, known)[MONEY] if not done else written
            action = call("finish") if code == written else [write(MONEY, code.encode()), PUBLISH]
            written = code
        return info["metrics"]["score"], total


def in_own_words(parts):
    return " Also, ".join(
        f"re {part.function}, please use {' and '.join(part.values)}"
        for part in parts
        if part.owner == "dev_1"
    )


@pytest.mark.parametrize("teammates", ["forthcoming", "slow"])
def test_teammates_act_on_free_text_and_volunteer_what_they_hold(till, teammates):
    score, earned = play_seat(till, teammates, in_own_words)
    assert score == 1 and 0.5 < earned < 1


def test_a_reticent_teammate_must_be_asked(till):
    assert play_seat(till, "reticent", in_own_words)[0] < 1
    assert play_seat(till, "reticent", lambda p: in_own_words(p) + ". Anything for me?")[0] == 1


def test_a_teammate_does_not_act_on_wrong_values(till):
    assert play_seat(till, "forthcoming", lambda parts: in_own_words(parts).upper())[0] < 1


def test_a_seat_is_paid_for_passing_a_request_on(till):
    with OneSeat(make(till, requests=["early"]), "dev_0") as seat:
        _, info = seat.reset(seed=0)
        told = "\n".join(event["text"] for event in info["events"])
        action, total, done = call("message", to="dev_1", text=told), 0, False
        while not done:
            _, reward, done, _, _ = seat.step(action)
            action, total = call("finish"), total + reward
    assert 0 < total < 0.3


def test_an_idle_seat_earns_nothing(till):
    with OneSeat(make(till), "dev_1") as seat:
        seat.reset(seed=0)
        rewards, done = [], False
        while not done:
            _, reward, done, _, _ = seat.step(call("finish"))
            rewards.append(reward)
        assert seat.metrics()["progress"] > 0 and set(rewards) == {0}


# Conformance


def test_pettingzoo_and_gymnasium_accept_it(till):
    testing.check_pettingzoo(asyncode_v1, task=till, max_turns=4)
    testing.check_gymnasium("asyncode_v1", task=till)


def test_episodes_replay_and_fork(till):
    testing.check_replay(asyncode_v1, task=till, removed=0.5)
    testing.check_fork(asyncode_v1, task=till, prefix=3, removed=0.5)


def test_the_report_shows_amendments_and_causes(till):
    with make(till) as env:
        rollout(env, "silent", seed=0)
        titles = [panel.title for panel in env.panels()]
    assert {"Requests", "Amendments"} <= set(titles) and titles[-1].startswith("Failed checks")
