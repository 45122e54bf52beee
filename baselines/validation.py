"""Proving a task sound: its benchmark's own checks, and episodes of scripted policies."""

from collections.abc import Iterator
from typing import Any

from teamgym import sandbox
from teamgym.baselines.rollout import rollout
from teamgym.envs.base import TeamEnv
from teamgym.tasks.catalogue import Check


def validate(env_type: type[TeamEnv], task: str, **options: Any) -> Iterator[Check]:
    """Each check as it is made."""
    with env_type(task, **{**env_type.validation_options, **options}) as env:
        backend = sandbox.backend(env.options.sandbox, env.options.image)
        for each in env.expectations:
            if each.applies(env.task):
                metrics = rollout(env, each.policy, seed=0).metrics
                yield Check(
                    f"{each.policy} {each.claim}", each.holds(metrics), each.detail(metrics)
                )
        yield from env.checks(backend)
