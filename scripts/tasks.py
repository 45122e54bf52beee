"""`teamgym tasks`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from teamgym.errors import InfrastructureError, NotInstalledError, TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import Catalogue, Env, Json, SandboxName, Settings
from teamgym.tasks import catalogue as catalogues
from teamgym.tasks.catalogue import Check

app = typer.Typer(help="List, show, fetch, validate and make tasks.", no_args_is_help=True)
make = typer.Typer(help="Make a task.", no_args_is_help=True)
app.add_typer(make, name="make")

Names = Annotated[list[str] | None, typer.Argument(help="Tasks' names or folders.")]
Every = Annotated[bool, typer.Option("--all", help="Every task in the catalogue.")]
Split = Annotated[str | None, typer.Option(help="Only this split, such as train or test.")]
Day = Annotated[
    datetime | None,
    typer.Option(
        formats=["%Y-%m-%d"], help="By the source's release date. The day itself is left out."
    ),
]


@app.command("list")
def list_tasks(
    env: Env,
    split: Split = None,
    catalogue: Catalogue = None,
    as_json: Json = False,
    released_after: Day = None,
    released_before: Day = None,
) -> None:
    """List an environment's tasks."""
    rows = list(terminal.environment(env).catalogue.at(catalogue).summaries(split).values())
    if released_after or released_before:
        if "released" not in rows[0]:
            raise TaskError(f"The tasks of {env} have no release dates.")
        after, before = released_after or datetime.min, released_before or datetime.max
        dated = (row for row in rows if row["released"])
        rows = [row for row in dated if after < datetime.fromisoformat(row["released"]) < before]
    if as_json:
        terminal.print_json(rows)
    elif not rows:
        terminal.out.print("No task was released then.")
    else:
        table = terminal.table(list(rows[0]), (row.values() for row in rows))
        terminal.wide.print(table)


@app.command()
def show(
    env: Env,
    name: Annotated[str, typer.Argument(help="A task's name or folder.")],
    catalogue: Catalogue = None,
    as_json: Json = False,
) -> None:
    """Show a task's manifest, and where its reference solution is."""
    described = terminal.environment(env).catalogue.at(catalogue).load(name).describe()
    if as_json:
        terminal.print_json(described)
    else:
        rows = ((key, _short(value)) for key, value in described.items())
        terminal.out.print(terminal.table(("key", "value"), rows))


@app.command()
def fetch(
    env: Env,
    names: Names = None,
    every: Every = False,
    split: Split = None,
    catalogue: Catalogue = None,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Fill the cache, so that tasks can be played with no network. Exits with 1 if one can't."""
    from teamgym import cache
    from teamgym.baselines import fetching
    from teamgym.sandbox.pool import Pool

    env_type = terminal.environment(env)
    tasks = env_type.catalogue.at(catalogue)
    names = _chosen(tasks, names, every, split)
    options = terminal.options(settings, sandbox)
    _graders = Pool.shared()  # Held, so that they stay warm from one task to the next.
    fetched = 0
    for name in names:
        try:
            fetching.fetch(env_type, tasks.address(tasks.load(name)), **options)
        except NotInstalledError:
            raise
        except InfrastructureError as error:
            terminal.out.print(terminal.plain(f"FAIL {name}: {error}"), soft_wrap=True)
        else:
            terminal.out.print(terminal.plain(f"ok   {name}"))
            fetched += 1
    summary = f"{fetched} of {len(names)} tasks are in {cache.root()}"
    terminal.out.print(terminal.plain(summary), soft_wrap=True)
    raise typer.Exit(0 if fetched == len(names) else 1)


@app.command()
def validate(
    env: Env,
    names: Names = None,
    every: Every = False,
    split: Split = None,
    catalogue: Catalogue = None,
    record: Annotated[
        Path | None, typer.Option(help="Keep each task's checks in this file, and resume from it.")
    ] = None,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Prove that tasks are sound. Exits with 1 if one is not. An interrupted run resumes."""
    from teamgym.baselines import validation
    from teamgym.baselines.validation_record import ValidationRecord
    from teamgym.sandbox.pool import Pool

    env_type = terminal.environment(env)
    tasks = env_type.catalogue.at(catalogue)
    names = _chosen(tasks, names, every, split)
    options = terminal.options(settings, sandbox)
    kept = ValidationRecord(env_type, options, record)
    _graders = Pool.shared()  # Held, so that they stay warm from one task to the next.
    invalid = total = 0
    for name in names:
        task = tasks.load(name)
        earlier = kept.passed(task)
        with terminal.err.status(f"Validating {terminal.plain(task.name)}"):
            checks = earlier or list(validation.validate(env_type, tasks.address(task), **options))
        if not earlier:
            kept.add(task, checks)
        _print_checks(name, checks, every_check=len(names) == 1, earlier=bool(earlier))
        total += len(checks)
        if not all(check.ok for check in checks):
            invalid += 1
    kept.finish()
    terminal.out.print(f"{len(names) - invalid} of {len(names)} tasks are valid ({total} checks).")
    raise typer.Exit(1 if invalid else 0)


def _chosen(
    tasks: catalogues.Catalogue[Any], names: list[str] | None, every: bool, split: str | None
) -> list[str]:
    if bool(names) == bool(every or split):
        raise TaskError("Give either tasks' names, or --all or --split.")
    for name in names or ():
        tasks.load(name)  # A mistake in the last is told before any work on the first.
    return names or tasks.names(split)


def _print_checks(name: str, checks: list[Check], *, every_check: bool, earlier: bool) -> None:
    failed = [check for check in checks if not check.ok]
    note = ", from the record" if earlier else ""
    lines = [f"{'FAIL' if failed else 'ok  '} {name}: {len(checks)} checks{note}"]
    lines += [
        f"       {'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}".rstrip(": ")
        for check in (checks if every_check else failed)
    ]
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)


def _short(value: object) -> str:
    """Long lists are counted here, and whole under --json."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_short(inner)}" for key, inner in value.items())
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return "\n\n".join(map(_short, value))
    if isinstance(value, list):
        items = [str(item).partition(" --hash")[0] for item in value]
        return ", ".join(items) if len(", ".join(items)) < 200 else f"{len(items)} entries"
    return str(value)
