"""`teamgym report`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from teamgym.errors import InfrastructureError
from teamgym.scripts import terminal

Export = Annotated[
    bool, typer.Option("--export", help="Also write transcripts.jsonl and table.csv.")
]


def report(
    folders: Annotated[list[Path], typer.Argument(help="What `teamgym run` wrote.", metavar="DIR")],
    export: Export = False,
) -> None:
    """Compare runs in a table, and write report.html into the first folder."""
    from teamgym.baselines import report as reports

    comparisons = reports.compare(folders)
    for comparison in comparisons:
        _print(comparison.env, *comparison.cells())
        terminal.out.print(terminal.plain("\n".join(comparison.notes) + "\n"), soft_wrap=True)
    try:
        written = [reports.write_page(comparisons, folders[0] / "report.html")]
        written += reports.export(comparisons, folders[0]) if export else []
    except OSError as error:
        raise InfrastructureError(f"Cannot write to {folders[0]}: {error}") from error
    for path in written:
        terminal.out.print(terminal.plain(f"Wrote {path}"), soft_wrap=True)


def _print(title: str, headings: list[str], rows: list[list[str]]) -> None:
    """Print a table. In a narrow terminal, rows take two lines and the columns come in parts."""
    room = terminal.out.width if terminal.out.is_terminal else 10_000
    lines, labels = [headings, *rows], headings.index("Tasks")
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
