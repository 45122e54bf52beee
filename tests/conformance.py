"""What every environment must do. Each takes the environment's module, and its options."""

import json
import pickle

import gymnasium
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test

from teamgym import registry
from teamgym.baselines import replay, rollout
from teamgym.envs.base import players
from teamgym.envs.base.team import Team
from teamgym.wrappers import Record


def check_pettingzoo(module, **options):
    with module.parallel_env(**options) as env:
        parallel_api_test(env, num_cycles=10)
    parallel_seed_test(lambda: module.parallel_env(**options), num_cycles=5)
    with module.env(max_cycles=5, **options) as env:
        api_test(env, num_cycles=10)


def check_gymnasium(name, **options):
    env = gymnasium.make(registry.ENVIRONMENTS[name][0], **options)
    check_env(env.unwrapped)
    env.close()


def check_replay(module, policy="oracle", **options):
    """Two whole episodes with one seed are the same in every respect, and one replays."""
    with Record(module.parallel_env(**options)) as env:
        rollout(env, policy, seed=3)
        first = env.trajectory
    with Record(module.parallel_env(**options)) as env:
        rollout(env, policy, seed=3)
        assert json.dumps([first.header, first.steps]) == json.dumps(
            [env.trajectory.header, env.trajectory.steps]
        )
    assert replay(first) is None


def check_fork(module, policy="oracle", prefix=1, **options):
    """A fork and a restored pickle, taken after `prefix` steps, go on as the original does."""

    def play_out(env, team):
        rewards = []
        while env.agents:
            rewards.append(team.step(env)[1])
        return rewards, env.metrics(), env.episode.state.heads

    with module.parallel_env(**options) as env, module.parallel_env(**options) as restored:
        start = env.reset(seed=1)
        team = Team(players.seat(env, policy, env.agents), *start)
        for _ in range(prefix):
            team.step(env)
        assert env.agents
        assert restored.restore(pickle.loads(pickle.dumps(env.snapshot()))) == (
            team.observations,
            team.infos,
        )
        with env.fork() as fork:
            copies = [play_out(fork, team.fork()), play_out(restored, team.fork())]
        assert copies == [play_out(env, team)] * 2
