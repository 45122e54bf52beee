"""`teamgym report`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from teamgym.errors import InfrastructureError
from teamgym.scripts import terminal

Export = Annotated[
    bool,
    typer.Option("--export", help="Also write the tables as CSV and LaTeX, chats, and ATIF."),
]


def report(
    folders: Annotated[list[Path], typer.Argument(help="What `teamgym run` wrote.", metavar="DIR")],
    export: Export = False,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY[=HEADING]", help="Add a column. Repeat it for more."),
    ] = None,
    by_task: Annotated[bool, typer.Option("--by-task", help="Also print each task.")] = False,
) -> None:
    """Compare runs in a table, and write report.html into the first folder."""
    from teamgym.baselines import report as reports

    comparisons = reports.compare(folders, metrics=metric or ())
    for comparison in comparisons:
        headings, rows = comparison.cells()
        _print(comparison.title, headings, rows, headings.index("Tasks"))
        terminal.out.print(terminal.plain("\n".join(comparison.notes) + "\n"), soft_wrap=True)
        headings, rows = comparison.task_cells() if by_task else ([], [])
        if rows:
            _print(f"{comparison.title}, by task", headings, rows, headings.index("Episodes"))
            terminal.out.print()
    out = folders[0]
    _write(out / "report.html", lambda path: reports.write_page(comparisons, path))
    if export:
        _write(out / "transcripts.jsonl", lambda _: reports.export(comparisons, out))
        terminal.out.print(terminal.plain(f"Wrote {out / 'table.csv'}"), soft_wrap=True)
        _write(out / "tasks.csv", lambda path: reports.write_task_csv(comparisons, path))
        _write(out / "table.tex", lambda path: reports.write_latex(comparisons, path))
        _write(out / "tasks.tex", lambda path: reports.write_latex(comparisons, path, by_task=True))
        _write(out / "atif", lambda path: reports.export_atif(comparisons, path))


def _write(path: Path, write: Callable[[Path], object]) -> None:
    try:
        write(path)
    except OSError as error:
        raise InfrastructureError(
            f"Cannot write {error.filename or path}: {error.strerror}. The results are safe: "
            "once that is mended, run `teamgym report` on their folder."
        ) from error
    terminal.out.print(terminal.plain(f"Wrote {path}"), soft_wrap=True)


def _print(title: str, headings: list[str], rows: list[list[str]], labels: int) -> None:
    """Print a table whose first `labels` columns name its rows.

    In a narrow terminal, rows take several lines and the columns come in parts.
    """
    room = terminal.out.width if terminal.out.is_terminal else 10_000
    lines = [headings, *rows]
    if sum(_widths(lines)) > room:
        lines = [
            ["\n".join(line[:labels]), *(cell.replace(" [", "\n[") for cell in line[labels:])]
            for line in lines
        ]
    widths = _widths(lines)
    left = room - min(widths[0], room // 2) + 2
    parts: list[list[int]] = [[]]
    for number in range(1, len(widths)):
        if parts[-1] and sum(widths[n] for n in (*parts[-1], number)) > left:
            parts.append([])
        parts[-1].append(number)
    console = Console(markup=False, highlight=False, emoji=False, width=room)
    for part in parts:
        columns, *cells = ([line[n] for n in (0, *part)] for line in lines)
        table = terminal.table(columns, cells)
        for column in table.columns[1:]:
            column.no_wrap = True
        console.print(terminal.plain(title) if part is parts[0] else "", table)


def _widths(lines: list[list[str]]) -> list[int]:
    columns = zip(*lines, strict=True)
    return [2 + max(len(text) for cell in each for text in cell.split("\n")) for each in columns]
