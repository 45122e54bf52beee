import pytest

from teamgym import TaskError, call
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from tests.playing import act, events, sh, solve, statuses

CACHES, KEYS = "src/cachetools/__init__.py", "src/cachetools/keys.py"
PUBLISH = call("publish", message="done")
FINISH = call("finish")
STRAY = call("bash", command=r"printf '\0\377' > stray.bin")


@pytest.fixture
def make():
    made = []

    def make(protocol, **options):
        made.append(asyncode_v0.parallel_env("cachetools", protocol=protocol, **options))
        return made[-1], made[-1].reset(seed=0)

    yield make
    for env in made:
        env.close()


def names(env, agent):
    return {tool["function"]["name"] for tool in env.tools(agent)}


def causes(env):
    return [(point["cause"], point["agent"]) for point in env.metrics()["timeline"]]


def assign(env, agent):
    return env.step({"manager_0": call("assign", agent=agent, text="Go")})


@pytest.mark.parametrize("task", ["cachetools", "tinydb", "simpy"])
def test_the_oracle_scores_1_and_noop_0_under_every_protocol(task):
    for protocol in asyncode_v0.PROTOCOLS:
        with asyncode_v0.parallel_env(task, protocol=protocol) as env:
            played = rollout(env, "oracle", seed=0)
            assert (played.metrics["score"], played.metrics["success"]) == (1, True), protocol
            assert played.returns == pytest.approx(dict.fromkeys(env.possible_agents, 1))
            assert rollout(env, "noop", seed=0).metrics["score"] == 0


@pytest.mark.parametrize("task", ["cachetools", "tinydb", "simpy"])
def test_a_dependency_fails_without_either_ends_work(task):
    with asyncode_v0.parallel_env(task, checks="reward") as env:
        for idle in env.possible_agents:
            metrics = rollout(env, {"*": "oracle", idle: "noop"}, seed=0).metrics
            touched = {
                each.id
                for each in env.task.manifest.dependencies
                if idle in (each.producer, each.consumer)
            }
            assert touched and touched.isdisjoint(metrics["timeline"][-1]["passing"])


def test_the_oracles_metrics_are_the_same_on_both_backends():
    def played(sandbox):
        with asyncode_v0.parallel_env(sandbox=sandbox, cache_verdicts=False) as env:
            return rollout(env, "oracle", seed=0)

    assert played("docker") == played("bubblewrap")


def test_the_random_policy_plays_to_the_end_and_repeats():
    with asyncode_v0.parallel_env(protocol="async_manager", max_turns=5) as env:
        assert rollout(env, "random", seed=1) == rollout(env, "random", seed=1)


def test_a_brief_gives_the_problem_and_the_agents_own_part(make):
    env, (observations, infos) = make("async_peers", render_mode="ansi")
    manifest = env.task.manifest
    assert infos["dev_0"]["owns"] == [CACHES] and infos["dev_0"]["task"] == "cachetools"
    for part in (manifest.problem, CACHES, "tests/test_lru.py", manifest.dependencies[0].contract):
        assert part in observations["dev_0"]
    assert "[ ] dev_" in env.render() and KEYS in env.render()


def test_agents_have_git_and_pytest_and_no_answers(make, sandbox_name):
    env, _ = make("async_peers", sandbox=sandbox_name)
    assert "NotImplementedError" in sh(env, "dev_1", "pytest -q tests/test_keys.py")
    env.step({"dev_1": solve(env, "dev_1")})
    assert "5 passed" in sh(env, "dev_1", "pytest -q tests/test_keys.py")
    assert sh(env, "dev_1", "git status --short").count(" M src/") == 2
    search = "(git log --all -p; grep -rIs '' /workspace /opt /tmp) | grep -c 'key += tuple(type'"
    assert [sh(env, agent, search)[0] == "0" for agent in env.agents] == [True, False]


def test_single_owns_everything_and_has_one_checkpoint(make):
    env, (_, infos) = make("single")
    assert env.possible_agents == ["dev_0"] and len(infos["dev_0"]["owns"]) == 3
    env.step({"dev_0": [*solve(env, "dev_0"), PUBLISH, FINISH]})
    metrics = env.metrics()
    assert set(metrics["drs"].values()) == {1} and metrics["hopping_window"] is None


def test_serial_specialists_inherit_work_and_summaries(make):
    env, start = make("serial_specialists")
    assert statuses(start) == {"dev_0": "active", "dev_1": "waiting"}
    work = [*solve(env, "dev_0"), call("finish", summary="Caches work.")]
    outcome = env.step({"dev_0": work, "dev_1": FINISH})
    assert statuses(outcome) == {"dev_0": "finished", "dev_1": "active"}
    assert "You are dev_1" in outcome[0]["dev_1"] and "Caches work." in outcome[0]["dev_1"]
    assert act(env, "dev_1", "read_file", path=CACHES)["text"] == work[0]["arguments"]["content"]


def test_async_private_merges_in_order_at_the_end(make):
    env, _ = make("async_private")
    assert names(env, "dev_0").isdisjoint({"sync", "message"})
    early = env.step({"dev_1": [*solve(env, "dev_1"), PUBLISH, FINISH]})
    assert early[0]["dev_0"] == "" and causes(env) == [("hand_in", "dev_1"), ("end", None)]
    assert env.step({"dev_0": [*solve(env, "dev_0"), FINISH]})[1]["dev_1"] == 1
    assert causes(env)[2:] == [("merged", "dev_0"), ("merged", "dev_1"), ("end", None)]
    assert env.metrics()["hopping_window"] is None


@pytest.mark.parametrize("protocol", list(asyncode_v0.PROTOCOLS)[:5])
def test_one_stray_file_rejects_a_submission_but_caches_do_not(make, protocol):
    env, _ = make(protocol)
    if "manager_0" in env.agents:
        assign(env, "dev_0")
    caches = call("bash", command="mkdir -p __pycache__ .pytest_cache; touch __pycache__/a b.pyc")
    outcome = env.step({"dev_0": [*solve(env, "dev_0"), caches, STRAY, PUBLISH]})
    result = outcome[4]["dev_0"]["results"][-1]
    assert not result["ok"] and "Out of scope: stray.bin." in result["text"]
    assert env.metrics()["out_of_scope"] == 1
    env.end()
    assert env.episode.state.heads[""] == env.task.origin.commit
    assert protocol == "single" or ("rejected", "dev_0") in causes(env)


def test_peers_get_full_marks_beside_a_stray_file(make):
    env, _ = make("async_peers")
    outcome = env.step({agent: [*solve(env, agent), STRAY, FINISH] for agent in env.agents})
    assert "stray.bin" in outcome[0]["dev_0"] and env.metrics()["score"] == 1


def test_agents_limits_do_not_fail_a_correct_solution(make):
    env, _ = make("async_peers", limits={"memory_mb": 8, "message_chars": 1}, max_turns=1)
    env.step({agent: solve(env, agent) for agent in env.agents})
    assert env.metrics()["success"] and not env.metrics()["cut_short"]


def test_a_regression_is_charged_and_leaves_the_first_resolution(make):
    env, _ = make("async_peers", reward={"score": 1, "pass_rate": 1})
    gained = env.step({agent: [*solve(env, agent), PUBLISH] for agent in env.agents})[1]["dev_0"]
    undo = call("write_file", path=KEYS, content="broken(")
    assert gained > 1.9 and env.step({"dev_1": [undo, PUBLISH]})[1]["dev_0"] == -2
    env.end()
    metrics = env.metrics()
    assert (metrics["adpr"], metrics["checkpoints"]) == (0, 7)
    for key, value in {"drs": 4, "drs_step": 1, "stable_step": 8, "regressions": 1}.items():
        assert set(metrics[key].values()) == {value}


def test_a_caid_manager_only_reads_and_specialists_get_two_rounds(make):
    env, start = make("caid_manager")
    assert statuses(start) == {"dev_0": "waiting", "dev_1": "waiting", "manager_0": "active"}
    assert "Read-only file system" in sh(env, "manager_0", f"echo x > {KEYS}")
    assert "You are dev_1" in assign(env, "dev_1")[0]["dev_1"]
    assert "at work" in assign(env, "dev_1")[0]["manager_0"]
    first = env.step({"dev_1": [*solve(env, "dev_1"), PUBLISH]})
    (merge,) = events(first, "manager_0", "merge")
    assert statuses(first)["dev_1"] == "waiting" and "checkers" not in merge
    assert "NotImplementedError" not in sh(env, "manager_0", f"cat {KEYS}")
    assign(env, "dev_1")
    assert statuses(env.step({"dev_1": FINISH}))["dev_1"] == "finished"
    assert "out of rounds" in assign(env, "dev_1")[0]["manager_0"]
    assert all(env.step({"manager_0": FINISH})[2].values())


def test_a_conflict_with_a_managers_patch_returns_to_its_author(make):
    env, _ = make("async_manager")
    assign(env, "dev_1")
    patched = env.step({"manager_0": [call("write_file", path=KEYS, content="x = 1\n"), PUBLISH]})
    assert set(events(patched, "manager_0", "merge")[0]["checkers"].values()) == {False}
    outcome = env.step({"dev_1": [*solve(env, "dev_1"), PUBLISH]})
    assert statuses(outcome)["dev_1"] == "active" and events(outcome, "dev_1", "conflict")
    assert "<<<<<<<" in sh(env, "dev_1", f"cat {KEYS}")
    env.step({"dev_1": [*solve(env, "dev_1"), PUBLISH]})
    last = env.step({"manager_0": [solve(env, "dev_0")[0], PUBLISH]})
    assert set(events(last, "manager_0", "merge")[0]["checkers"].values()) == {True}
    assert env.metrics()["merge_conflicts"] == 1
    expected = ["patch", "hand_in", "conflict", "hand_in", "merged", "patch", "end"]
    assert [cause for cause, _ in causes(env)] == expected


def test_a_manager_has_six_patches(make):
    env, _ = make("async_manager")
    patches = [[call("write_file", path=KEYS, content=f"x = {n % 2}"), PUBLISH] for n in range(7)]
    accepted = [env.step({"manager_0": p})[4]["manager_0"]["results"][1]["ok"] for p in patches]
    assert accepted == [True] * 6 + [False]


def test_the_seed_draws_from_a_list_of_tasks():
    with asyncode_v0.parallel_env(["cachetools", "simpy"]) as env:
        assert env.possible_agents == ["dev_0", "dev_1", "dev_2", "dev_3"]
        drawn = {env.reset(seed=seed)[1]["dev_0"]["task"] for seed in range(6)}
        assert drawn == {"cachetools", "simpy"}
        assert list(env.reset(options={"task": "cachetools"})[0]) == ["dev_0", "dev_1"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"task": "cachetool"}, "Did you mean 'cachetools'"),
        ({"task": "./nowhere"}, "has no task.json"),
        ({"task": []}, "empty"),
        ({"protocol": "async_peer"}, "Did you mean 'async_peers'"),
        ({"max_turn": 3}, "Did you mean 'max_turns'"),
        ({"max_turns": 0}, "max_turns: Input should be greater than 0"),
        ({"limits": {"memory": 1}}, "Did you mean 'memory_mb'"),
        ({"reward": {"scor": 1}}, "Did you mean 'score'"),
        ({"sandbox": "none"}, "Valid choices: auto, bubblewrap, docker"),
    ],
)
def test_a_bad_option_names_the_nearest_choice(options, said):
    with pytest.raises(TaskError, match=said):
        asyncode_v0.parallel_env(**options)
