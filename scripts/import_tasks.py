"""`teamgym tasks import`."""

from pathlib import Path
from typing import Annotated

import typer

from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName

app = typer.Typer(help="Turn another benchmark's tasks into a catalogue.", no_args_is_help=True)


@app.command()
def asyncodebench(
    clone: Annotated[Path, typer.Argument(help="Your clone of AsynCodeBench.")],
    out: Annotated[Path, typer.Option(help="The catalogue's folder. Tasks already there stay.")],
    names: Annotated[
        list[str] | None, typer.Option("--task", help="Only this. Repeatable.")
    ] = None,
    repos: Annotated[
        Path | None,
        typer.Option(
            help="A folder of clones of Commit0's repositories, by name, to use before GitHub.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
    validate: Annotated[
        bool, typer.Option(help="Keep only the tasks that our reference is proved to solve.")
    ] = True,
    sandbox: SandboxName = None,
) -> None:
    """Import AsynCodeBench's tasks for asyncode_v0, and validate them. Exits with 1 if none is."""
    from teamgym.baselines.task_sets import build_checked
    from teamgym.sandbox import backend
    from teamgym.sandbox.pool import Pool
    from teamgym.tasks.asyncode.asyncodebench import importer, records

    entries = {entry.name: entry for entry in records.entries(clone)}
    if absent := set(names or ()) - entries.keys():
        raise TaskError(unknown("task", min(absent), entries))
    chosen_backend = backend(sandbox or "auto")
    _warm_graders = Pool.shared()
    env = "asyncode_v0" if validate else None
    skipped = 0
    names = list(dict.fromkeys(names or entries))
    for name in names:
        if (out / name / "task.json").exists():
            terminal.out.print(f"{name}: already there")
            continue
        try:
            with terminal.err.status(f"Importing {name}"):
                original = records.read(clone, entries[name])
                with build_checked(out / name, env, terminal.options(None, sandbox)) as draft:
                    manifest = importer.convert(original, draft, chosen_backend, repos)
        except (TaskError, InfrastructureError) as error:
            skipped += 1
            terminal.out.print(terminal.plain(f"{name}: skipped, since {error}"), soft_wrap=True)
            continue
        dependencies = terminal.count(len(manifest.dependencies), "dependency", "dependencies")
        tests = terminal.count(len(manifest.tests), "test")
        terminal.out.print(f"{name}: {len(manifest.agents)} agents, {dependencies}, {tests}")
    if validate and skipped:
        terminal.out.print("With --no-validate, a task that is not valid is kept all the same.")
    done = len(names) - skipped
    terminal.out.print(
        terminal.plain(f"{done} of {len(names)} tasks are in {out}."), soft_wrap=True
    )
    raise typer.Exit(0 if done else 1)
