"""`teamgym tasks make asyncode_v1`."""

from typing import Annotated

import typer

from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import Catalogue, SandboxName


def asyncode_v1(
    names: Annotated[
        list[str] | None, typer.Argument(help="The folders or names of asyncode_v0 tasks.")
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every task of the catalogue that has no checks yet.")
    ] = False,
    catalogue: Catalogue = None,
    sandbox: SandboxName = None,
) -> None:
    """Give asyncode tasks their hidden checks. Exits with 1 if one can have none.

    To start from a project instead: tasks make asyncode SOURCE --env asyncode_v1
    """
    from teamgym.sandbox import backend
    from teamgym.sandbox.pool import Pool
    from teamgym.tasks.asyncode import CATALOGUE
    from teamgym.tasks.asyncode.v1.factory.make import folder_for, make
    from teamgym.tasks.asyncode.v1.manifest import FILENAME

    if bool(names) == every:
        raise TaskError("Give either tasks' folders or names, or --all.")
    tasks = CATALOGUE.at(catalogue)
    _graders = Pool.shared()  # Held, so that they stay warm from one task to the next.
    failures = 0
    for name in names or tasks.names():
        base = tasks.load(name)
        if every and (folder_for(base) / FILENAME).exists():
            continue
        try:
            checks = make(base, backend(sandbox or "auto"))
        except TaskError as error:
            failures += 1
            line = str(error)
        else:
            hard = sum(bool(test.hard) for test in checks.tests.values())
            line = (
                f"{base.name}: {terminal.count(len(checks.tests), 'check')} ({hard} hard), "
                f"{terminal.count(len(checks.dependencies), 'dependency', 'dependencies')}, "
                f"{terminal.count(len(checks.sites), 'site')} for amendments"
            )
            line += "".join(f"\n  dropped {key}: {why}" for key, why in checks.dropped.items())
        terminal.out.print(terminal.plain(line), soft_wrap=True)
    raise typer.Exit(1 if failures else 0)
