"""The episodes that a trainer draws from, as plain data that it can send to its workers."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from teamgym import registry
from teamgym.envs.base import players
from teamgym.envs.base.players import Players
from teamgym.errors import TaskError
from teamgym.schema import Model
from teamgym.wrappers.base import AnyTeamEnv, unwrap
from teamgym.wrappers.credit import Credit


class EpisodeSource(Model):
    """An environment and its settings. With a task and a seed, it decides an episode."""

    env: str = "asyncode_v1"
    """A name, or `module:Class`."""
    catalogue: str | None = None
    """A folder or an installed package of tasks, in place of the environment's own."""
    options: dict[str, Any] = Field(default_factory=dict)
    credit: Literal["shapley", "difference"] | None = None
    """How `Credit` divides the team's reward. By default every seat gets all of it."""

    def split(self, name: str) -> list[str]:
        """The names of a split's tasks.

        Raises:
            TaskError: The environment, the catalogue or the split is unknown.
        """
        return registry.environment(self.env).catalogue.at(self.catalogue).names(name)

    def make(self, tasks: str | Sequence[str]) -> AnyTeamEnv:
        """A new environment over `tasks`. It starts no sandbox until it is reset.

        Raises:
            TaskError: The environment, a task or an option is wrong.
        """
        kind = registry.environment(self.env)
        env: AnyTeamEnv = kind(tasks, catalogue=self.catalogue, **self.options)
        return Credit(env, self.credit, at_end=True) if self.credit else env

    def pairs(
        self, tasks: Sequence[str], seeds: int, teammates: Players | None = None
    ) -> list[tuple[str, int]]:
        """Each task with each seed from 0, ordered so that every task comes before any repeats.

        The settings are checked here, since a worker's error reaches the user late or never.

        Raises:
            TaskError: A task, an option, or a seat or policy of `teammates` is wrong.
        """
        if seeds < 1:
            raise TaskError(f"`seeds` must be at least 1, not {seeds}.")
        players.check(unwrap(self.make(tasks)), teammates or {})
        return [(task, seed) for seed in range(seeds) for task in tasks]
