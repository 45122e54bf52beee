import gymnasium
import pettingzoo
import pytest

from teamgym import call, testing
from teamgym.envs import asyncode_v0
from tests.playing import solve


@pytest.mark.parametrize("protocol", ["async_peers", "serial_specialists", "async_manager"])
def test_pettingzoo_accepts_it(protocol):
    testing.check_pettingzoo(asyncode_v0, protocol=protocol)


def test_gymnasium_accepts_the_one_seat_form():
    testing.check_gymnasium("asyncode")


@pytest.mark.parametrize("protocol", asyncode_v0.PROTOCOLS)
def test_whole_oracle_episodes_repeat_replay_and_fork(protocol):
    testing.check_replay(asyncode_v0, protocol=protocol)
    testing.check_fork(asyncode_v0, protocol=protocol, prefix=2)


def test_pettingzoo_makes_both_forms_by_id():
    assert pettingzoo.make("parallel", "teamgym/AsynCode-v0").task.name == "cachetools"
    assert pettingzoo.make("aec", "teamgym/AsynCode-v0", task="tinydb").task.name == "tinydb"


@pytest.mark.parametrize("protocol", ["async_peers", "serial_specialists", "caid_manager"])
@pytest.mark.parametrize("agent", ["dev_0", "dev_1"])
def test_teammates_run_the_episode_out_for_one_seat(protocol, agent):
    with gymnasium.make("teamgym/AsynCode-v0", protocol=protocol, agent=agent) as env:
        observation, info = env.reset(seed=0)
        assert f"You are {agent}" in observation and info["status"] == "active"
        action = [*solve(env.unwrapped.env, agent), call("finish")]
        _, reward, terminated, _, info = env.step(action)
        assert (reward, terminated, info["metrics"]["score"]) == (pytest.approx(1), True, 1)


def test_the_aec_form_forks_between_two_agents_choices():
    with asyncode_v0.env() as env:
        env.reset(seed=0)
        env.step([*solve(env.unwrapped, "dev_0"), call("finish")])
        with env.fork() as fork:
            fork.step([*solve(env.unwrapped, "dev_1"), call("finish")])
            env.step(call("finish"))
            assert (fork.metrics()["score"], env.metrics()["score"]) == (1, 0)
            assert fork.last()[1:3] == (1, True)
