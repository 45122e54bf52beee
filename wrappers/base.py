"""What wrappers of a whole team share."""

import copy
from collections.abc import Mapping
from typing import Any, Generic, Self, TypeAlias, cast

from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers.base_parallel import BaseParallelWrapper
from typing_extensions import TypeVar

from teamgym.envs.base import Outcome, Start, TeamEnv, awaiting
from teamgym.errors import TaskError
from teamgym.policy import Action

ActionT = TypeVar("ActionT", default=Action | None)
StartT = TypeVar("StartT", default=Start)
OutcomeT = TypeVar("OutcomeT", default=Outcome)


class TeamWrapper(BaseParallelWrapper[str, Any, Any], Generic[ActionT, StartT, OutcomeT]):
    """The base class of wrappers. What a subclass doesn't override goes to the wrapped `env`.

    One that changes the actions or the observations gives its own types as the three parameters.

    Args:
        env: An environment in the parallel form, or another wrapper.

    Raises:
        TaskError: `env` is in another form.
    """

    env: TeamEnv
    """What it wraps. Another wrapper has the same methods, so it passes for an environment."""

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

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> StartT:  # type: ignore[override]
        """Start an episode, as `TeamEnv.reset` does. A wrapper may change the observations."""
        return cast(StartT, self.env.reset(seed=seed, options=options))

    def step(self, actions: Mapping[str, ActionT]) -> OutcomeT:  # type: ignore[override]
        """Play a step, as `TeamEnv.step` does. A wrapper may take other actions."""
        return cast(OutcomeT, self.env.step(cast(Mapping[str, Action], actions)))

    async def areset(
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> StartT:
        """This wrapper's `reset`, awaitable."""
        return await awaiting.in_thread(lambda: self.reset(seed=seed, options=options))

    async def astep(self, actions: Mapping[str, ActionT]) -> OutcomeT:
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


def unwrap(env: TeamEnv | TeamWrapper[ActionT, StartT, OutcomeT]) -> TeamEnv:
    """The environment inside all the wrappers."""
    inner = env.unwrapped
    assert isinstance(inner, TeamEnv)
    return inner
