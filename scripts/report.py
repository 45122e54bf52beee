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
        terminal.out.print("\n".join(comparison.notes) + "\n", soft_wrap=True)
    try:
        written = [reports.write_page(comparisons, folders[0] / "report.html")]
        written += reports.export(comparisons, folders[0]) if export else []
    except OSError as error:
        raise InfrastructureError(f"Cannot write to {folders[0]}: {error}") from error
    for path in written:
        terminal.out.print(terminal.plain(f"Wrote {path}"), soft_wrap=True)


def _print(title: str, headings: list[str], rows: list[list[str]]) -> None:
    """A table too wide for the terminal comes in parts, since folded numbers can't be read."""
    labels = list(range(headings.index("Tasks")))
    widths = [max(map(len, column)) + 2 for column in zip(headings, *rows, strict=True)]
    room = terminal.out.width if terminal.out.is_terminal else 10_000
    left = max(room - sum(widths[n] for n in labels), room // 2)
    parts: list[list[int]] = [[]]
    for number in range(len(labels), len(headings)):
        if parts[-1] and sum(widths[n] for n in (*parts[-1], number)) > left:
            parts.append([])
        parts[-1].append(number)
    console = Console(markup=False, highlight=False, emoji=False, width=room)
    for part in parts:
        console.print(terminal.plain(title) if part is parts[0] else "")
        columns, *cells = ([row[n] for n in (*labels, *part)] for row in (headings, *rows))
        table = terminal.table(columns, cells)
        for column in table.columns[len(labels) :]:
            column.no_wrap = True
        console.print(table)
