"""`teamgym tasks make icae`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from teamgym.errors import TaskError
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName


def icae(
    out: Annotated[Path, typer.Option(help="The task's folder. Its name is the task's name.")],
    package: Annotated[
        list[str] | None,
        typer.Option(help="name==version, for a new task. Repeat it for Python dependencies."),
    ] = None,
    adapter: Annotated[
        Path | None, typer.Option(help="A function per operation: .py for PyPI, .js for npm.")
    ] = None,
    inputs: Annotated[Path | None, typer.Option(help="The calls to record, one a line.")] = None,
    path: Annotated[
        list[str] | None, typer.Option(help="Where the code is in the package, if not as usual.")
    ] = None,
    sandbox: SandboxName = None,
) -> None:
    """Scaffold a task from a package and an adapter, and record the package's outputs.

    With --out alone, record an existing task again.
    """
    from teamgym.sandbox import backend
    from teamgym.tasks.icae import scaffold
    from teamgym.tasks.icae.knowledge import describe

    if package or adapter or inputs or path:
        if not (package and adapter):
            raise TaskError("A new task needs both --package and --adapter.")
        scaffold.scaffold(out, package, adapter, inputs, path or ())
    errors: dict[str, object] = {}
    cases = scaffold.rerecord(out, backend(sandbox or "auto"), errors)
    lines = []
    for case in cases:
        lines.append(f"{case.id}: {describe(case)} {' '.join(case.needs)}".rstrip())
        if case.id in errors:  # A slip in the adapter looks like a refusal, until this is read.
            lines.append(f"    because: {errors[case.id]}")
    lines.append(
        f"Recorded {terminal.count(len(cases), 'case')}. Edit task.toml and inputs.txt in {out}, "
        "record again with --out alone, and then run: "
        f"teamgym tasks validate icae {shlex.quote(str(out.absolute()))}"
    )
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)
