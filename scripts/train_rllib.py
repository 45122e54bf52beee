"""`teamgym train rllib`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym import extras
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName, Settings

if TYPE_CHECKING:
    from teamgym.baselines.rllib.recipe import Iteration


def rllib(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The same command resumes this run.")],
    env: Annotated[str, typer.Option(help="asyncode_v1 or asyncode_v0.")] = "asyncode_v0",
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeat it for more. By default some quick train tasks."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Environment steps in all.")] = 50_000,
    seed: Annotated[int, typer.Option(min=0, help="The training seed.")] = 0,
    drift_seeds: Annotated[
        int,
        typer.Option(
            "--problems", "--drift-seeds", min=1, help="Sets of amendments or renames for a task."
        ),
    ] = 4,
    batch: Annotated[int, typer.Option(min=32, help="Environment steps for each update.")] = 500,
    runners: Annotated[int, typer.Option(min=1, help="Parallel environment runners.")] = 2,
    warm: Annotated[bool, typer.Option(help="Fill the verdict cache first.")] = True,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Learn with PPO whom to tell, and when to work, publish, rework, wait and finish."""
    for extra in ("ray", "train"):
        extras.require(extra, "Training with RLlib")
    from teamgym.baselines.rllib import warming
    from teamgym.baselines.rllib.recipe import PPORecipe, TrainingFolder

    chosen = {"env": env, "drift_seeds": drift_seeds, "seed": seed, "batch": batch}
    if task:
        chosen["tasks"] = task
    recipe = PPORecipe.parse(
        chosen | {"options": terminal.options(settings, sandbox)}, "The recipe"
    )
    recipe.check()
    folder = TrainingFolder(out)
    with folder.claimed(recipe):  # So that a wrong folder is refused before any long wait.
        earlier = folder.history()
    if earlier:
        terminal.out.print(f"Resuming at step {earlier[-1].steps}.")
    elif warm:
        started = time.monotonic()
        warming.warm(recipe, lambda name: terminal.out.print(f"Warmed {terminal.plain(name)}."))
        terminal.out.print(f"Warming took {time.monotonic() - started:.0f} s.")
    from teamgym.baselines.rllib.training import train

    terminal.out.print("  steps  episodes  ADPR  return  entropy  seconds  CPU seconds")
    try:
        train(out, recipe, steps=steps, runners=runners, on_iteration=_show)
    except KeyboardInterrupt:
        terminal.err.print("Stopped. Each update above is saved, and the same command resumes.")
        raise
    terminal.out.print(f"Play it with --policy rllib:{terminal.plain(out)}", soft_wrap=True)


def _show(it: "Iteration") -> None:
    ended = "   -       -" if it.adpr is None else f"{it.adpr:4.2f}  {it.mean_return:6.2f}"
    terminal.out.print(
        f"{it.steps:7}  {it.episodes:8}  {ended}  {it.entropy:7.2f}  {it.seconds:7.0f}  "
        f"{it.cpu_seconds:11.0f}"
    )
