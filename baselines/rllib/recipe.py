"""The settings of a training run, and the folder that holds one."""

import contextlib
import csv
import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from teamgym import folders, registry
from teamgym.baselines.rllib import network
from teamgym.errors import TaskError
from teamgym.schema import Model, check_format, read_document
from teamgym.wrappers.coordination import Coordination
from teamgym.wrappers.coordination.games import GAMES

FORMAT = 1
STEPS = 50_000
TASKS = (
    *("case-converter", "dictdiffer-trio", "colorlog", "deepmerge", "smmap", "pyotp-trio"),
    *("dpath", "case-converter-trio", "pyee", "pyotp", "whatthepatch", "smmap-trio"),
)
"""Driftable tasks of the `train` split whose tests are quick. They include a chain of three
agents, and a pair that use each other's names."""
RELAY_TASKS = (
    *("deepmerge", "case-converter-quartet", "deepmerge-trio", "deepmerge-quartet"),
    *("case-converter", "case-converter-trio", "flatten-dict-trio", "url-normalize-quartet"),
)
"""Those for `asyncode_v1`: quick tasks of the `train` split, with teams of two, three and four."""


class PPORecipe(Model):
    """Which tasks the coordination game is trained on, and how."""

    format: int = FORMAT
    env: Literal["asyncode_v0", "asyncode_v1"] = "asyncode_v0"
    tasks: tuple[str, ...] = Field(default=TASKS, min_length=1)
    """By default `TASKS`, or `RELAY_TASKS` on `asyncode_v1`."""
    drift_seeds: PositiveInt = 4
    """How many different sets of amendments, or of renames, each task is played with."""
    seed: NonNegativeInt = 0
    batch: int = Field(default=500, ge=32)
    """Environment steps between updates."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Options of the environment, in place of the game's own."""

    @model_validator(mode="before")
    @classmethod
    def _choose_tasks(cls, data: dict[str, Any]) -> dict[str, Any]:
        return {"tasks": RELAY_TASKS} | data if data.get("env") == "asyncode_v1" else data

    @model_validator(mode="after")
    def _check_format(self) -> Self:
        check_format(self.format, FORMAT, "The training run")
        return self

    @property
    def env_options(self) -> dict[str, Any]:
        """The options of the environment under the game."""
        game = GAMES[self.env]
        return {**game.options, game.draws_option: self.drift_seeds, **self.options}

    @property
    def resets(self) -> tuple[dict[str, int], ...]:
        """Options for `reset`, of which each training episode draws one.

        With four amendments, one message seldom completes a dependency, and PPO learns to keep
        silent. With one, it always does.
        """
        if self.env == "asyncode_v0" or "amendments" in self.options:
            return ({},)
        return tuple({"amendments": count} for count in (1, 1, 2, 4))

    def check(self) -> None:
        """Check the settings without starting anything.

        Raises:
            TaskError: The game can't be played with one of the tasks or options.
        """
        Coordination(registry.environment(self.env)(self.tasks, **self.env_options))


Recipe = PPORecipe
"""The name that release 0.1 gave it."""


class Iteration(Model):
    """One batch and one update. Steps and times count from the start of the run."""

    steps: int
    episodes: int
    adpr: float | None
    mean_return: float | None
    entropy: float
    seconds: float
    cpu_seconds: float
    """Of all the run's processes: Ray's, the runners' and the sandboxes'."""
    env_cpu_seconds: float
    """The part spent in the environments and their sandboxes."""
    rllib_cpu_seconds: float
    """The part spent by the learner, and by the runners outside the environments."""


class _StoredHistory(Model):
    iterations: tuple[Iteration, ...]


class TrainingFolder:
    """A run's folder: its recipe, its latest checkpoint, its policy and its progress.

    A checkpoint appears whole or not at all, so a run can be killed at any time.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextlib.contextmanager
    def claimed(self, recipe: PPORecipe) -> Iterator[None]:
        """Lock the folder, and store `recipe` in it or check that it is the stored one.

        Raises:
            TaskError: The folder is in use, or holds another recipe or other files.
        """
        stored = self.path / "recipe.json"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise TaskError(f"Cannot train into {self.path}: {error.strerror}.") from None
        with contextlib.ExitStack() as stack:
            stack.callback(os.close, lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise TaskError(f"Another training is using {self.path}.") from None
            if stored.exists():
                before = dict(read_document(stored, PPORecipe))
                if differing := [key for key, value in recipe if before[key] != value]:
                    was = ", ".join(f"{key}={before[key]!r}" for key in differing)
                    raise TaskError(f"{self.path} holds a run with {was}. Use another folder.")
            elif any(self.path.iterdir()):
                raise TaskError(f"{self.path} is not empty, and holds no training run.")
            else:
                stored.write_text(recipe.model_dump_json(indent=2), encoding="utf-8")
            yield

    def checkpoint(self) -> Path | None:
        """The latest checkpoint's folder, if there is one."""
        return max(self.path.glob("checkpoints/[0-9]*"), default=None)

    def history(self) -> list[Iteration]:
        """The iterations up to the latest checkpoint."""
        latest = self.checkpoint()
        return (
            [*read_document(latest / "progress.json", _StoredHistory).iterations] if latest else []
        )

    def save(
        self, history: Sequence[Iteration], policy: network.Network, dump: Callable[[str], object]
    ) -> None:
        """Replace the checkpoint. `dump` writes RLlib's own state into a given folder."""
        earlier, draft = self.checkpoint(), self.path.resolve() / "checkpoints" / "draft"
        folders.remove(draft)
        dump(str(draft))
        (draft / "progress.json").write_text(
            _StoredHistory(iterations=tuple(history)).model_dump_json()
        )
        (draft / network.FILENAME).write_text(policy.model_dump_json())
        with open(draft / "progress.csv", "w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(Iteration.model_fields))
            writer.writeheader()
            writer.writerows(map(dict, history))
        latest = draft.rename(draft.with_name(f"{history[-1].steps:09d}"))
        for name in (network.FILENAME, "progress.csv"):
            (latest / name).replace(self.path / name)
        if earlier:
            folders.remove(earlier)
