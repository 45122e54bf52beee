"""`teamgym replay`."""

from pathlib import Path
from typing import Annotated

import typer

from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName, Settings


def replay(
    trajectory: Annotated[Path, typer.Argument(help="A file that `teamgym run` wrote.")],
    env: Annotated[str | None, typer.Option(help="One of your own, as module:Class.")] = None,
    task: Annotated[str | None, typer.Option(help="The task's folder, if it has moved.")] = None,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Run a trajectory's actions again. Exits with 1 at the first tree or reward that differs."""
    from teamgym import baselines
    from teamgym.wrappers.trajectory import Trajectory

    recorded = Trajectory.read(trajectory)
    options = terminal.options(settings, sandbox)
    difference = baselines.replay(recorded, environment=env, task=task, **options)
    if difference:
        terminal.out.print(terminal.plain(f"First difference: {difference}"), soft_wrap=True)
        raise typer.Exit(1)
    terminal.out.print(f"Trees and rewards match in all {len(recorded.steps)} steps.")
    if not recorded.is_complete():
        terminal.out.print("The recording stops before the episode's end.")
