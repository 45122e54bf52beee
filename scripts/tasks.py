"""`teamgym tasks`."""

from typing import Annotated

import typer

from teamgym import registry
from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import Env, Json, SandboxName, Settings

app = typer.Typer(help="List, show, validate and make tasks.", no_args_is_help=True)
make = typer.Typer(help="Make a task.", no_args_is_help=True)
app.add_typer(make, name="make")

Split = Annotated[str | None, typer.Option(help="Only this split: test or train.")]


@app.command("list")
def list_tasks(env: Env, split: Split = None, as_json: Json = False) -> None:
    """List an environment's tasks."""
    catalogue = registry.environment(env).catalogue
    rows = [catalogue.load(name).summary() for name in catalogue.names(split)]
    if as_json:
        terminal.print_json(rows)
    else:
        table = terminal.table(list(rows[0]), (row.values() for row in rows))
        terminal.wide.print(table)


@app.command()
def show(
    env: Env,
    name: Annotated[str, typer.Argument(help="A task's name or folder.")],
    as_json: Json = False,
) -> None:
    """Show a task's manifest, and where its reference solution is."""
    described = registry.environment(env).catalogue.load(name).describe()
    if as_json:
        terminal.print_json(described)
    else:
        rows = ((key, _short(value)) for key, value in described.items())
        terminal.out.print(terminal.table(("key", "value"), rows))


@app.command()
def validate(
    env: Env,
    names: Annotated[list[str] | None, typer.Argument(help="Tasks' names or folders.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every task in the catalogue.")] = False,
    split: Split = None,
    sandbox: SandboxName = None,
    settings: Settings = None,
) -> None:
    """Prove that tasks are sound. Exits with 1 if one is not."""
    from teamgym.baselines import validation
    from teamgym.sandbox.pool import Pool

    env_type = registry.environment(env)
    if bool(names) == bool(every or split):
        raise TaskError("Give either tasks' names, or --all or --split.")
    names = names or env_type.catalogue.names(split)
    for name in names:
        env_type.catalogue.load(name)
    _warm_graders = Pool.shared()
    invalid = total = 0
    for name in names:
        checks = list(validation.validate(env_type, name, **terminal.options(settings, sandbox)))
        failed = [check for check in checks if not check.ok]
        invalid, total = invalid + bool(failed), total + len(checks)
        lines = [f"{'FAIL' if failed else 'ok  '} {name}: {len(checks)} checks"]
        lines += [
            f"       {'ok  ' if check.ok else 'FAIL'} {check.name}: {check.detail}".rstrip(": ")
            for check in (checks if len(names) == 1 else failed)
        ]
        terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)
    terminal.out.print(f"{len(names) - invalid} of {len(names)} tasks are valid ({total} checks).")
    raise typer.Exit(int(bool(invalid)))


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
