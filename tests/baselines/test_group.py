import itertools
import re
import runpy
import sys

import pytest

from examples import shell_v0
from teamgym import InfrastructureError, TaskError, call
from teamgym.baselines import LLM, sample_group
from teamgym.envs.base.team import Team
from teamgym.wrappers import Credit
from tests.baselines.scenes import GREET, script, turn_of
from tests.model_server import ModelServer

FINISH = call("finish")


@pytest.fixture
def env():
    with shell_v0.parallel_env() as env:
        env.reset(seed=0)
        yield env


def every_other():
    """A factory whose policies solve their part in every other continuation."""
    scripts = itertools.cycle([script(GREET), script()])
    return lambda env, agent: next(scripts)(env, agent)


def column(group, agent, field):
    return [getattr(each.agents[agent], field) for each in group]


def test_advantages_compare_each_agent_with_itself(env):
    team = {"dev_0": every_other(), "dev_1": "oracle"}
    group = sample_group(env, team, 4, workers=1, scale=False)
    assert column(group, "dev_1", "reward") == [1, 0.5, 1, 0.5]
    assert column(group, "dev_1", "advantage") == [0.25, -0.25, 0.25, -0.25]
    assert [turn.action for turn in group[0].agents["dev_0"].turns] == [GREET, FINISH]
    group = sample_group(Credit(env), team, 4, workers=1)
    assert column(group, "dev_0", "advantage") == pytest.approx([0.866, -0.866] * 2, abs=1e-3)
    assert column(group, "dev_1", "advantage") == [0] * 4


def test_continuations_share_the_prefix_and_leave_the_original_alone(env):
    def answer(request):
        return [
            call("bash", command="echo x >> log; wc -l log") if turn_of(request) < 2 else FINISH
        ]

    with ModelServer(answer) as server:
        policies = {agent: LLM(name="m", base_url=server.url)() for agent in env.agents}
        Team(policies, *env.reset(seed=0)).step(env)
        before = env.snapshot()
        group = sample_group(env, policies, 3, workers=2)
    assert env.snapshot() == before and len(list(policies["dev_0"].transcript)) == 1
    for turns in column(group, "dev_0", "turns"):
        assert [turn.shared for turn in turns] == [True, False, False]
        assert [turn.observation for turn in turns] == [None, "1 log\n", "2 log\n"]
        assert turns[1].sample.prompt[2] == turns[0].sample.completion
    assert [each.metrics["turns"]["dev_1"] for each in group] == [3] * 3


def test_rewards_count_from_the_fork(env):
    env.step({"dev_0": [GREET, call("publish", message="Greet")]})
    assert column(sample_group(env, "noop", 2), "dev_0", "reward") == [0, 0]


def test_a_failure_is_raised_rather_than_scored(env):
    def broken(env, agent):
        raise InfrastructureError("The model is gone.")

    with pytest.raises(InfrastructureError, match="The model is gone"):
        sample_group(env, broken, 2)


def test_bad_requests_are_refused(env):
    with pytest.raises(TaskError, match="at least 1"):
        sample_group(env, "noop", 0)
    env.end()
    with pytest.raises(TaskError, match="is over"):
        sample_group(env, "noop", 2)


def test_the_example(monkeypatch, capsys):
    with ModelServer(lambda request: [FINISH]) as server:
        monkeypatch.setattr(sys, "argv", ["sample_group.py", "m", server.url])
        runpy.run_path("examples/sample_group.py")
    replies = re.findall(r"(\d+) replies, reward 0.0 advantage 0.0", capsys.readouterr().out)
    assert len(replies) == 4 and sum(map(int, replies)) == len(server.requests)
