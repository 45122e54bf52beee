"""`teamgym train grpo`."""

import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym import extras
from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName, Settings

if TYPE_CHECKING:
    from teamgym.baselines.grpo.training import Update


def grpo(
    model: Annotated[str, typer.Option(metavar="NAME", help="On the Hub, or a folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="New or empty.")] = Path("runs/grpo"),
    env: Annotated[
        str, typer.Option(help="asyncode, swecraft, icae, asuka or module:Class.")
    ] = "asyncode",
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for more. By default the train split."),
    ] = None,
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
    steps: Annotated[int, typer.Option(help="GRPO updates.")] = 100,
    group: Annotated[int, typer.Option(help="Episodes that share a task and a seed.")] = 8,
    groups: Annotated[int, typer.Option(help="Groups in each update.")] = 1,
    learning_rate: Annotated[float, typer.Option(help="GRPO's.")] = 1e-6,
    max_completion_length: Annotated[
        int, typer.Option(help="Tokens after the brief. With --all-seats, in one reply.")
    ] = 4096,
    warm_up: Annotated[int, typer.Option(help="Updates that imitate the oracle first.")] = 0,
    seed: Annotated[int, typer.Option(help="The training seed.")] = 0,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Fine-tune a language model with TRL's GRPO, in one seat or in all."""
    extras.require("trl", "Fine-tuning")
    from teamgym.baselines.grpo.recipe import GRPORecipe

    if all_seats and (agent or teammates):
        raise TaskError("With --all-seats the model plays everyone: drop --agent and --teammates.")
    chosen = {
        "model": model,
        "env": env,
        "tasks": task,
        "options": terminal.options(settings, sandbox),
        "all_seats": all_seats,
        "agent": agent,
        "teammates": teammates,
        "credit": credit,
        "tools": tool,
        "steps": steps,
        "group": group,
        "groups": groups,
        "learning_rate": learning_rate,
        "max_completion_length": max_completion_length,
        "warm_up": warm_up,
        "seed": seed,
    }
    recipe = GRPORecipe.parse({k: v for k, v in chosen.items() if v is not None}, "The recipe")
    recipe.check()  # Before the slow imports.
    from teamgym.baselines.grpo.training import train

    updates = train(out, recipe, on_update=_show, on_note=terminal.out.print)
    if updates and not any(update.calls for update in updates):
        terminal.out.print("The model called no tool, so it had nothing to learn. Try --warm-up.")
    terminal.out.print(f"The model is in {terminal.plain(out / 'model')}", soft_wrap=True)


def _show(update: "Update") -> None:
    returns = [reward for group in update.rewards for reward in group]
    terminal.out.print(
        f"Update {update.step}: return {statistics.fmean(returns):.3f} "
        f"({min(returns):.3f} to {max(returns):.3f}), {len(update.calls)} calls, "
        f"gradient norm {update.grad_norm:.3g}"
    )
