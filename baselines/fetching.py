"""Filling the cache, so that a task can be played where there is no network."""

from typing import Any

from teamgym.baselines.rollout import rollout
from teamgym.envs.base import TeamEnv


def fetch(env_type: type[TeamEnv], task: str, **options: object) -> None:
    """Download and build all that episodes of a task need, whatever their seeds and players.

    The oracle plays it once. So whatever setting up and grading need is cached, hidden checks
    included, and is shown to work. The environment adds what only other players would need.

    Args:
        env_type: The environment's class.
        task: A task's name or folder.
        **options: For the environment.

    Raises:
        TaskError: The task or an option is wrong.
        InfrastructureError: A download, a build or a sandbox failed.
    """
    settings: dict[str, Any] = {**env_type.validation_options, **options}
    with env_type(task, **settings) as env:
        env.fetch_tools()
        rollout(env, "oracle", seed=0)
