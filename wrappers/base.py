"""What wrappers of a whole team share."""

import copy
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers.base_parallel import BaseParallelWrapper

from teamgym.envs.base import TeamEnv, awaiting
from teamgym.errors import TaskError


class TeamWrapper(BaseParallelWrapper[str, Any, Any]):
    """The base class of wrappers. What a subclass doesn't override goes to the wrapped `env`.

    Args:
        env: An environment in the parallel form, or another wrapper.

    Raises:
        TaskError: `env` is in another form.
    """

    env: Any

    def __init__(self, env: "AnyTeamEnv") -> None:
        if not isinstance(env, ParallelEnv):
            raise TaskError(f"{type(self).__name__} wraps the parallel form: use parallel_env().")
        super().__init__(env)

    @property
    def max_cycles(self) -> int:
        """The environment's limit on steps."""
        return int(self.env.max_cycles)

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.env.max_cycles = value

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Any:
        """Start an episode, as `TeamEnv.reset` does. A wrapper may change the observations."""
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: Mapping[str, Any]) -> Any:
        """Play a step, as `TeamEnv.step` does. A wrapper may take other actions."""
        return self.env.step(actions)

    async def areset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> Any:
        """This wrapper's `reset`, awaitable."""
        return await awaiting.in_thread(lambda: self.reset(seed=seed, options=options))

    async def astep(self, actions: Mapping[str, Any]) -> Any:
        """This wrapper's `step`, awaitable. Cancelling it stops its commands."""
        return await awaiting.in_thread(lambda: self.step(actions), unwrap(self).interrupt)

    def fork(self) -> Self:
        """Copy this wrapper, with its attributes, around a fork of the environment.

        Override it in a wrapper that holds what `copy.deepcopy` can't copy, such as an open file.

        Raises:
            TaskError: An attribute can't be copied.
        """
        inner = self.env.fork()
        bare = unwrap(self)
        replaced = {id(self.env): inner, id(bare): inner.unwrapped, id(bare.task): bare.task}
        try:
            return copy.deepcopy(self, replaced)
        except (TypeError, copy.Error) as error:
            inner.close()
            raise TaskError(
                f"{type(self).__name__} can't be copied ({error}). Give it a fork() of its own."
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await awaiting.in_thread(self.close)


AnyTeamEnv: TypeAlias = TeamEnv | TeamWrapper


def unwrap(env: AnyTeamEnv) -> TeamEnv:
    """The environment inside all the wrappers."""
    inner = env.unwrapped
    assert isinstance(inner, TeamEnv)
    return inner
