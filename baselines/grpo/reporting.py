"""Following a trainer: its updates, its evaluations and the dial."""

from collections.abc import Callable
from typing import Any

from accelerate.utils import gather_object
from transformers import TrainerCallback

from teamgym.baselines.grpo.dial import Dial
from teamgym.baselines.grpo.progress import Evaluation, PlayedGroup, Update
from teamgym.baselines.grpo.team import TeamTrainer
from teamgym.wrappers.base import unwrap


class Reporter(TrainerCallback):
    """Reports each update and evaluation before its checkpoint is saved, and turns the dial.

    Every process sees the episodes of all, so their dials agree.
    """

    def __init__(
        self, trainer: Any, dial: Dial, report: Callable[[Update | Evaluation], object]
    ) -> None:
        self._trainer, self._dial, self._report = trainer, dial, report

    def on_log(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        """Make an `Update` of the trainer's line on one."""
        logs = more["logs"]
        if "grad_norm" not in logs:
            return
        trainer = self._trainer
        groups = trainer.played if isinstance(trainer, TeamTrainer) else _one_seat_groups(trainer)
        scores = [score for group in groups for score in group.scores]
        update = Update(
            state.global_step,
            [returns for group in groups for returns in group.returns],
            [each for group in groups for each in group.calls],
            logs["grad_norm"],
            episodes=[f"{group.task}-seed{group.seed}" for group in groups],
            played=len(scores),
            solved=sum(score >= 1 for score in scores),
            faults=[fault for group in groups for fault in group.faults],
            level=self._dial.level,
            kl=logs.get("kl"),
        )
        self._dial.record(update.solved, update.played)
        self._report(update)

    def on_evaluate(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        """Pass the trainer's evaluation on."""
        self._report(self._trainer.evaluation)


class EvaluateAtCheckpoints(TrainerCallback):
    """Has the trainer evaluate wherever it is about to save."""

    def on_step_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        """transformers has decided on saving by now."""
        control.should_evaluate = control.should_save


def _one_seat_groups(trainer: Any) -> list[PlayedGroup]:
    """TRL spreads a group's episodes over the processes, in order."""
    own = []
    for each in trainer.environments:
        env = unwrap(each.seat.env)
        task, seed, score = env.task.name, env.view.seed, env.metrics()["score"]
        own.append(PlayedGroup(task, seed, [[each.reward]], [score], each.calls))
    episodes, size = gather_object(own), trainer.num_generations
    groups = [episodes[first : first + size] for first in range(0, len(episodes), size)]
    return [
        PlayedGroup(
            group[0].task,
            group[0].seed,
            [[each.returns[0][0] for each in group]],
            [each.scores[0] for each in group],
            [made for each in group for made in each.calls],
        )
        for group in groups
    ]
