"""What every environment must do. Each check raises `AssertionError` if it doesn't."""

import functools
import json
import pickle
from types import ModuleType

import gymnasium
from gymnasium.utils.env_checker import check_env
from pettingzoo.test.api_test import api_test
from pettingzoo.test.parallel_test import parallel_api_test
from pettingzoo.test.seed_test import parallel_seed_test

from teamgym import registry
from teamgym.baselines import replay, rollout
from teamgym.envs.base import TeamEnv, players
from teamgym.envs.base.players import Players
from teamgym.envs.base.team import Team
from teamgym.wrappers import Record


def check_pettingzoo(module: ModuleType, **options: object) -> None:
    """Both PettingZoo forms pass PettingZoo's own tests.

    Args:
        module: The environment's module, with `parallel_env` and `env`.
        **options: For the environment.
    """
    with module.parallel_env(**options) as env:
        parallel_api_test(env, num_cycles=10)
    make = functools.partial(module.parallel_env, **options)
    parallel_seed_test(make, num_cycles=5)  # type: ignore[no-untyped-call]
    with module.env(max_cycles=5, **options) as env:
        api_test(env, num_cycles=10)  # type: ignore[no-untyped-call]


def check_gymnasium(name: str, **options: object) -> None:
    """The one-seat form passes Gymnasium's own checker.

    Args:
        name: The environment's registered name, such as `asyncode_v1`.
        **options: For the environment.
    """
    short, version = registry.split_name(name)
    entry = registry.ENVIRONMENTS[short] if version is None else registry.VERSIONS[short, version]
    with gymnasium.make(entry.registry_id, **options) as env:  # type: ignore[arg-type]
        check_env(env.unwrapped)


def check_replay(module: ModuleType, policy: Players = "oracle", **options: object) -> None:
    """Two whole episodes with one seed are the same in every respect, and one replays.

    Args:
        module: The environment's module. The environment must be registered.
        policy: Who plays. It must be deterministic.
        **options: For the environment.
    """
    trajectories = []
    for _ in range(2):
        with Record(module.parallel_env(**options)) as env:
            rollout(env, policy, seed=3)
            trajectories.append(env.trajectory)
    first, second = (json.dumps([each.header, each.steps]) for each in trajectories)
    assert first == second
    assert replay(trajectories[0]) is None


def check_fork(
    module: ModuleType, policy: Players = "oracle", prefix: int = 1, **options: object
) -> None:
    """A fork, and a snapshot that has been pickled and restored, go on as the original does.

    Args:
        module: The environment's module.
        policy: Who plays. It must be deterministic.
        prefix: How many steps are played before the copies are made.
        **options: For the environment.
    """
    with module.parallel_env(**options) as env, module.parallel_env(**options) as restored:
        start = env.reset(seed=1)
        team = Team(players.seat(env, policy, env.agents), *start)
        for _ in range(prefix):
            team.step(env)
        assert env.agents, f"The episode ended within {prefix} steps."
        saved = pickle.loads(pickle.dumps(env.snapshot()))
        assert restored.restore(saved) == (team.observations, team.infos)
        with env.fork() as fork:
            copies = [_play_out(fork, team.fork()), _play_out(restored, team.fork())]
        assert copies == [_play_out(env, team)] * 2


def _play_out(env: TeamEnv, team: Team) -> tuple[object, ...]:
    rewards = []
    while env.agents:
        rewards.append(team.step(env)[1])
    return rewards, env.metrics(), env.view.heads
