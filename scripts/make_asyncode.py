"""`teamgym tasks make asyncode`, and the command that makes the catalogue again."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from teamgym.errors import TaskError, unknown
from teamgym.schema import read_data, read_text
from teamgym.scripts import terminal
from teamgym.scripts.terminal import SandboxName
from teamgym.tasks.catalogue import check_vacant

if TYPE_CHECKING:
    from teamgym.baselines.task_sets import Attempt
    from teamgym.tasks.asyncode import Manifest
    from teamgym.tasks.asyncode.factory.recipes import PlannedTask

_SOURCE_HELP = (
    "name==version, git+URL@COMMIT or a project's folder. Or several, or a file that lists them."
)
_LISTS = "With several sources"


def asyncode(
    source: Annotated[list[str], typer.Argument(help=_SOURCE_HELP)],
    out: Annotated[
        Path, typer.Option(help="The task's new folder, or the catalogue's for a list.")
    ],
    agents: Annotated[int, typer.Option(help="From 2 to 8.")] = 2,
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
    grading: Annotated[
        str | None, typer.Option(help="trimmed (quick) or plain (the project's own pytest).")
    ] = None,
    env: Annotated[str, typer.Option(help="The version to validate in.")] = "asyncode_v0",
    workers: Annotated[
        int, typer.Option(min=1, help="How many to make at once, on Ray.", rich_help_panel=_LISTS)
    ] = 1,
    address: Annotated[
        str | None,
        typer.Option("--address", help="A Ray cluster to use.", rich_help_panel=_LISTS),
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again those that failed.", rich_help_panel=_LISTS)
    ] = False,
) -> None:
    """Make collaboration tasks of Python projects, and validate them.

    With a list, it goes on where an earlier run stopped, and exits with 1 if any task is missing.
    """
    from teamgym import registry
    from teamgym.baselines import task_sets

    choices: dict[str, object] = {
        "agents": agents,
        "previous": previous,
        "alternative": alternative,
        "grading": grading,
    }
    defaults = choices | {"requirements": requirements or (), "leave_out": leave_out or ()}
    tasks = [task for each in source for task in _plan(each, split, defaults)]
    registry.environment(env)
    if len(source) == 1 and not _is_list(source[0]):
        _make_one(tasks[0], out, env, sandbox)
        return
    options = terminal.options(None, sandbox)
    attempts: list[Attempt] = []
    with terminal.err.status(f"Making {terminal.count(len(tasks), 'task')}"):
        for attempt in task_sets.make_all(
            tasks, out, env=env, options=options, workers=workers, address=address, retry=retry
        ):
            attempts.append(attempt)
            when = " earlier" if attempt.earlier else ""
            _say(f"[{len(attempts)}/{len(tasks)}] {attempt.task.name}: {attempt.status}{when}")
    missing = [each for each in attempts if each.status != "made"]
    if missing:
        rows = ((each.task.name, each.task.recipe.source, each.cause) for each in missing)
        terminal.out.print(terminal.table(("task", "source", "why it is missing"), rows))
    if any(each.earlier for each in missing):
        _say("To try again those that failed earlier, add --retry.")
    _say(f"{len(tasks) - len(missing)} of {len(tasks)} are valid tasks in {out}.")
    raise typer.Exit(1 if missing else 0)


def _is_list(source: str) -> bool:
    return os.path.isfile(source)


def _plan(source: str, split: str, defaults: dict[str, object]) -> "list[PlannedTask]":
    """The tasks that one argument asks for. Folders in a list are relative to the list."""
    from teamgym.tasks.asyncode.factory import origins, recipes

    def planned(text: str) -> recipes.PlannedTask:
        recipe = recipes.TaskRecipe.parse(defaults | {"source": text}, "tasks make asyncode")
        return recipes.PlannedTask(origins.default_name(text), split, recipe)

    def beside_list(text: str) -> str:
        folder = os.path.join(os.path.dirname(source), os.path.expanduser(text))
        return os.path.abspath(folder) if text and os.path.isdir(folder) else text

    if not _is_list(source):
        return [planned(source)]
    if source.lower().endswith(".toml"):
        tasks = [
            each._replace(
                recipe=each.recipe.model_copy(update={"source": beside_list(each.recipe.source)})
            )
            for each in recipes.read_book(Path(source))
        ]
    else:
        lines = (
            re.sub(r"(^|\s)#.*", "", line).strip() for line in read_text(Path(source)).splitlines()
        )
        tasks = [planned(beside_list(line)) for line in dict.fromkeys(lines) if line]
    if not tasks:
        raise TaskError(f"{source} lists no source.")
    return tasks


def _make_one(task: "PlannedTask", out: Path, env: str, sandbox: str | None) -> None:
    from teamgym.baselines.task_sets import require_valid
    from teamgym.sandbox import backend
    from teamgym.sandbox.pool import Pool
    from teamgym.tasks.asyncode.factory.make import make
    from teamgym.tasks.asyncode.factory.writing import LEFT_OUT_FILE

    check_vacant(out)
    _warm_graders = Pool.shared()
    with terminal.err.status("Running the project's tests, and dividing its modules"):
        manifest = make(task.recipe, out, backend(sandbox or "auto"), task.split)
    _say(*_describe(manifest))
    if (out / LEFT_OUT_FILE).exists():
        left_out = read_data(out / LEFT_OUT_FILE)
        _say(*_describe_left_out(left_out), f"  {out / LEFT_OUT_FILE} names each.")
    try:
        with terminal.err.status("Validating"):
            count = require_valid(out, env, terminal.options(None, sandbox))
    except TaskError as error:
        raise TaskError(f"The task is in {out}, but {error}") from None
    _say(f"Valid ({count} checks). Use it as task={str(out.absolute())!r}.")


def asyncode_catalogue(
    names: Annotated[list[str] | None, typer.Argument(help="Only these tasks.")] = None,
    split: Annotated[str | None, typer.Option(help="Only this split.")] = None,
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
    splits = {folder.parent.name for folder in book}
    if split not in (None, *splits):
        raise TaskError(unknown("split", split, splits))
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
    ]


def _describe_left_out(reasons: dict[str, str]) -> list[str]:
    example = {reason: test for test, reason in reversed(reasons.items())}
    return [
        f"  left out, as it {reason}: {example[reason]}"
        + (f" and {count - 1} more" if count > 1 else "")
        for reason, count in Counter(reasons.values()).most_common()
    ]


def _say(*lines: str) -> None:
    terminal.out.print(terminal.plain("\n".join(lines)), soft_wrap=True)
