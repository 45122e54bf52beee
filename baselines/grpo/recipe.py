"""The settings of a fine-tuning run."""

import math
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from teamgym import registry
from teamgym.baselines.llm.policy import SYSTEM
from teamgym.envs.base import players
from teamgym.errors import TaskError
from teamgym.schema import Model
from teamgym.wrappers import trl
from teamgym.wrappers.base import AnyTeamEnv, unwrap
from teamgym.wrappers.credit import Credit


class GRPORecipe(Model):
    """Which model is fine-tuned, on which tasks, and how."""

    model: str = Field(min_length=1)
    """A name on the Hugging Face Hub, or a folder."""
    env: str = "asyncode"
    tasks: tuple[str, ...] = ()
    """By default the environment's `train` split, or without one its default task."""
    options: dict[str, Any] = Field(default_factory=dict)
    all_seats: bool = False
    """Whether the model plays the whole team. Otherwise it plays `agent` beside `teammates`."""
    agent: str = "dev_0"
    teammates: str = "oracle"
    credit: Literal["shapley", "difference"] | None = None
    """How `Credit` divides the team's reward. By default every seat gets all of it."""
    tools: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The tools that the prompt shows. By default, all."""
    system: str = SYSTEM
    steps: NonNegativeInt = 100
    """GRPO updates."""
    group: int = Field(default=8, ge=2)
    """Episodes that share a task and a seed."""
    groups: PositiveInt = 1
    """Groups in each update."""
    learning_rate: PositiveFloat = 1e-6
    max_completion_length: PositiveInt = 4096
    """With one seat, tokens after the brief, results included. With all, tokens in one reply."""
    warm_up: NonNegativeInt = 0
    """Supervised updates on the teacher's transcripts, before GRPO."""
    warm_up_rate: PositiveFloat = 1e-4
    teacher: str = "oracle"
    seed: NonNegativeInt = 0

    def task_names(self) -> list[str]:
        """The tasks to train on, with the default filled in."""
        env = registry.environment(self.env)
        names = self.tasks or [
            name for name, row in env.catalogue.summaries().items() if row["split"] == "train"
        ]
        return list(names) or [env.default_task]

    def make_env(self) -> AnyTeamEnv:
        """A new environment over those tasks, inside `Credit` if `credit` is set."""
        env: AnyTeamEnv = registry.environment(self.env)(self.task_names(), **self.options)
        return Credit(env, self.credit, at_end=True) if self.credit else env

    def factory(self) -> type[trl.TRLSeat]:
        """The `environment_factory` with which TRL trains one seat."""
        return trl.environment_factory(
            self.make_env, agent=self.agent, teammates=self.teammates, tools=self.tools
        )

    def rows(self) -> list[trl.DataRow]:
        """The data set: enough rows that no task comes twice with one seed."""
        tasks = self.task_names()
        seeds = math.ceil(max(self.steps, 1) * self.groups / len(tasks))
        return trl.rows(tasks, range(self.seed * seeds, (self.seed + 1) * seeds), self.system)

    def check(self) -> None:
        """Check the settings without loading the model or starting a sandbox.

        Raises:
            TaskError: The model's folder, a task, an option, a seat, a policy or a tool is wrong.
        """
        folder = Path(self.model)
        if folder.is_dir() and not (folder / "config.json").exists():
            hint = f" Did you mean {folder / 'model'}?" if (folder / "model").is_dir() else ""
            raise TaskError(f"{folder} holds no model: it has no config.json.{hint}")
        if not folder.exists() and (folder.is_absolute() or len(folder.parts) > 2):
            raise TaskError(f"There is no folder {folder}, and that is no name on the Hub.")
        env = unwrap(self.make_env())
        players.check(env, self.teacher)
        if self.all_seats:
            trl.offered([t for agent in env.possible_agents for t in env.tools(agent)], self.tools)
            return
        self.factory()
        for task in env.tasks:
            if self.agent not in env.new_episode(task).team():
                raise TaskError(f"The task {task.name} has no {self.agent}. Name tasks that do.")


Recipe = GRPORecipe
"""The name that release 0.1 gave it."""
