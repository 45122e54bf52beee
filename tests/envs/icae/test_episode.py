import json
from pathlib import Path

import pytest

from teamgym import TaskError, call
from teamgym.baselines import rollout
from teamgym.envs import icae_v0
from teamgym.folders import read_files
from tests.playing import act, events, sh, statuses

ACCENTS = "What happens to accented letters in a slug?"


def started(**options):
    env = icae_v0.parallel_env("identifier-names", **options)
    env.reset(seed=0)
    return env


def writes(files):
    return [call("write_file", path=path, content=f.data.decode()) for path, f in files.items()]


def played(policy, **options):
    with icae_v0.parallel_env("identifier-names", **options) as env:
        return rollout(env, policy, seed=0).metrics


def test_the_workspace_starts_empty_and_holds_nothing_of_the_task():
    with started() as env:
        assert sh(env, "dev_0", "ls -A; git ls-tree -r HEAD").split() == [".git"]
        found = sh(env, "dev_0", "find / -iname '*inflection*' -o -name cases.jsonl 2>&- | wc -l")
        assert found.strip() == "0"


def test_each_level_states_more_and_all_state_the_protocol():
    counts = []
    for level in ("normal", "medium", "easy", "full"):
        with icae_v0.parallel_env("identifier-names", level=level) as env:
            brief = env.reset(seed=0)[0]["dev_0"]
            assert "bash run.sh" in brief and "slug(text, separator?)" in brief
            counts.append(sum(record.answer in brief for record in env.task.records))
    assert counts == [0, 5, 11, len(env.task.records)]


def test_a_miss_spends_a_question_and_a_refusal_does_not():
    with started(questions=2) as env:
        assert not act(env, "dev_0", "ask", question=" ")["ok"]
        assert "1000" in act(env, "dev_0", "ask", question="why? " * 300)["text"]
        assert "NFKD" in act(env, "dev_0", "ask", question=ACCENTS)["text"]
        missed = act(env, "dev_0", "ask", question="Did you have a nice weekend?")
        assert missed["text"].startswith(env.task.manifest.fallback)
        assert "spent" in act(env, "dev_0", "ask", question=ACCENTS)["text"]
        interaction = env.metrics()["interaction"]
        assert interaction["constraint_coverage"] == 1 / 11
        assert (interaction["fallback_rate"], interaction["budget_usage"]) == (0.5, 1)


def test_scores_rise_with_what_the_user_has_told():
    scores = [played("asks", questions=budget)["score"] for budget in (0, 5, 16)]
    assert scores[0] == played("never_asks")["score"] < scores[1] < scores[2] == 1
    assert played("never_asks", level="full")["score"] == 1


@pytest.mark.parametrize("policy", ["constant", "replays_public"])
def test_canned_answers_earn_little(policy):
    metrics = played(policy)
    assert 0 < metrics["score"] < 0.15
    assert (metrics["functional"]["public"] == 1) == (policy == "replays_public")


def test_corrections_come_from_failed_public_cases_and_are_counted():
    with started(rounds=2) as env:
        reference = env.task.reference()
        broken = call("edit_file", path="adapter.py", old="inflection.ordinalize", new="str")
        outcome = env.step({"dev_0": [*writes(reference), broken, call("submit")]})
        (event,) = events(outcome, "dev_0", "corrections")
        assert event["cases"] == ["public-06"]
        assert '{"result": "1st"}, but it gave {"result": "1"}' in outcome[0]["dev_0"]
        assert statuses(outcome) == {"dev_0": "active"}
        assert env.metrics()["interaction"]["corrections_acted_on"] == 0
        last = env.step({"dev_0": [*writes(reference), call("submit")]})
        assert last[2] == {"dev_0": True}
        assert outcome[1]["dev_0"] + last[1]["dev_0"] == pytest.approx(1)
        assert env.metrics()["interaction"]["corrections_acted_on"] == 1


def test_at_most_three_corrections_are_sent():
    with started(rounds=2) as env:
        (event,) = events(env.step({"dev_0": call("submit")}), "dev_0", "corrections")
        assert event["text"].count("there is no run.sh") == 3


def test_builders_share_the_budget_and_a_round_waits_for_all():
    with started(team_size=2, questions=1, rounds=2) as env:
        outcome = env.step(dict.fromkeys(env.agents, call("ask", question=ACCENTS)))
        assert sorted("NFKD" in text for text in outcome[0].values()) == [False, True]
        first, *rest = writes(env.task.reference())
        outcome = env.step({"dev_0": [first, call("submit")], "dev_1": call("wait")})
        assert statuses(outcome) == {"dev_0": "waiting", "dev_1": "active"}
        outcome = env.step({"dev_1": [*rest, call("submit")]})
        assert "no corrections" in outcome[0]["dev_0"]
        assert outcome[1] == {"dev_0": 1, "dev_1": 1}
        env.step({"dev_0": call("submit")})
        assert all(env.step({"dev_1": call("finish")})[2].values())


def test_a_conflict_stops_a_submission():
    with started(team_size=2) as env:
        env.step({a: call("write_file", path="run.sh", content=a) for a in env.agents})
        act(env, "dev_0", "submit")
        assert "Not submitted" in act(env, "dev_1", "submit")["text"]
        assert env.metrics()["rounds"] == 0


def test_running_out_of_turns_hands_the_work_in():
    with started(max_turns=1) as env:
        assert env.step({"dev_0": writes(env.task.reference())})[1] == {"dev_0": 1}


def test_only_the_score_is_rewarded_unless_weights_say_otherwise():
    with started() as plain, started(reward={"constraint_coverage": 11}) as shaped:
        action = {"dev_0": call("ask", question=ACCENTS)}
        assert plain.step(action)[1] == {"dev_0": 0}
        assert shaped.step(action)[1] == {"dev_0": pytest.approx(1)}


def test_all_five_dimensions_span_noop_to_oracle():
    noop, oracle = played("noop"), played("oracle")
    json.dumps([noop, oracle], allow_nan=False)
    for dimension, key in [
        ("functional", "enhanced"),
        ("similarity", "semantic"),
        ("similarity", "api"),
        ("structure", "line_ratio"),
        ("structure", "method_names"),
        ("interaction", "constraint_coverage"),
    ]:
        assert (noop[dimension][key], oracle[dimension][key]) == (0, 1)
    assert noop["design"]["quality"] == 0 < oracle["design"]["quality"]
    assert oracle["design"]["method"] == oracle["similarity"]["method"] == "proxy"


def test_a_bad_option_names_the_nearest_choice():
    with pytest.raises(TaskError, match="Did you mean 'medium'"):
        icae_v0.parallel_env(level="mediun")


@pytest.mark.parametrize("task", ["command-flags", "url-templates"])
def test_a_solution_passes_in_the_language_that_the_package_is_not_in(task):
    solution = read_files(Path(__file__).parents[3] / "benchmarks" / "icae_solutions" / task)
    with icae_v0.parallel_env(task) as env:
        env.reset(seed=0)
        assert ("main.py" in solution) == (env.task.manifest.language == "javascript")
        assert env.step({"dev_0": [*writes(solution), call("submit")]})[1] == {"dev_0": 1}
        assert 0 < env.metrics()["similarity"]["semantic"] < 1


def test_the_report_shows_the_dialogue_each_constraint_and_why_each_case_failed():
    with icae_v0.parallel_env("identifier-names", questions=1) as env:
        rollout(env, "asks", seed=0)
        dialogue, constraints, _, failed = env.panels()
        cases, passed = env.episode.requirements.scenarios, env.episode.verdict().passed
    assert [row[0].value for row in failed.rows] == [c.id for c in cases if c.id not in passed]
    assert all(row[3].startswith("it gave ") for row in failed.rows)
    assert [row[-1].value for row in dialogue.rows] == ["camel-default"]
    shown = [(source.value, cases.tone) for _, source, cases in constraints.rows[:2]]
    assert shown == [("question 1", "good"), ("never", "bad")]
