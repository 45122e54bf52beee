"""The recipe behind `teamgym train grpo`."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub.constants
import torch
from datasets.arrow_dataset import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, TrainerCallback
from trl import chat_template_utils as templates
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from teamgym.baselines.grpo import warm_up
from teamgym.baselines.grpo.chat import RecipeCodec
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.grpo.team import TeamTrainer
from teamgym.baselines.runner import event_files
from teamgym.envs.base import actions
from teamgym.errors import TaskError
from teamgym.policy import call
from teamgym.sandbox import Limits
from teamgym.wrappers.base import unwrap
from teamgym.wrappers.trl import TRLSeat

_SAVE_EVERY = 25


@dataclass(frozen=True)
class Update:
    """What one GRPO update was trained on, and the size of its gradient."""

    step: int
    rewards: list[list[float]]
    """The returns that were compared: a list for each group and each seat that the model played."""
    calls: list[dict[str, Any]]
    """The model's tool calls that reached an environment."""
    grad_norm: float


def train(
    out: str | os.PathLike[str],
    recipe: GRPORecipe,
    *,
    on_update: Callable[[Update], object] = lambda _: None,
    on_note: Callable[[str], object] = lambda _: None,
) -> list[Update]:
    """Fine-tune a model, and leave it in `out/model`.

    Args:
        out: A new or empty folder.
        recipe: The run's settings.
        on_update: Called after each update.
        on_note: Called with remarks for the user.

    Returns:
        Every update, in order.

    Raises:
        TaskError: The recipe, the model or the folder can't be used.
    """
    recipe.check()
    folder = Path(out)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TaskError(f"Cannot train into {folder}: it exists and is not an empty folder.")
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL would report each run.
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    tokenizer = _load(AutoTokenizer, recipe.model)
    if _enable_tool_calls(tokenizer):
        on_note("TRL can't read tool calls in this model's chat template, so it gets Qwen 2.5's.")
    model = _load(AutoModelForCausalLM, recipe.model, dtype=torch.float32)
    chat = RecipeCodec(tokenizer, recipe, model.config.get_text_config().max_position_embeddings)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TaskError(f"Cannot train into {folder}: {error.strerror}.") from None
    if recipe.warm_up:
        losses = warm_up.imitate(model, chat, folder / "warm", _hardware_settings(recipe))
        on_note(f"Warmed up: the loss went from {losses[0]:.2f} to {losses[-1]:.2f}.")
        model = _load(AutoModelForCausalLM, str(folder / "warm"), dtype=torch.float32)
    updates: list[Update] = []
    if recipe.steps:
        with contextlib.ExitStack() as stack:
            trainer = _trainer(model, chat, folder, stack)
            trainer.remove_callback(PrinterCallback)
            trainer.add_callback(_ReportUpdates(trainer, updates, on_update))
            trainer.train()
    for part in (model, tokenizer):
        part.save_pretrained(folder / "model")
    return updates


def _load(kind: Any, name: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise TaskError(f"Cannot load the model {name!r}: {error}") from error


def _enable_tool_calls(tokenizer: Any) -> bool:
    """Make tool calls readable. Returns whether that took another chat template."""
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    with contextlib.suppress(ValueError):
        if tokenizer.chat_template and templates.supports_tool_calling(tokenizer):
            if getattr(tokenizer, "response_template", None) is None:
                templates.add_response_schema(tokenizer)
            return False
    if tokenizer.eos_token != "<|im_end|>":
        raise TaskError(
            f"TRL can't read tool calls in the chat template of {tokenizer.name_or_path}. Choose "
            "a model that it supports, or one whose turns end with <|im_end|>."
        )
    tokenizer.chat_template = templates.qwen2_5_chat_template
    templates.add_response_schema(tokenizer)
    return True


def _hardware_settings(recipe: GRPORecipe) -> dict[str, Any]:
    """The settings that the warm-up's trainer and GRPO's share."""
    gpu = torch.cuda.is_available()
    return {
        "per_device_train_batch_size": 1,
        "bf16": gpu and torch.cuda.is_bf16_supported(),
        "activation_checkpointing": gpu,
        "dataloader_pin_memory": gpu,
        "seed": recipe.seed,
        "logging_steps": 1,
        "disable_tqdm": True,
    }


def _trainer(model: Any, chat: RecipeCodec, folder: Path, stack: contextlib.ExitStack) -> Any:
    recipe = chat.recipe
    env = recipe.make_env()
    stack.callback(env.close)
    config = GRPOConfig(
        str(folder),
        max_steps=recipe.steps,
        num_generations=recipe.group,
        gradient_accumulation_steps=recipe.group * recipe.groups,
        learning_rate=recipe.learning_rate,
        max_completion_length=recipe.max_completion_length,
        max_tool_calling_iterations=unwrap(env).options.max_turns,
        save_steps=_SAVE_EVERY,
        save_total_limit=1,
        save_only_model=True,
        report_to="tensorboard" if event_files.available() else "none",
        **_hardware_settings(recipe),
    )
    rows = Dataset.from_list([dict(row) for row in recipe.rows()])
    shared: dict[str, Any] = {"args": config, "train_dataset": rows}
    if recipe.all_seats:
        return TeamTrainer(model, env, chat, **shared)
    factory = recipe.factory()

    def make() -> TRLSeat:
        made = factory()
        stack.callback(made.seat.close)  # TRL never closes its environments.
        return made

    return GRPOTrainer(model, processing_class=chat.tokenizer, environment_factory=make, **shared)


class _ReportUpdates(TrainerCallback):
    """Turns each of the trainer's log lines into an `Update`."""

    def __init__(
        self, trainer: Any, updates: list[Update], on_update: Callable[[Update], object]
    ) -> None:
        self._trainer, self._updates, self._on_update = trainer, updates, on_update

    def on_log(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        if "grad_norm" in (logs := more["logs"]):
            if isinstance(self._trainer, TeamTrainer):
                rewards, calls = _team_rewards_and_calls(self._trainer)
            else:
                rewards, calls = _seat_rewards_and_calls(self._trainer)
            self._updates.append(Update(state.global_step, rewards, calls, logs["grad_norm"]))
            self._on_update(self._updates[-1])


def _seat_rewards_and_calls(trainer: Any) -> tuple[list[list[float]], list[dict[str, Any]]]:
    seats, size = trainer.environments, trainer.num_generations
    rewards = [[seat.reward for seat in seats[at : at + size]] for at in range(0, len(seats), size)]
    return rewards, [each for seat in seats for each in seat.calls]


def _team_rewards_and_calls(trainer: TeamTrainer) -> tuple[list[list[float]], list[dict[str, Any]]]:
    seats = [
        [each.agents[agent] for each in group]
        for group in trainer.groups
        for agent in group[0].agents
    ]
    turns = [turn for plays in seats for play in plays for turn in play.turns if turn.sample]
    calls = [each for turn in turns for each in actions.parse(turn.action, Limits())]
    return (
        [[play.reward for play in plays] for plays in seats],
        [call(each.name, **each.arguments) for each in calls if not each.problem],
    )
