import pytest

from teamgym import testing
from teamgym.baselines import rollout
from teamgym.envs import icae_v0


@pytest.mark.parametrize("team_size", [1, 2])
def test_pettingzoo_accepts_it(team_size):
    testing.check_pettingzoo(icae_v0, team_size=team_size)


def test_gymnasium_accepts_it():
    testing.check_gymnasium("icae")


def test_an_episode_replays():
    testing.check_replay(icae_v0, "asks", team_size=2, questions=5)


def test_a_fork_goes_on_as_the_original_does():
    testing.check_fork(icae_v0, "asks", prefix=2, team_size=2, questions=7)


@pytest.mark.parametrize("task", ["identifier-names", "exact-fractions"])
def test_python_and_javascript_references_pass_in_each_sandbox(sandbox_name, task):
    with icae_v0.parallel_env(task, sandbox=sandbox_name, cache_verdicts=False) as env:
        assert rollout(env, "oracle", seed=0).metrics["score"] == 1
