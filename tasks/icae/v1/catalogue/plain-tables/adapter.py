from tabulate import DataRow, Line, _table_formats, tabulate


def _style(name, has_headers):
    usual = _table_formats[name]
    if name == "simple":
        line, row = Line("", RULES.dash, " " * RULES.gap, ""), DataRow("", " " * RULES.gap, "")
        above, below = (
            line if RULES.bare_lines in kept else None for kept in (("both", "above"), ("both",))
        )
        return usual._replace(
            lineabove=above, linebelow=below, linebelowheader=line, headerrow=row, datarow=row
        )
    if name == "grid":
        light, heavy = (
            Line(RULES.corner, fill, RULES.corner, RULES.corner) for fill in ("-", RULES.heavy)
        )
        return usual._replace(
            lineabove=light, linebetweenrows=light, linebelow=light, linebelowheader=heavy
        )
    return usual


USUAL = {name: _style(name, True) for name in ("simple", "grid", "pipe")}
_table_formats.update(USUAL)


def _flat(cell):
    flatten = isinstance(cell, str) and RULES.line_breaks != "tall"
    return cell.replace("\n", RULES.line_breaks) if flatten else cell


def table(
    rows,
    headers=(),
    style="simple",
    decimals=None,
    missing=None,
    align=None,
    as_text=False,
    numbered=False,
):
    rows, headers = [list(map(_flat, row)) for row in rows], list(map(_flat, headers))
    width = max(map(len, rows), default=0)
    if headers and RULES.headed == "first":
        headers += [""] * (width - len(headers))
    if align and RULES.align_from == "repeats":
        align += align[-1:] * (width - len(align))
    return tabulate(
        rows,
        headers,
        style,
        floatfmt=RULES.float_format if decimals is None else f".{decimals}f",
        missingval=RULES.missing if missing is None else missing,
        numalign=RULES.number_side,
        stralign=RULES.text_side,
        colalign=align,
        disable_numparse=as_text,
        showindex=numbered and range(RULES.first_row, RULES.first_row + len(rows)),
    ).splitlines()


def records(items, **options):
    keys = list(
        dict.fromkeys(
            key for item in items[: 1 if RULES.columns == "first" else None] for key in item
        )
    )
    keys = sorted(keys) if RULES.columns == "sorted" else keys
    return table([[item.get(key) for key in keys] for item in items], keys, **options)
