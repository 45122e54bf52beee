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
        for policy, (low, high) in env_type.expected_scores.items():
            score = rollout(env, policy, seed=0).metrics["score"]
            bounds = f"{low:g}" if low == high else f"from {low:g} to {high:g}"
            yield Check(f"{policy} scores {bounds}", low <= score <= high, f"scored {score:.4g}")
        yield from env_type.checks(env.task, backend)
