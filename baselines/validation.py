"""Proving a task sound: its benchmark's own checks, and episodes of scripted policies."""

from collections.abc import Iterator
from typing import Any

from teamgym import sandbox
from teamgym.baselines.rollout import rollout
from teamgym.envs.base import TeamEnv
from teamgym.sandbox.pool import Pool
from teamgym.tasks.catalogue import Check


def validate(env_type: type[TeamEnv], task: str, **options: object) -> Iterator[Check]:
    """Play the environment's `expectations` on a task, and then run its `checks`.

    Args:
        env_type: The environment's class.
        task: A task's name or folder.
        **options: For the environment.

    Yields:
        Each check as it is made.
    """
    settings: dict[str, Any] = {**env_type.validation_options, **options}
    _graders = Pool.shared()  # Held, so that they stay warm from one environment to the next.
    with env_type(task, **settings) as env:
        for each in env.expectations:
            if not each.applies(env.task):
                continue
            if each.options:
                with env_type(task, **{**settings, **each.options}) as other:
                    metrics = rollout(other, each.policy, seed=0).metrics
            else:
                metrics = rollout(env, each.policy, seed=0).metrics
            yield Check(f"{each.policy} {each.claim}", each.holds(metrics), each.detail(metrics))
        yield from env.checks(sandbox.backend(env.options.sandbox, env.options.image))
