"""The recipe behind `teamgym train grpo`."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import huggingface_hub.constants
import torch
from accelerate import PartialState
from datasets.arrow_dataset import Dataset
from transformers import PrinterCallback, TrainingArguments
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from teamgym.baselines.grpo import models, playing, warm_up
from teamgym.baselines.grpo.chat import RecipeCodec
from teamgym.baselines.grpo.dial import Dial
from teamgym.baselines.grpo.progress import Evaluation, Update
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.grpo.reporting import EvaluateAtCheckpoints, Reporter
from teamgym.baselines.grpo.run_folder import RunFolder
from teamgym.baselines.grpo.server import SamplingServer
from teamgym.baselines.grpo.team import TeamTrainer
from teamgym.baselines.runner import event_files
from teamgym.errors import InfrastructureError, TaskError
from teamgym.wrappers.base import unwrap
from teamgym.wrappers.trl import TRLSeat

__all__ = ["Evaluation", "Update", "train"]

_PATIENCE = 12 * 3600
"""Seconds that a process waits for the others, whose episodes may be long."""


def train(
    out: str | os.PathLike[str],
    recipe: GRPORecipe,
    *,
    on_update: Callable[[Update], object] = lambda _: None,
    on_note: Callable[[str], object] = lambda _: None,
    on_evaluation: Callable[[Evaluation], object] = lambda _: None,
) -> list[Update]:
    """Fine-tune a model, and leave it in `out/model`.

    Under `torchrun` every process calls this, and the first alone calls the callbacks.

    Args:
        out: A new or empty folder, or that of a run with this recipe, which is then resumed.
        recipe: The run's settings.
        on_update: Called after each update.
        on_note: Called with remarks for the user.
        on_evaluation: Called after each play of the held-out seeds.

    Returns:
        Every update, in order. Those from before a resumption have no `calls`.

    Raises:
        TaskError: The recipe, the model or the folder can't be used.
        InfrastructureError: The server failed, or most of an update's episodes did.
    """
    recipe.check()
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL would report each run.
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    folder, settings = RunFolder(out), _shared_settings(recipe)
    machine = TrainingArguments(str(folder.path), **settings)  # This joins the processes.
    _check_division(recipe, machine.world_size)
    is_first = machine.process_index == 0
    note = on_note if is_first else lambda _: None
    server = SamplingServer(recipe.server, folder.path / "served") if recipe.server else None
    if server:
        server.models()  # A wrong URL is told before a long warm-up.
    tokenizer, has_new_template = models.load_tokenizer(recipe.model)
    if has_new_template:
        note("TRL can't read tool calls in this model's chat template, so it gets Qwen 2.5's.")

    with contextlib.ExitStack() as stack:
        if is_first:
            stack.enter_context(folder.claim(recipe))
        PartialState().wait_for_everyone()
        model, chat = _warmed_up(recipe, tokenizer, folder, note)
        updates, dial = folder.read(Update), Dial(recipe.levels())
        for update in updates:
            dial.record(update.solved, update.played)

        def report(record: Update | Evaluation) -> None:
            if isinstance(record, Update):
                updates.append(record)
            if not is_first:
                return
            folder.add(record)
            if isinstance(record, Update):
                on_update(record)
            else:
                on_evaluation(record)

        if recipe.steps:
            checkpoint = folder.checkpoint()
            if checkpoint:
                note(f"Resuming after update {folder.saved_step} of {recipe.steps}.")
            if server and is_first:
                stack.callback(_unload, server)
            trainer = _trainer(model, chat, dial, server, folder, machine.world_size, stack)
            trainer.remove_callback(PrinterCallback)
            trainer.add_callback(Reporter(trainer, dial, report))
            trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
        if is_first:
            models.save(model, tokenizer, recipe, folder.path)
    return updates


def _shared_settings(recipe: GRPORecipe) -> dict[str, Any]:
    """The settings that the warm-up's trainer and GRPO's share."""
    gpu = torch.cuda.is_available()
    return {
        "per_device_train_batch_size": 1,
        "bf16": models.uses_bf16(recipe),
        "use_cpu": not torch.accelerator.is_available(),
        "activation_checkpointing": gpu,
        "dataloader_pin_memory": gpu,
        "ddp_find_unused_parameters": False,
        "ddp_timeout": _PATIENCE,
        "seed": recipe.seed,
        "logging_steps": 1,
        "disable_tqdm": True,
    }


def _check_division(recipe: GRPORecipe, processes: int) -> None:
    if recipe.all_seats and recipe.groups % processes:
        raise TaskError(
            f"Each process plays whole groups: make `groups` a multiple of {processes}."
        )
    if recipe.group * recipe.groups % processes:
        raise TaskError(f"Make `group` times `groups` a multiple of the {processes} processes.")


def _warmed_up(
    recipe: GRPORecipe, tokenizer: Any, folder: RunFolder, note: Callable[[str], object]
) -> tuple[Any, RecipeCodec]:
    """The model that GRPO starts from. A warm-up that was finished before is not repeated."""
    is_warm = folder.warm.exists()
    model = models.load_model(recipe, folder.warm if is_warm else None)
    chat = RecipeCodec(tokenizer, recipe, model.config.get_text_config().max_position_embeddings)
    if is_warm or not recipe.warm_up:
        return model, chat
    partial = folder.warm.with_suffix(".partial")
    losses = warm_up.imitate(model, chat, partial, _shared_settings(recipe))
    if PartialState().is_main_process:
        partial.rename(folder.warm)
    PartialState().wait_for_everyone()
    note(f"Warmed up: the loss went from {losses[0]:.2f} to {losses[-1]:.2f}.")
    # TRL loads the KL term's model from where this one was loaded.
    return models.load_model(recipe, folder.warm), chat


def _trainer(
    model: Any,
    chat: RecipeCodec,
    dial: Dial,
    server: SamplingServer | None,
    folder: RunFolder,
    processes: int,
    stack: contextlib.ExitStack,
) -> Any:
    recipe = chat.recipe
    episodes = recipe.group * recipe.groups // processes
    # `TeamTrainer` takes an update's rows at once. TRL's own trainer takes one at a time.
    size = "per_device_train_batch_size" if recipe.all_seats else "gradient_accumulation_steps"
    settings: dict[str, Any] = {**_shared_settings(recipe), size: episodes}
    config = GRPOConfig(
        str(folder.path),
        max_steps=recipe.steps,
        num_generations=recipe.group,
        learning_rate=recipe.learning_rate,
        beta=recipe.kl,
        max_completion_length=recipe.max_completion_length,
        max_tool_calling_iterations=unwrap(recipe.make_env()).options.max_turns,
        save_steps=recipe.save_every,
        save_total_limit=1,
        eval_on_start=bool(recipe.held_out) and not folder.read(Evaluation),
        report_to="tensorboard" if event_files.available() else "none",
        **settings,
    )
    rows = Dataset.from_list([dict(row) for row in recipe.rows()])
    shared: dict[str, Any] = {"args": config, "train_dataset": rows}
    if recipe.all_seats:
        groups = stack.enter_context(contextlib.closing(playing.Groups(recipe, dial)))
        callbacks = [EvaluateAtCheckpoints()] if recipe.held_out else []
        return TeamTrainer(model, groups, chat, server, callbacks=callbacks, **shared)
    factory = recipe.factory(dial)

    def make() -> TRLSeat:
        made = factory()
        stack.callback(made.seat.close)  # TRL never closes its environments.
        return made

    return GRPOTrainer(model, processing_class=chat.tokenizer, environment_factory=make, **shared)


def _unload(server: SamplingServer) -> None:
    with contextlib.suppress(InfrastructureError):  # The server's end may be what ended the run.
        server.unload()
