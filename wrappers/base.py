"""What wrappers of a whole team share."""

from typing import Any, Self, TypeAlias

from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers.base_parallel import BaseParallelWrapper

from teamgym.envs.base import TeamEnv
from teamgym.errors import TaskError


class TeamWrapper(BaseParallelWrapper[str, Any, Any]):
    """Passes on whatever it doesn't change, teamgym's own methods included."""

    env: Any

    def __init__(self, env: "AnyTeamEnv") -> None:
        if not isinstance(env, ParallelEnv):
            raise TaskError(f"{type(self).__name__} wraps the parallel form: use parallel_env().")
        super().__init__(env)

    @property
    def max_cycles(self) -> int:
        return int(self.env.max_cycles)

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.env.max_cycles = value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


AnyTeamEnv: TypeAlias = TeamEnv | TeamWrapper


def unwrap(env: AnyTeamEnv) -> TeamEnv:
    inner = env.unwrapped
    assert isinstance(inner, TeamEnv)
    return inner
