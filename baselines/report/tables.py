"""The report's tables as files: CSV for spreadsheets, and LaTeX for papers."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from teamgym.baselines.report.comparison import Comparison

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # At the start of a row, these two would be read as part of the `\\` before.
        "*": "{*}",
        "Δ": r"$\Delta$",
    }
)


def write_csv(comparisons: Sequence[Comparison], path: Path) -> Path:
    """Write a line for each row of each table, with each interval's ends. Returns `path`."""
    return _write_rows(_table_rows(comparisons), path)


def write_task_csv(comparisons: Sequence[Comparison], path: Path) -> Path:
    """Write a line for each task in each row, with its means over seeds. Returns `path`."""
    rows = (
        _identity(comparison, each.row.policy, each.row.setting)
        | {"task": _escape_formula(each.task), "episodes": each.episodes, **each.means}
        for comparison in comparisons
        for each in comparison.by_task()
    )
    return _write_rows(rows, path)


def write_latex(comparisons: Sequence[Comparison], path: Path, *, by_task: bool = False) -> Path:
    """Write each table, or its rows by task, as a `tabular` for booktabs. Returns `path`."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for comparison in comparisons:
        headings, rows = comparison.task_cells() if by_task else comparison.cells()
        if not rows:
            continue
        labels = headings.index("Episodes" if by_task else "Tasks")
        notes = [] if by_task else comparison.notes
        lines += ["", *(f"% {_one_line(text)}" for text in (comparison.title, *notes))]
        lines.append(rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(headings) - labels)}}}")
        lines += [r"\toprule", _latex_row(headings), r"\midrule", *map(_latex_row, rows)]
        lines += [r"\bottomrule", r"\end{tabular}"]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", errors="replace")
    return path


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(_one_line(cell).translate(_LATEX) for cell in cells) + r" \\"


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _write_rows(rows: Iterable[dict[str, object]], path: Path) -> Path:
    listed = list(rows)
    with open(path, "w", encoding="utf-8", errors="replace", newline="") as stream:
        writer = csv.DictWriter(stream, list(dict.fromkeys(key for row in listed for key in row)))
        writer.writeheader()
        writer.writerows(listed)
    return path


def _identity(comparison: Comparison, policy: str, setting: str) -> dict[str, object]:
    return {
        "env": comparison.env,
        "policy": _escape_formula(policy),
        "options": _escape_formula(setting),
        "clock": comparison.clock,
    }


def _table_rows(comparisons: Sequence[Comparison]) -> Iterator[dict[str, object]]:
    for comparison in comparisons:
        for group in comparison.groups:
            row = _identity(comparison, group.policy, group.setting)
            clock = row.pop("clock")  # It comes last, so that older columns keep their places.
            row |= {
                "tasks": group.tasks,
                "episodes": len(group.episodes),
                "errors": group.errors,
                "steps": group.steps,
                "tokens": group.tokens,
            }
            for key, figure in (*group.figures.items(), ("score_difference", group.difference)):
                values = (figure.mean, figure.low, figure.high) if figure else (None, None, None)
                row.update(zip((key, f"{key}_low", f"{key}_high"), values, strict=True))
            yield row | {"clock": clock}


def _escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
