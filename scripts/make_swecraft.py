"""`teamgym tasks make swecraft`, and `swecraft_v1`."""

import importlib
from pathlib import Path
from typing import Annotated

import typer

from teamgym.scripts import tasks, terminal
from teamgym.scripts.terminal import SandboxName

BUILDERS = {
    "swecraft": "teamgym.tasks.swecraft.builder",
    "swecraft_v1": "teamgym.tasks.swecraft.v1.builder",
}
"""By the command's name, the module that builds its worlds."""


def swecraft(
    context: typer.Context,
    dependents: Annotated[list[str], typer.Argument(help="Each hidden dependent: name==version.")],
    out: Annotated[Path, typer.Option(help="The world's folder. Its name is the world's name.")],
    checks: Annotated[
        Path | None,
        typer.Option(help="A folder of NAME_workloads.py and test_NAME.py files for dependents."),
    ] = None,
    tests: Annotated[
        list[str] | None,
        typer.Option(help="NAME=PATTERN: which files of a dependent's release its tests are."),
    ] = None,
    fixed: Annotated[
        list[str] | None, typer.Option(help="A dependency that agents are not to maintain.")
    ] = None,
    extra: Annotated[
        list[str] | None, typer.Option(help="A requirement of the dependents' tests or workloads.")
    ] = None,
    tool: Annotated[
        list[str] | None, typer.Option(help="A requirement of the maintained packages' tests.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="Resolve versions as of this date.")
    ] = None,
    split: Annotated[str, typer.Option(help="The split that lists it, such as test.")] = "train",
    sandbox: SandboxName = None,
) -> None:
    """Build a world of the packages that these dependents execute, and validate it."""
    from teamgym.sandbox import backend
    from teamgym.tasks.swecraft.world import WorldRecipe

    environment = context.info_name or "swecraft"
    lists = {"tests": tests, "fixed": fixed, "extra": extra, "tools": tool}
    given = {name: values for name, values in lists.items() if values}
    recipe = WorldRecipe.parse({"dependents": dependents, "as_of": as_of, **given}, "The arguments")
    importlib.import_module(BUILDERS[environment]).build(
        recipe,
        out,
        backend(sandbox or "auto"),
        checks_folder=checks,
        split=split,
        say=lambda line: terminal.out.print(terminal.plain(line), soft_wrap=True),
    )
    tasks.validate(environment, [str(out.absolute())], sandbox=sandbox)
