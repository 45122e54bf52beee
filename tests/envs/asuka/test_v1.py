import concurrent.futures
import re

import psutil
import pytest

from teamgym import testing
from teamgym.baselines import rollout
from teamgym.envs import asuka_v1
from teamgym.errors import NotInstalledError
from teamgym.policy import call
from teamgym.sandbox import backend
from teamgym.tasks.asuka import evaluation, programs
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.task import CATALOGUE_V1, scaffold
from teamgym.tasks.asuka.tester import play

NOTE = """notes = "Greet guests with {greeting}."
[facts]
greeting = "word"
[words]"""
LATE = """
[criteria.greet]
late = true
replaces = ["count"]
says = "The page greets guests in place of counting them."
script = "> It says {greeting}. => see {greeting}"
"""


@pytest.fixture(scope="module")
def changing(tmp_path_factory):
    """The scaffold's task, in which a greeting (weight 3) replaces the count after a round."""
    folder = tmp_path_factory.mktemp("asuka") / "changing"
    scaffold(folder)
    manifest, page = folder / "task.toml", folder / "reference" / "index.html"
    manifest.write_text(manifest.read_text().replace("[words]", NOTE) + LATE)
    page.write_text(page.read_text().replace("</h1>", "</h1><!--greet{-->{{greeting}}<!--}-->"))
    return folder


def submit(env, page, tool="submit"):
    calls = [call("write_file", path="index.html", content=page), call(tool)]
    return env.step({"dev_0": calls})[0]["dev_0"]


def reference(env, *without):
    return env.task.reference(without)["index.html"].decode()


def test_the_note_has_facts_that_follow_the_seed(changing):
    with asuka_v1.parallel_env(changing) as env:
        briefs = [env.reset(seed=seed)[0]["dev_0"] for seed in (1, 1, 2)]
    greetings = [re.search(r"Greet guests with (\w+)", brief)[1] for brief in briefs]
    assert greetings[0] == greetings[1] != greetings[2]
    assert "can't perceive a canvas" in briefs[0]


def test_the_oracle_meets_a_late_need_once_it_is_told(changing):
    with asuka_v1.parallel_env(changing) as env:
        metrics = rollout(env, "oracle", seed=3).metrics
        first = env.episode.state.rounds[0].feedback
    assert (metrics["score"], metrics["rounds"]) == (1, 2)
    assert metrics["by_round"]["1"]["task_pass_rate"] == 1
    assert "The page greets guests" in first
    second = {each["criterion"] for each in metrics["outcomes"] if each["round"] == 2}
    assert second == {"form", "sign", "blank", "greet"}


@pytest.mark.parametrize(("rounds", "score"), [(3, 6 / 9), (1, 1)])
def test_stopping_early_does_not_avoid_a_late_need(changing, rounds, score):
    with asuka_v1.parallel_env(changing, rounds=rounds) as env:
        env.reset(seed=0)
        submit(env, reference(env, "greet"), "finish")
        assert env.metrics()["score"] == pytest.approx(score)


def test_a_failed_prerequisite_blocks_only_what_cannot_go_on(guestbook):
    with asuka_v1.parallel_env(guestbook) as env:
        env.reset(seed=0)
        feedback = submit(env, reference(env, "sign"))
        assert env.metrics()["blocked"] == 0
        assert env.metrics()["by_kind"]["robustness"] == 1
        assert re.search(r"I entered “\w+” as “Name”.*clicked “Sign”\.", feedback)
        assert "looking for" not in feedback
        feedback = submit(env, "<h1>Guestbook</h1>")
        assert env.metrics()["blocked"] == 2
        assert "A guest can sign" in feedback and "how many have signed" not in feedback


def test_feedback_alone_leads_to_a_complete_app(guestbook):
    with asuka_v1.parallel_env(guestbook) as env:
        metrics = rollout(env, "responsive", seed=0).metrics
    assert metrics["by_round"]["1"]["task_pass_rate"] < 0.5
    assert metrics["completed"]


def test_it_forks_and_replays(changing):
    testing.check_fork(asuka_v1, "oracle", task=changing)
    testing.check_replay(asuka_v1, "oracle", task=changing)


def test_previews_at_once_share_a_bounded_pool_of_browsers(guestbook, monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_BROWSERS", 2)
    monkeypatch.setattr(evaluation, "_slots", {})

    def drivers():
        children = psutil.Process().children(recursive=True)
        return {child.pid for child in children if child.name().startswith("node")}

    before = drivers()
    with asuka_v1.parallel_env(guestbook, team_size=1) as env:
        env.reset(seed=0)
        forks = [env.fork() for _ in range(5)]
        with concurrent.futures.ThreadPoolExecutor(5) as threads:
            seen = list(threads.map(lambda fork: submit(fork, "<p>Hello", "preview"), forks))
        assert all("Hello" in each for each in seen)
        assert len(drivers() | before) - len(before) <= 2
        for fork in forks:
            fork.close()


def test_a_node_that_is_not_for_linux_is_refused_at_once(guestbook, tmp_path, monkeypatch):
    (tmp_path / "node").write_bytes(b"\xcf\xfa\xed\xfe")  # How a Mac's programs begin.
    monkeypatch.setattr(programs, "playwright_folder", lambda: tmp_path)
    with pytest.raises(NotInstalledError, match="macOS"), asuka_v1.parallel_env(guestbook) as env:
        env.reset(seed=0)


def test_validation_finds_criteria_that_words_alone_pass(tmp_path):
    scaffold(tmp_path / "wordy")
    with (tmp_path / "wordy" / "task.toml").open("a") as manifest:
        manifest.write('[criteria.hi]\nsays = "It says Hi."\nscript = "> Hi. => see Hi"\n')
    with asuka_v1.parallel_env(tmp_path / "wordy") as env:
        check = next(env.checks(backend()))
    assert not check.ok
    assert check.detail.endswith("hi")


def test_a_task_on_the_kit_and_the_everyday_needs_is_played():
    task = CATALOGUE_V1.load("giftcards").with_seed(5)
    [undo] = [each for each in task.criteria if each.id == "undo"]
    with Browser(backend()) as browser:
        browser.load(task.reference({"undo.3"}))
        findings = play(browser, task, undo, "5/1").findings
    assert [each.passed for each in findings] == [True, True, False]
    assert findings[0].says == "Undo brings back a deleted card, with its balance."
