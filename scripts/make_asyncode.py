"""`teamgym tasks make asyncode`, and the command that makes the catalogue again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym import registry
from teamgym.errors import TaskError, unknown
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName
from teamgym.tasks.catalogue import check_vacant

if TYPE_CHECKING:
    from teamgym.tasks.asyncode import Manifest


def asyncode(
    source: Annotated[str, typer.Argument(help="name==version, or a project with pytest tests.")],
    out: Annotated[Path, typer.Option(help="A new folder. Its name is the task's name.")],
    agents: Annotated[int, typer.Option(help="2, 3 or 4.")] = 2,
    previous: Annotated[
        str | None, typer.Option("--from", help="Start at this version, with its bodies in place.")
    ] = None,
    alternative: Annotated[int, typer.Option(help="Take a later split than the best, 0.")] = 0,
    requirements: Annotated[
        list[str] | None, typer.Option("--with", help="A package that the tests need. Repeatable.")
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(help="The start of the ids of tests not to use. Repeatable.")
    ] = None,
    sandbox: SandboxName = None,
    split: Annotated[str, typer.Option(help="The split that it belongs to. Any name.")] = "train",
) -> None:
    """Make a collaboration task of a Python project, and validate it."""
    from teamgym.baselines.validation import validate
    from teamgym.sandbox import backend
    from teamgym.sandbox.pool import Pool
    from teamgym.tasks.asyncode.factory.make import make
    from teamgym.tasks.asyncode.factory.recipes import TaskRecipe

    given = {"source": source, "agents": agents, "previous": previous, "alternative": alternative}
    lists = {"requirements": requirements or (), "leave_out": leave_out or ()}
    recipe = TaskRecipe.parse(given | lists, "tasks make asyncode")
    check_vacant(out)
    _warm_graders = Pool.shared()
    with terminal.err.status("Running the project's tests, and dividing its modules"):
        manifest = make(recipe, out, backend(sandbox or "auto"), split)
    _say(*_describe(manifest))
    with terminal.err.status("Validating"):
        options = terminal.options(None, sandbox)
        checks = list(validate(registry.environment("asyncode"), str(out.absolute()), **options))
    if failed := [f"{check.name}: {check.detail}" for check in checks if not check.ok]:
        raise TaskError("\n  ".join([f"The task in {out} is not valid. It fails:", *failed]))
    _say(f"Valid ({len(checks)} checks). Use it as task={str(out.absolute())!r}.")


def asyncode_catalogue(
    names: Annotated[list[str] | None, typer.Argument(help="Only these tasks.")] = None,
    split: Annotated[str | None, typer.Option(help="Only this split: test or train.")] = None,
    relock: Annotated[bool, typer.Option(help="Resolve dependencies afresh.")] = False,
    sandbox: SandboxName = None,
) -> None:
    """Make the catalogue's tasks again from their recipes. Exits with 1 if one can't be made."""
    from teamgym.sandbox import backend
    from teamgym.sandbox.pool import Pool
    from teamgym.tasks.asyncode import AsynCodeTask
    from teamgym.tasks.asyncode.factory import recipes
    from teamgym.tasks.asyncode.factory.make import make

    book = recipes.catalogue()
    known = {folder.name for folder in book}
    if absent := set(names or ()) - known:
        raise TaskError(unknown("task", min(absent), known))
    if split not in (None, *recipes.RecipeBook.model_fields):
        raise TaskError(unknown("split", split, recipes.RecipeBook.model_fields))
    _warm_graders = Pool.shared()
    failures = 0
    for folder, recipe in book.items():
        if folder.name not in (names or known) or split not in (None, folder.parent.name):
            continue
        pins = None if relock or not folder.exists() else AsynCodeTask.read(folder).manifest
        try:
            made = make(recipe, folder, backend(sandbox or "auto"), folder.parent.name, pins)
            _say(_describe(made)[0])
        except TaskError as error:
            failures += 1
            _say(f"{folder.name}: {error}")
    raise typer.Exit(int(bool(failures)))


def _describe(manifest: "Manifest") -> list[str]:
    counts = (
        terminal.count(len(manifest.agents), "agent"),
        terminal.count(len(manifest.dependencies), "dependency", "dependencies"),
        terminal.count(len(manifest.tests), "test"),
        terminal.count(len(manifest.drift), "interface"),
    )
    return [
        f"{manifest.name}: {', '.join(counts)} to drift",
        *(f"  {agent}: {', '.join(share.files)}" for agent, share in manifest.agents.items()),
        *(f"  {d.producer} -> {d.consumer}: {d.contract}" for d in manifest.dependencies),
        *(f"  left out, as it {reason}: {count}" for reason, count in manifest.left_out.items()),
    ]


def _say(*lines: str) -> None:
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)
