"""`teamgym tasks make asuka`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from teamgym.scripts import terminal


def asuka(
    out: Annotated[Path, typer.Option(help="The task's folder. Its name is the task's name.")],
) -> None:
    """Scaffold a web-app task: a small one that already passes, to rewrite."""
    from teamgym.tasks.asuka.task import scaffold

    scaffold(out)
    text = (
        f"Wrote task.toml and reference/index.html in {out}. Edit them, and then run: "
        f"teamgym tasks validate asuka {shlex.quote(str(out.absolute()))}"
    )
    terminal.out.print(terminal.plain(text), soft_wrap=True)
