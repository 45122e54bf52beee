import pickle
import random

import numpy as np
import pytest

from examples import shell_v0
from teamgym import TaskError, call
from teamgym.baselines import rollout
from teamgym.envs import asuka_v0, asyncode_v0, icae_v0, swecraft_v0
from teamgym.tasks.asuka.task import scaffold
from teamgym.wrappers import Credit
from teamgym.wrappers.credit import shares

GREET = call("write_file", path="greet.sh", content='echo "Hello, $1!"\n')
PART = call("write_file", path="part.sh", content='echo "Goodbye, $1!"\n')
TYPO = call("write_file", path="greet.sh", content='echo "Helo, $1!"\n')
PUBLISH, SYNC = call("publish", message="Work"), call("sync")


def play(*steps, method="shapley", at_end=False, **options):
    """Each step's rewards, those of the end included."""
    with Credit(shell_v0.parallel_env(**options), method, at_end=at_end) as env:
        env.reset(seed=0)
        return [list(outcome[1].values()) for outcome in (*map(env.step, steps), env.end())]


def test_separate_work_is_paid_to_its_author_as_it_lands():
    steps = {"dev_0": [GREET, PUBLISH]}, {"dev_1": [PART, PUBLISH]}
    assert play(*steps) == play(*steps, method="difference") == [[0.5, 0], [0, 0.5], [0, 0]]
    assert play(*steps, at_end=True) == [[0, 0], [0, 0], [0.5, 0.5]]


def test_work_that_needs_both_is_shared_by_shapley_and_counted_twice_by_difference():
    steps = {"dev_0": [TYPO, PUBLISH]}, {"dev_1": [SYNC, GREET, PUBLISH]}
    assert play(*steps)[1] == [0.25, 0.25]
    assert play(*steps, method="difference")[1] == [0.5, 0.5]


def test_touching_a_teammates_file_takes_none_of_its_credit():
    touch = call("bash", command="echo '# Mine' >> greet.sh")
    rewards = play({"dev_0": [GREET, PUBLISH]}, {"dev_1": [SYNC, touch, PUBLISH]})
    assert np.sum(rewards, axis=0).tolist() == [0.5, 0]


def test_the_rest_of_a_commit_counts_without_the_teammate_whose_file_it_touched():
    touch = call("bash", command="echo '# Mine' >> greet.sh")
    rewards = play({"dev_0": [GREET, PUBLISH]}, {"dev_1": [SYNC, touch, PART, PUBLISH]})
    assert np.sum(rewards, axis=0).tolist() == [0.5, 0.5]


def test_breaking_a_teammates_work_is_charged():
    rewards = play({"dev_0": [GREET, PUBLISH]}, {"dev_1": [SYNC, TYPO, PUBLISH]})
    assert np.sum(rewards, axis=0).tolist() == [0.25, -0.25]


def test_weights_apply_and_costs_stay_each_agents_own():
    rewards = play({"dev_0": [GREET, PUBLISH], "dev_1": SYNC}, reward={"score": 2, "turns": -0.25})
    assert rewards[0] == [0.75, -0.25]


def test_forks_and_snapshots_remember_what_has_been_paid():
    with Credit(shell_v0.parallel_env()) as env, Credit(shell_v0.parallel_env()) as restored:
        env.reset(seed=0)
        env.step({"dev_0": [GREET, PUBLISH], "dev_1": PART})
        restored.restore(pickle.loads(pickle.dumps(env.snapshot())))
        with env.fork() as fork:
            for each in (fork, restored, env):
                _, rewards, _, _, infos = each.end()
                assert rewards == {"dev_0": 0, "dev_1": 0.5}
                assert infos["dev_0"]["team_reward"] == 0.5
                assert infos["dev_0"]["metrics"]["credit"] == {"dev_0": 0.5, "dev_1": 0.5}
        with pytest.raises(TaskError, match="through Credit"):
            env.restore(env.unwrapped.snapshot())
        with pytest.raises(TaskError, match="Did you mean 'shapley'"):
            Credit(env, "shaply")


def test_shapley_values_of_the_glove_game():
    def pairs(agents):
        return np.array([float("left" in agents and len(agents) > 1)])

    found = shares.shapley(["left", "a", "b"], pairs, 16, random.Random(0))
    assert np.concatenate(list(found.values())) == pytest.approx([4 / 6, 1 / 6, 1 / 6])


def test_a_large_team_is_sampled_and_its_shares_still_add_up():
    asked = []

    def value(agents):
        asked.append(agents)
        return np.array([float(sum(map(int, agents)) ** 2)])

    found = shares.shapley(list(map(str, range(20))), value, 16, random.Random(0))
    assert len(asked) <= 16 * 20
    # In this game, agent i is worth i times the total, which an order and its reverse find.
    assert np.concatenate(list(found.values())) == pytest.approx([190 * i for i in range(20)])


@pytest.mark.parametrize(
    "options",
    [{}, {"protocol": "async_private"}, {"protocol": "caid_manager"}, {"drift": True}],
    ids=str,
)
def test_asyncode_shares_add_up_and_leave_the_episode_as_it_was(options):
    with asyncode_v0.parallel_env("cachetools", checks="reward", **options) as env:
        plain, divided = rollout(env, "oracle", seed=0), rollout(Credit(env), "oracle", seed=0)
    assert sum(divided.returns.values()) == pytest.approx(plain.returns["dev_0"]) == 1
    assert divided.returns.get("manager_0", 0) == 0
    assert divided.returns["dev_0"] > 0 and divided.returns["dev_1"] > 0
    assert divided.metrics.pop("credit") == pytest.approx(divided.returns)
    assert divided.metrics == plain.metrics


def test_an_idle_agent_gets_nothing():
    with Credit(shell_v0.parallel_env()) as env:
        assert rollout(env, {"dev_0": "noop", "*": "oracle"}).returns == {"dev_0": 0, "dev_1": 0.5}


def solved_beside_a_scribbler(env, files):
    env.reset(seed=0)
    solution = [call("write_file", path=path, content=text.decode()) for path, text in files]
    notes = call("write_file", path="NOTES", content="I helped.")
    env.step({"dev_0": [notes, PUBLISH], "dev_1": [*solution, PUBLISH]})
    return env.end()[4]["dev_0"]["metrics"]["credit"]


def test_icae_pays_the_builder():
    with Credit(icae_v0.parallel_env("identifier-names", team_size=3)) as env:
        files = [(path, file.data) for path, file in env.task.reference().items()]
        credit = solved_beside_a_scribbler(env, files)
    assert credit == pytest.approx({"dev_0": 0, "dev_1": 1, "dev_2": 0})


def test_asuka_pays_the_builder(tmp_path):
    scaffold(tmp_path / "guestbook")
    with Credit(asuka_v0.parallel_env(tmp_path / "guestbook", team_size=2)) as env:
        credit = solved_beside_a_scribbler(env, env.task.reference().items())
    assert credit == pytest.approx({"dev_0": 0, "dev_1": 1})


def test_swecraft_charges_whoever_released_a_slowdown_and_counts_no_unreleased_work():
    def append(package, line):
        return call("bash", command=f"echo '{line}' >> {package}/{package}/__init__.py")

    def published(package, line):
        return [append(package, line), call("publish", message="Work", repo=package)]

    with Credit(swecraft_v0.parallel_env("stylesheets")) as env:
        env.reset(seed=0)
        env.step({"dev_2": published("webencodings", "raise ImportError")})
        slow = "_parse = parse_stylesheet\nparse_stylesheet = lambda c, **o: [_parse(c, **o) "
        slow += "for _ in range(2)][0]"
        _, rewards, _, _, infos = env.step(
            {
                "dev_0": [*published("cssselect", "# A note."), call("release")],
                "dev_1": [*published("tinycss2", slow), call("release")],
            }
        )
    team = infos["dev_0"]["team_reward"]
    assert team < -0.01
    assert rewards == pytest.approx({"dev_0": 0, "dev_1": team, "dev_2": 0}, abs=0.002)
