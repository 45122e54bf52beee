"""Any environment's tasks and seeds as a verifiers taskset."""

from collections.abc import Iterator
from typing import Any, Literal

import verifiers.v1 as vf
from pydantic import Field, PositiveInt

from teamgym.baselines.experience import EpisodeSource
from teamgym.baselines.llm.policy import SYSTEM


class TeamGymTasksetConfig(vf.TasksetConfig):
    """The settings under `env.taskset`."""

    env: str = "asyncode_v1"
    """A teamgym environment's name, or `module:Class`."""
    split: str = "train"
    """The split whose tasks are played."""
    tasks: list[str] = Field(default_factory=list)
    """Tasks' names, in place of a split."""
    catalogue: str | None = None
    """A folder or an installed package of tasks, in place of the environment's own."""
    seeds: PositiveInt = 1
    """How many seeds each task comes with."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The environment's options."""
    credit: Literal["shapley", "difference"] | None = None
    """How the team's reward is divided. By default every seat gets all of it."""


class EpisodeData(vf.TaskData):
    """All that decides an episode. It has no prompt, since each seat gets a brief of its own."""

    source: EpisodeSource
    task: str
    seed: int


class EpisodeTask(vf.Task[EpisodeData, vf.State, vf.TaskConfig]):
    """One task with one seed. The rollouts of a group share it."""


class TeamGymTaskset(vf.Taskset[EpisodeTask, TeamGymTasksetConfig]):
    """Each task with each seed."""

    @property
    def source(self) -> EpisodeSource:
        """The environment that the settings describe."""
        settings = self.config.model_dump(include=set(EpisodeSource.model_fields))
        return EpisodeSource.parse(settings, "env.taskset")

    def task_names(self) -> list[str]:
        """The tasks that are named, or else those of the split."""
        return self.config.tasks or self.source.split(self.config.split)

    def load(self) -> Iterator[EpisodeTask]:
        """The episodes, in an order in which every task comes before any repeats.

        Raises:
            TaskError: The environment, the split, a task or an option is wrong.
        """
        source = self.source
        for task, seed in source.pairs(self.task_names(), self.config.seeds):
            shown = {"name": f"{task}-seed{seed}", "system_prompt": SYSTEM}
            data = EpisodeData.model_validate(
                shown | {"source": source, "task": task, "seed": seed}
            )
            yield EpisodeTask(data, self.config.task)
