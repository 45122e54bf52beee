"""`teamgym train grpo`."""

import os
import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym import extras
from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import Catalogue, SandboxName, Settings

if TYPE_CHECKING:
    from teamgym.baselines.grpo.progress import Evaluation, Update


def grpo(
    model: Annotated[str, typer.Option(metavar="NAME", help="On the Hub, or a folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="New, or a run to resume.")] = Path(
        "runs/grpo"
    ),
    env: Annotated[
        str, typer.Option(help="An environment's name, or module:Class.")
    ] = "asyncode_v1",
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for more. By default the train split."),
    ] = None,
    catalogue: Catalogue = None,
    dial: Annotated[bool, typer.Option(help="Start easy, and get harder with success.")] = True,
    all_seats: Annotated[bool, typer.Option("--all-seats", help="Play the whole team.")] = False,
    agent: Annotated[str | None, typer.Option(help="The model's seat. By default dev_0.")] = None,
    teammates: Annotated[
        str | None, typer.Option(metavar="POLICY", help="The other seats. By default oracle.")
    ] = None,
    credit: Annotated[
        str | None, typer.Option(help="Divide the team's reward: shapley or difference.")
    ] = None,
    tool: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show only this tool. Repeat it for more."),
    ] = None,
    list_tools: Annotated[
        bool, typer.Option(help="Without the list, the warm-up has to teach the tools.")
    ] = True,
    system: Annotated[str | None, typer.Option(metavar="TEXT", help="The system prompt.")] = None,
    steps: Annotated[int, typer.Option(help="GRPO updates.")] = 100,
    group: Annotated[int, typer.Option(help="Episodes that share a task and a seed.")] = 8,
    groups: Annotated[int, typer.Option(help="Groups in each update.")] = 1,
    learning_rate: Annotated[
        float | None, typer.Option(help="GRPO's. By default 1e-6, and with --lora 1e-5.")
    ] = None,
    kl: Annotated[float, typer.Option(help="The weight of the KL term.")] = 0.0,
    lora: Annotated[
        int, typer.Option(metavar="RANK", help="Train an adapter, and not all weights.")
    ] = 0,
    bf16: Annotated[
        bool | None, typer.Option("--bf16/--no-bf16", help="By default, where a GPU has it.")
    ] = None,
    micro_batch: Annotated[int, typer.Option(help="Sequences in one forward pass.")] = 1,
    server: Annotated[
        str | None, typer.Option(metavar="URL", help="Sample from this vLLM server.")
    ] = None,
    max_completion_length: Annotated[
        int, typer.Option(help="Tokens after the brief. With --all-seats, in one reply.")
    ] = 4096,
    warm_up: Annotated[int, typer.Option(help="Updates that imitate the teacher first.")] = 0,
    warm_up_rate: Annotated[float, typer.Option(help="The warm-up's learning rate.")] = 1e-4,
    teacher: Annotated[str, typer.Option(metavar="POLICY", help="Whom to imitate.")] = "oracle",
    save_every: Annotated[int, typer.Option(help="Updates between checkpoints.")] = 25,
    held_out: Annotated[
        int, typer.Option(help="Episodes on unseen seeds, at the start and each checkpoint.")
    ] = 0,
    seed: Annotated[int, typer.Option(help="The training seed.")] = 0,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Fine-tune a language model with TRL's GRPO, in one seat or in all. Repeat it to resume."""
    extras.require("trl", "Fine-tuning")
    from teamgym.baselines.grpo.recipe import GRPORecipe

    if all_seats and (agent or teammates):
        raise TaskError("With --all-seats the model plays everyone: drop --agent and --teammates.")
    chosen = {
        "model": model,
        "env": env,
        "tasks": task,
        "catalogue": None if catalogue is None else str(catalogue),
        "dial": None if dial else (),
        "options": terminal.options(settings, sandbox),
        "all_seats": all_seats,
        "agent": agent,
        "teammates": teammates,
        "credit": credit,
        "tools": tool,
        "list_tools": list_tools,
        "system": system,
        "steps": steps,
        "group": group,
        "groups": groups,
        "learning_rate": learning_rate,
        "kl": kl,
        "lora": lora,
        "bf16": bf16,
        "micro_batch": micro_batch,
        "server": server,
        "max_completion_length": max_completion_length,
        "warm_up": warm_up,
        "warm_up_rate": warm_up_rate,
        "teacher": teacher,
        "save_every": save_every,
        "held_out": held_out,
        "seed": seed,
    }
    recipe = GRPORecipe.parse({k: v for k, v in chosen.items() if v is not None}, "The recipe")
    recipe.check()  # Before the slow imports.
    from teamgym.baselines.grpo.training import train

    shown: list[Update] = []

    def show(update: "Update") -> None:
        shown.append(update)
        _show_update(update)

    train(out, recipe, on_update=show, on_note=terminal.out.print, on_evaluation=_show_held_out)
    if os.environ.get("RANK", "0") != "0":
        return
    if shown and not any(update.calls or update.grad_norm for update in shown):
        advice = f"a longer --warm-up than {recipe.warm_up}" if recipe.warm_up else "--warm-up"
        terminal.out.print(f"The model called no tool, so it had nothing to learn. Try {advice}.")
    terminal.out.print(f"The model is in {terminal.plain(out / 'model')}", soft_wrap=True)


def _show_update(update: "Update") -> None:
    returns = [reward for group in update.rewards for reward in group]
    parts = [
        f"return {statistics.fmean(returns):.3f} ({min(returns):.3f} to {max(returns):.3f})",
        f"{len(update.calls)} calls",
        f"gradient norm {update.grad_norm:.3g}",
    ]
    if update.kl is not None:
        parts.append(f"KL {update.kl:.3g}")
    parts += [f"{name}={value}" for name, value in update.level.items()]
    line = f"Update {update.step}: {', '.join(parts)}"
    if update.faults:
        line += f". Episodes dropped: {len(update.faults)}. {update.faults[0]}"
    terminal.out.print(terminal.plain(line), soft_wrap=True)


def _show_held_out(evaluation: "Evaluation") -> None:
    returns = evaluation.returns
    terminal.out.print(
        f"Held out, after update {evaluation.step}: return {statistics.fmean(returns):.3f} "
        f"in {len(returns)} episodes"
    )
