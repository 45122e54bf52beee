"""The folder of a run, which holds all that resuming it takes."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import filelock

from teamgym.baselines.grpo.progress import Evaluation, Update
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.envs.base.options import MACHINE_OPTIONS
from teamgym.errors import TaskError
from teamgym.schema import check_format, read_data, read_text

R = TypeVar("R", Update, Evaluation)

FORMAT = 1

_MAY_CHANGE = ("server", "save_every", "micro_batch")
"""The settings that a resumed run may have otherwise."""
_LOGS = {Update: "updates.jsonl", Evaluation: "held_out.jsonl"}
_LOCK = ".lock"


class RunFolder:
    """A run's settings, its logs, its warm-up and its checkpoints."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.warm = self.path / "warm"
        """It appears only once it is whole."""

    @contextlib.contextmanager
    def claim(self, recipe: GRPORecipe) -> Iterator[None]:
        """Begin a run or take one up again, and keep other commands out meanwhile.

        Raises:
            TaskError: The folder holds something else, is in use, or has a run with other settings.
        """
        stored = self.path / "recipe.json"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            if not stored.exists() and any(each.name != _LOCK for each in self.path.iterdir()):
                raise FileExistsError
            held = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except FileExistsError:
            problem = "it holds no run to resume, and is not an empty folder"
            raise TaskError(f"Cannot train into {self.path}: {problem}.") from None
        except filelock.Timeout:
            raise TaskError(f"Another command is training into {self.path}.") from None
        except OSError as error:
            raise TaskError(f"Cannot train into {self.path}: {error.strerror}.") from None
        with held:
            # A run that failed before it saved anything may start again with mended settings.
            if self.checkpoint() or self.warm.exists() or (self.path / "model").exists():
                self._check_same(_read_recipe(stored), recipe)
            settings = {"format": FORMAT} | recipe.model_dump(mode="json")
            _replace(stored, json.dumps(settings, indent=2) + "\n")
            self._forget_unsaved()
            yield

    def checkpoint(self) -> Path | None:
        """The latest checkpoint that is whole. transformers writes its state file last."""
        whole = {}
        for state in self.path.glob("checkpoint-*/trainer_state.json"):
            with contextlib.suppress(ValueError, KeyError):
                whole[json.loads(state.read_text())["global_step"]] = state.parent
        return whole[max(whole)] if whole else None

    @property
    def saved_step(self) -> int:
        """The updates that the latest checkpoint holds."""
        checkpoint = self.checkpoint()
        return int(checkpoint.name.removeprefix("checkpoint-")) if checkpoint else 0

    def add(self, record: Update | Evaluation) -> None:
        """Append an update or an evaluation to its log."""
        with (self.path / _LOGS[type(record)]).open("a", encoding="utf-8") as log:
            log.write(_line(record))

    def read(self, kind: type[R]) -> list[R]:
        """The updates or the evaluations so far.

        Raises:
            TaskError: The log is damaged.
        """
        path = self.path / _LOGS[kind]
        lines = (
            read_text(path).split("\n")[:-1] if path.exists() else []
        )  # A kill may cut the last.
        unstored: dict[str, Any] = {"calls": []} if kind is Update else {}
        try:
            return [kind(**json.loads(line), **unstored) for line in lines]
        except (ValueError, TypeError) as error:
            raise TaskError(f"{path} is damaged ({error}). Delete it to go on without.") from None

    def _forget_unsaved(self) -> None:
        """Updates after the checkpoint will be made again, so they leave the logs."""
        step = self.saved_step if self.checkpoint() else -1
        for name, records in (
            (_LOGS[Update], self.read(Update)),
            (_LOGS[Evaluation], self.read(Evaluation)),
        ):
            if (self.path / name).exists():
                _replace(self.path / name, "".join(_line(r) for r in records if r.step <= step))

    def _check_same(self, old: GRPORecipe, new: GRPORecipe) -> None:
        before, now = _fixed_settings(old), _fixed_settings(new)
        if changed := [f"{key}={before[key]!r:.80}" for key in now if before[key] != now[key]]:
            raise TaskError(
                f"The run in {self.path} has {', '.join(changed)}. Resume it with those settings, "
                "or train into another folder."
            )


def _read_recipe(path: Path) -> GRPORecipe:
    settings = read_data(path)
    if isinstance(settings, dict):
        check_format(settings.pop("format", FORMAT), FORMAT, path)
    return GRPORecipe.parse(settings, path)


def _fixed_settings(recipe: GRPORecipe) -> dict[str, Any]:
    settings = recipe.model_dump(mode="json", exclude=set(_MAY_CHANGE))
    options = {k: v for k, v in settings["options"].items() if k not in MACHINE_OPTIONS}
    return settings | {"options": options}


def _line(record: Update | Evaluation) -> str:
    fields = {each.name: getattr(record, each.name) for each in dataclasses.fields(record)}
    fields.pop("calls", None)
    return json.dumps(fields) + "\n"


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
