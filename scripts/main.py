"""The `teamgym` command."""

import io
import os
import sys
from typing import Annotated

import typer

from teamgym.errors import TaskError, TeamGymError
from teamgym.scripts import (
    clean,
    demo,
    doctor,
    import_tasks,
    make_asuka,
    make_asyncode,
    make_checks,
    make_icae,
    make_swecraft,
    mcp,
    play,
    replay,
    report,
    run,
    serve,
    tasks,
    terminal,
    train,
    watch,
)

app = typer.Typer(
    help="Teams of agents on real repositories.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command(cls=run.Command)(run.run)
app.command()(report.report)
app.command()(replay.replay)
app.command()(play.play)
app.command()(watch.watch)
app.command()(mcp.mcp)
app.add_typer(tasks.app, name="tasks")
tasks.make.command()(make_swecraft.swecraft)
tasks.make.command("swecraft_v1")(make_swecraft.swecraft)
tasks.make.command()(make_asyncode.asyncode)
tasks.make.command()(make_asyncode.asyncode_catalogue)
tasks.make.command("asyncode_v1")(make_checks.asyncode_v1)
tasks.make.command()(make_icae.icae)
tasks.make.command("icae_v1")(make_icae.icae_v1)
tasks.make.command()(make_asuka.asuka)
tasks.app.add_typer(import_tasks.app, name="import")
app.add_typer(train.app, name="train")
app.command()(serve.serve)
app.command()(demo.demo)
app.command()(doctor.doctor)
app.command()(clean.clean)


@app.callback()
def configure(
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Log what teamgym does, on standard error.")
    ] = False,
) -> None:
    """Take the options that come before a subcommand."""
    if verbose:
        terminal.verbose()


def main() -> None:
    """Exits with 2 for a mistake in the request, and with 3 for a fault of the machine or ours."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a character that we print.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.path.append(os.getcwd())  # So that `module:name` finds the user's own files.
    try:
        app()
    except TeamGymError as error:
        terminal.err.print(f"Error: {terminal.plain(error)}", soft_wrap=True)
        sys.exit(2 if isinstance(error, TaskError) else 3)
