"""`teamgym run`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import progress
from typer.core import TyperCommand

from teamgym import extras
from teamgym.errors import TaskError
from teamgym.scripts import players, report, terminal
from teamgym.scripts.terminal import Env, SandboxName, Settings

if TYPE_CHECKING:
    from teamgym.baselines import Run

_MOST_ERRORS_SHOWN = 5
_Many = list[str] | None


def _option(text: str, metavar: str, panel: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


class Command(TyperCommand):
    """Lets `--task` take several names, which Typer's options can't."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Turn `--task a b` into `--task a --task b`."""
        spread: list[str] = []
        for word in args:
            follows_a_task = spread[-2:-1] == ["--task"]
            if follows_a_task and not word.startswith("-"):
                spread.append("--task")
            spread.append(word)
        return super().parse_args(ctx, spread)


def run(
    env: Env,
    policy: Annotated[
        _Many,
        _option("llm, oracle, noop, random or module:factory. Repeat it by seat.", "[SEAT=]NAME"),
    ] = None,
    task: Annotated[_Many, _option("Tasks' names or folders.", "NAME...")] = None,
    split: Annotated[str | None, _option("Every task of a split, such as test.", "SPLIT")] = None,
    catalogue: terminal.Catalogue = None,
    seeds: Annotated[int, typer.Option(min=1, help="Play seeds 0 to N-1.", metavar="N")] = 1,
    clock: Annotated[str, _option("steps (the default), wall or tokens.", "CLOCK")] = "steps",
    out: Annotated[Path | None, _option("By default a folder under runs/.", "DIR")] = None,
    sandbox: SandboxName = None,
    settings: Settings = None,
    sweep: Annotated[_Many, _option("Compare an option's values, or policies.", "KEY=A,B")] = None,
    export: report.Export = False,
    model: players.Model = None,
    base_url: players.BaseUrl = None,
    llm: players.Settings = None,
    check: Annotated[
        bool, typer.Option(help="First try this machine, and each model with one short call.")
    ] = True,
    token_budget: Annotated[
        int | None, _option("End an episode once its team has spent this.", "N", "Models")
    ] = None,
    total_tokens: Annotated[
        int | None, _option("Start no episode once the run has spent this.", "N", "Models")
    ] = None,
    workers: Annotated[int | None, _option("Processes on Ray.", "N", "Scale")] = None,
    address: Annotated[str | None, _option("A Ray cluster's head.", "HOST:PORT", "Scale")] = None,
    concurrency: Annotated[int, _option("Episodes at once in each process (8).", "N", "Scale")] = 8,
) -> None:
    """Play episodes, print a table and write a report. The same command resumes a stopped run.

    Exits with 3 if any episode had an error.
    """
    from teamgym import baselines
    from teamgym.baselines.runner import event_files

    terminal.environment(env)
    swept = dict(map(_swept, sweep or ()))
    if bool(policy) == ("policy" in swept):
        raise TaskError("Give either --policy NAME or --sweep policy=A,B.")
    team, shared = players.choose(policy, model, base_url, llm, swept.get("policy", ()))
    if not event_files.available():
        terminal.err.print(f"No TensorBoard events without {extras.install_command('ray')}.")
    with _ProgressBar() as bar:
        done = baselines.run(
            env,
            task,
            policy=team,
            model=shared,
            split=split,
            catalogue=catalogue,
            seeds=seeds,
            clock=clock,
            check=check,
            out=out,
            sweep=swept,
            options=terminal.options(settings, sandbox),
            workers=workers,
            address=address,
            concurrency=concurrency,
            token_budget=token_budget,
            total_tokens=total_tokens,
            on_progress=bar.show,
        )
    report.report([done.folder], export)
    if left := done.planned - len(done.results):
        terminal.out.print(
            f"Stopped at --total-tokens with {terminal.count(left, 'episode')} left."
        )
    if done.errors:
        terminal.err.print("The same command plays the episodes with errors again.")
        raise typer.Exit(3)


class _ProgressBar(progress.Progress):
    def __init__(self) -> None:
        super().__init__(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=terminal.err,
        )
        self._counted = self._errors = self._tokens = 0

    def show(self, run: "Run") -> None:
        """Bring the bar up to date, and print the first few errors."""
        if not self.task_ids:
            self.add_task("", total=run.planned, completed=run.resumed)
            if run.resumed:
                self.console.print(f"Resuming: {run.resumed} of {run.planned} episodes are done.")
        for result in run.results[self._counted :]:
            self._tokens += result.tokens
            if result.status == "error":
                self._errors += 1
                if self._errors <= _MOST_ERRORS_SHOWN:
                    line = terminal.plain(f"{result.id}: {result.error}")
                    self.console.print(line, soft_wrap=True)
        self._counted = len(run.results)
        text = f"episodes, {self._errors} errors, {self._tokens:,} tokens"
        self.update(self.task_ids[0], completed=len(run.results), description=text)


def _swept(setting: str) -> tuple[str, list[Any]]:
    key, _, text = setting.partition("=")
    if not text:
        raise TaskError(f"--sweep takes KEY=A,B, not {setting!r}.")
    try:
        return key, json.loads(f"[{text}]")
    except ValueError:
        return key, [terminal.value(part.strip()) for part in text.split(",")]
