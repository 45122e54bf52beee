import threading

import pytest

from examples.shell_v0 import ShellEnv
from teamgym import TaskError, call
from teamgym.envs.base.scripted import Noop
from teamgym.wrappers import OneSeat
from teamgym.wrappers.base import TeamWrapper
from tests.baselines.scenes import GREET
from tests.playing import sh


class Logged(TeamWrapper):
    def __init__(self, env, label):
        super().__init__(env)
        self.label, self.log, self.bare = label, [], env.unwrapped

    def step(self, actions):
        self.log.append(list(actions))
        return self.env.step(actions)


def test_a_users_wrapper_forks_with_a_copy_of_its_own_state():
    with Logged(Logged(ShellEnv(), "inner"), "outer") as env:
        env.reset(seed=0)
        sh(env, "dev_0", "touch a")
        with env.fork() as fork:
            sh(fork, "dev_1", "true")
            assert (fork.label, fork.env.label, fork.bare) == ("outer", "inner", fork.unwrapped)
            assert fork.log == fork.env.log == [["dev_0"], ["dev_1"]]
        assert env.log == [["dev_0"]] and env.metrics()["steps"] == 1


def test_a_wrapper_that_cannot_be_copied_is_told_to_define_fork():
    with Logged(ShellEnv(), threading.Lock()) as env:
        env.reset(seed=0)
        with pytest.raises(TaskError, match=r"Logged can't be copied.*fork\(\) of its own"):
            env.fork()


def test_one_seat_closes_each_teammate_once_however_its_episode_ends():
    closed = []

    class Closing(Noop):
        def __init__(self, env, agent):
            self.seed = env.view.seed

        def close(self):
            closed.append(self.seed)

    with OneSeat(ShellEnv(), teammates=Closing) as env:
        env.reset(seed=0)
        env.step(call("finish"))
        assert closed == [0]
        env.reset(seed=1)
        env.reset(seed=2)
        assert closed == [0, 1]
    assert closed == [0, 1, 2]


class PaysByDifference(ShellEnv):
    researcher_metrics = ("messages",)

    def pays_lone_seat_by_difference(self, agent):
        return True


@pytest.mark.parametrize(("work", "paid"), [([], 0), ([GREET], 0.5)])
def test_rules_can_pay_a_lone_seat_for_its_own_work_and_keep_metrics_from_it(work, paid):
    with OneSeat(PaysByDifference()) as env:
        env.reset(seed=0)
        _, reward, _, _, info = env.step([*work, call("finish")])
        assert (reward, info["metrics"]["score"]) == (paid, paid + 0.5)
        assert env.metrics().keys() - info["metrics"].keys() == {"messages"}
