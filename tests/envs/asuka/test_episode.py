import asyncio
import json
import re

import pytest

from teamgym import testing
from teamgym.baselines import rollout, validation
from teamgym.envs import asuka_v0
from teamgym.policy import call


@pytest.fixture
def env(guestbook):
    with asuka_v0.parallel_env(guestbook) as env:
        env.reset(seed=0)
        yield env


def app(env, *without):
    page = env.task.reference(without)["index.html"].decode()
    return call("write_file", path="index.html", content=page)


def turn(env, *calls, agent="dev_0"):
    observations, rewards, *_ = env.step({agent: list(calls)})
    return observations[agent], rewards[agent]


def test_the_scaffold_is_a_valid_task(guestbook):
    checks = list(validation.validate(asuka_v0.parallel_env, str(guestbook)))
    assert [check for check in checks if not check.ok] == []
    assert {"stuffed", "responsive", "without"} <= {check.name.split()[0] for check in checks}


def test_the_oracle_completes_a_catalogue_task_in_one_round(sandbox_name):
    with asuka_v0.parallel_env("expenses", sandbox=sandbox_name, cache_verdicts=False) as env:
        metrics = rollout(env, "oracle", seed=5).metrics
    assert (metrics["score"], metrics["completed"], metrics["rounds"]) == (1, True, 1)
    assert metrics["by_round"]["3"] | {"played": True} == metrics["by_round"]["1"]


def test_rounds_reward_mending_and_charge_for_regressions(env):
    _, first = turn(env, app(env, "count"), call("submit"))
    _, second = turn(env, app(env, "blank"), call("submit"))
    _, third = turn(env, app(env, "sign"), call("submit"))
    assert [first, second, third] == pytest.approx([6 / 9, 1 / 9, -6 / 9])
    assert not env.agents
    metrics = env.metrics()
    assert [each["fix_rate"] for each in metrics["by_round"].values()] == [None, 1, 0]
    assert [each["regressions"] for each in metrics["by_round"].values()] == [0, 1, 2]
    assert (metrics["fix_rate"], metrics["regressions"], metrics["blocked"]) == (0.5, 3, 2)
    assert metrics["by_kind"] == {"existence": 1, "functionality": 0, "robustness": 0}


def test_half_of_a_criterion_counts_for_its_outcomes_but_not_for_the_score(env):
    write = app(env)
    write["arguments"]["content"] = write["arguments"]["content"].replace(
        '$("list").children.length', "1"
    )
    turn(env, write, call("submit"))
    assert env.metrics()["score"] == pytest.approx(6 / 9)
    assert env.metrics()["criteria_pass_rate"] == pytest.approx(7.5 / 9)


def test_feedback_names_direct_failures_only_and_no_script(env):
    observations, *_, infos = env.step({"dev_0": [app(env, "sign"), call("submit")]})
    assert "A guest can sign the book." in observations["dev_0"]
    assert "Submissions left: 2." in observations["dev_0"]
    assert not re.search(r"how many have signed|without a name|=>|\{a\}", json.dumps(infos))


def test_values_quoted_in_feedback_are_no_use_in_the_next_round(env):
    feedback, _ = turn(env, app(env, "sign"), call("submit"))
    write = app(env, "sign")
    write["arguments"]["content"] += f"<li>{' '.join(re.findall('“(.*?)”', feedback))}"
    assert "“" in feedback
    assert turn(env, write, call("submit"))[1] == 0


def test_the_agent_sees_the_request_and_none_of_the_requirements(guestbook):
    with asuka_v0.parallel_env(guestbook) as env:
        brief = env.reset(seed=0)[0]["dev_0"]
        search = "grep -rsl 'can sign the book' /workspace /opt /tmp /home /etc; node -p 6*7"
        assert "guestbook for our party" in brief
        assert not any(criterion.says in brief for criterion in env.task.criteria)
        assert turn(env, call("bash", command=search))[0] == "42\n"


def test_publishing_and_previewing_reveal_no_score(env):
    assert turn(env, app(env), call("publish", message="Done"), call("preview"))[1] == 0
    assert env.metrics()["rounds"] == 0


def test_finishing_hands_new_work_in_but_does_not_retest_old(env):
    turn(env, app(env, "count"), call("submit"))
    with env.fork() as idle:
        turn(idle, call("finish"))
        assert idle.metrics()["rounds"] == 1
    assert turn(env, app(env), call("finish"))[1] == pytest.approx(3 / 9)


def test_an_app_that_cannot_be_opened_is_told_why(env):
    assert "There is no index.html" in turn(env, call("submit"))[0]
    link = call("bash", command="ln -s /etc/passwd index.html")
    assert "There is no index.html" in turn(env, link, call("submit"))[0]


def test_preview_operates_unpublished_work_and_reports_errors(env):
    write = app(env)
    write["arguments"]["content"] += "<script>missing()</script>"
    steps = [
        {"action": "fill", "target": "Name", "value": "Ada {x}|y"},
        {"action": "click", "target": "Sign"},
        {"action": "click", "target": "Launch"},
    ]
    *_, infos = env.step({"dev_0": [write, call("preview", steps=steps, screenshot=True)]})
    result = infos["dev_0"]["results"][1]
    assert result["text"].startswith("Step 3 failed. I couldn't find anything like “Launch”")
    assert re.search(r"listitem: .?Ada \{x\}\|y", result["text"])
    assert "Console: Uncaught ReferenceError: missing is not defined" in result["text"]
    assert result["images"][0].startswith("data:image/jpeg;base64,/9j/")


def test_a_team_is_tested_once_all_have_submitted_and_shares_the_reward(guestbook):
    with asuka_v0.parallel_env(guestbook, team_size=3) as env:
        env.reset(seed=0)
        page, script = env.task.reference()["index.html"].decode().split("<script>")
        files = {
            "dev_0": call(
                "write_file", path="index.html", content=page + "<script src=a.js></script>"
            ),
            "dev_1": call("write_file", path="a.js", content=script.partition("</script>")[0]),
        }
        _, rewards, *_, infos = env.step(
            {"dev_0": [files["dev_0"], call("submit")], "dev_2": call("finish")}
        )
        assert (infos["dev_0"]["status"], env.metrics()["rounds"]) == ("waiting", 0)
        _, rewards, terminations, *_ = env.step({"dev_1": [files["dev_1"], call("submit")]})
        assert rewards == {"dev_0": 1, "dev_1": 1, "dev_2": 1}
        assert all(terminations.values())


def test_the_report_gets_the_screenshots_verdicts_and_feedback_of_each_round(env):
    rollout(env, "responsive", seed=0)
    panels = {panel.title: panel for panel in env.panels()}
    assert [cell.value for cell in panels["Verdicts"].rows[2][3:]] == [
        "blocked",
        "0 of 2",
        "2 of 2",
    ]
    assert "A guest can sign the book." in panels["Round 1: feedback"].text
    assert "A guest can sign the book." in panels["Round 1: what the user saw"].images
    assert {"Round 3: feedback", "Round 3: what the user saw"} <= panels.keys()
    failed = panels["Round 2: failed checks"].rows
    counts = [re.fullmatch(r"(\d+) of (\d+)", row[4].value) for row in panels["Verdicts"].rows]
    assert len(failed) == sum(int(each[2]) - int(each[1]) for each in counts if each) > 0
    assert all(cause for *_, cause in failed)
    assert "Round 3: failed checks" not in panels


def test_the_browser_works_from_other_threads_and_inside_an_event_loop(env):
    async def main():
        turn(env, app(env), call("preview"))
        return await asyncio.to_thread(turn, env, call("preview"))

    assert 'button "Sign"' in asyncio.run(main())[0]


def test_pettingzoo_and_gymnasium_accept_it(guestbook):
    testing.check_pettingzoo(asuka_v0, task=guestbook, team_size=2)
    testing.check_gymnasium("asuka", task=guestbook)


def test_it_forks_and_replays(guestbook):
    testing.check_fork(asuka_v0, "responsive", task=guestbook, team_size=2)
    testing.check_replay(asuka_v0, "responsive", task=guestbook)


def test_by_round_has_only_the_played_rounds_until_the_episode_ends(env):
    assert env.metrics()["by_round"] == {}
    turn(env, app(env, "count"), call("submit"))
    assert list(env.metrics()["by_round"]) == ["1"]
    *_, infos = env.step({"dev_0": call("finish")})
    played = [each["played"] for each in infos["dev_0"]["metrics"]["by_round"].values()]
    assert played == [True, False, False]


def test_grader_limits_bind_the_build_whatever_is_cached(guestbook):
    def feedback(**limits):
        with asuka_v0.parallel_env(guestbook, grader_limits=limits) as env:
            env.reset(seed=0)
            typescript = call("write_file", path="unused.ts", content="")
            return turn(env, app(env), typescript, call("submit"))[0]

    assert "does everything that I wanted" in feedback()
    assert "The build failed. It passed its limit on memory." in feedback(memory_mb=20)


def test_grader_limits_bind_the_page(guestbook):
    page = "<script>kept = new Uint8Array(6e8).fill(1); for (;;);</script>"
    with asuka_v0.parallel_env(guestbook, grader_limits={"memory_mb": 1000}) as env:
        env.reset(seed=0)
        write = call("write_file", path="index.html", content=page)
        assert "The page ran out of memory" in turn(env, write, call("submit"))[0]


def test_validation_plays_every_policy_under_the_given_options(guestbook):
    checks = validation.validate(asuka_v0.parallel_env, str(guestbook), rounds=1)
    assert [check.name for check in checks if not check.ok] == ["responsive rises each round"]
