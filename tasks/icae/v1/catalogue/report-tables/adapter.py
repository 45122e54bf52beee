import csv
import functools
import itertools
import math
import operator
import re
import statistics

import petl

LEVELS = [["or"], ["and"], None, ["=", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/"]]
TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SUMS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def trimmed(text):
    return text.strip(" ") if text != text.strip(" ") and RULES.spaces == "trimmed" else text


def typed(text):
    text = trimmed(text)
    if not text or (text in ("NA", "-") and text in RULES.gaps.split()):
        return None
    found = re.fullmatch(r"(\$?)(-?\d+(?:\.\d+)?)(%?)", text)
    if not found or (re.match(r"0\d", text) and RULES.zeros == "text"):
        return text
    if (found[1] or found[3]) and RULES.marks == "text":
        return text
    return float(found[2]) / (100 if found[3] and RULES.marks == "share" else 1)


def heading(name):
    name = trimmed(name)
    if name == name.lower() or RULES.names == "kept":
        return name
    return re.sub(r"(?<=\S) (?=\S)", "_" if RULES.names == "snake" else " ", name.lower())


def folded(value):
    return value.lower() if isinstance(value, str) and RULES.case != "matters" else value


def compare(sign, left, right):
    if None in (left, right) and RULES.null_test != "lowest":
        return 0 if RULES.null_test == "false" else None
    return int(TESTS[sign](petl.Comparable(folded(left)), petl.Comparable(folded(right))))


def calculate(sign, left, right):
    if None in (left, right):
        if RULES.null_sum == "null":
            return None
        left, right = left or 0, right or 0
    texts = isinstance(left, str) + isinstance(right, str)
    if texts and (sign, texts) != ("+", 2):
        return refuse(RULES.on_text == "error", "arithmetic on text")
    if sign != "/":
        return SUMS[sign](left, right)
    if not right:
        refuse(RULES.by_zero == "error", "division by zero")
        return 0 if RULES.by_zero == "zero" else None
    return left / right if RULES.quotient == "exact" else left // right


def combine(sign, left, right):
    if sign in ("and", "or"):
        return int(bool(left and right if sign == "and" else left or right))
    return (compare if sign in TESTS else calculate)(sign, left, right)


def rounded(number):
    away = math.copysign(math.floor(abs(number) + 0.5), number)
    return {"even": round(number), "away": away, "up": math.floor(number + 0.5)}[RULES.half]


def strict(function):
    return lambda *values: None if None in values else function(*values)


FUNCTIONS = {
    "upper": strict(str.upper),
    "len": strict(len),
    "abs": strict(abs),
    "round": strict(rounded),
    "left": strict(lambda text, count: text[: int(count)]),
    "contains": strict(lambda text, part: int(folded(part) in folded(text))),
    "if": lambda test, yes, no: yes if test else no,
    "coalesce": lambda first, second: second if first is None else first,
}


class Formula:
    def __init__(self, text, columns):
        self.tokens, self.columns = [*re.findall(r"'[^']*'|[\w.]+|[!<>]=|\S", text), ""], columns
        self.value = self.level(0)
        self.expect("")

    def expect(self, token):
        refuse(self.tokens.pop(0) != token, "bad syntax")

    def level(self, depth):
        if depth == len(LEVELS):
            return self.simple()
        if LEVELS[depth] is None and self.tokens[0] == "not":
            self.expect("not")
            inner = self.level(depth)
            return lambda row: int(not inner(row))
        result = self.level(depth + 1)
        while self.tokens[0] in (LEVELS[depth] or ()):
            sign, right = self.tokens.pop(0), self.level(depth + 1)
            result = functools.partial(
                lambda s, a, b, row: combine(s, a(row), b(row)), sign, result, right
            )
        return result

    def simple(self):
        token = self.tokens.pop(0)
        refuse(not token, "bad syntax")
        if token == "-":
            inner = self.simple()
            return lambda row: calculate("-", 0, inner(row))
        if token == "(":
            inner = self.level(0)
            self.expect(")")
            return inner
        if token[0] == "'" or token[0].isdigit() or token == "null":
            value = token[1:-1] if token[0] == "'" else None if token == "null" else float(token)
            return lambda row: value
        if self.tokens[0] != "(":
            refuse(token not in self.columns, "an unknown column")
            return lambda row: row[token]
        refuse(token not in FUNCTIONS, "an unknown function")
        arguments = []
        while self.tokens[0] == ("," if arguments else "("):
            self.tokens.pop(0)
            arguments.append(self.level(0))
        self.expect(")")
        return lambda row: FUNCTIONS[token](*(each(row) for each in arguments))


def rank(value, descending=False):
    if value is None:
        return (0,) if RULES.nulls == "first" or (descending and RULES.nulls == "bottom") else (3,)
    if not isinstance(value, str):
        return (1, value)
    return (
        2,
        len(value) if RULES.collation == "length" else 0,
        value.lower() if RULES.collation == "folded" else value,
    )


def ordered(table, column, descending=False):
    ranked = petl.addfield(table, "#rank", lambda row: rank(row[column], descending))
    return petl.cutout(petl.sort(ranked, "#rank", reverse=descending), "#rank")


def total(name, cells):
    values = [cell for cell in cells if cell is not None]
    if name == "count":
        return len(values if RULES.count == "values" else cells)
    if name == "list":
        return RULES.joint.join(values)
    if not values:
        return 0 if name == "sum" and RULES.no_sum == "zero" else None
    if name == "mean":
        return sum(values) / len(values) if RULES.mean == "exact" else sum(values) // len(values)
    return {"sum": sum, "min": min, "max": max}[name](values)


def one_cell(values):
    refuse(values[1:] and RULES.several == "error", "several values")
    return values[-1] if values[1:] and RULES.several == "last" else sum(values)


def spelled(number, places=""):
    return str(int(number)) if number % 1 == 0 else format(number, places)


def running_figure(figure, values, at):
    value, earlier = values[at], values[:at]
    if figure == "total":
        return sum(earlier) + value
    if figure == "rank":
        higher = [other for other in values if other > value]
        return (
            1
            + {
                "skip": len(higher),
                "dense": len(set(higher)),
                "order": len(higher) + earlier.count(value),
            }[RULES.rank_ties]
        )
    if figure == "average":
        last = [*earlier, value][-RULES.window :]
        return (
            None
            if len(last) < RULES.window and RULES.short_window == "null"
            else sum(last) / len(last)
        )
    refuse(figure not in ("previous", "change"), "an unknown figure")
    if not earlier:
        return 0 if RULES.first_figure == "zero" else None
    return earlier[-1] if figure == "previous" else value - earlier[-1]


def band_name(number, edges):
    place = sum(number > edge or (number == edge and RULES.on_edge == "above") for edge in edges)
    names = [
        f"<{edges[0]}",
        *(f"{low}-{high}" for low, high in itertools.pairwise(edges)),
        f">{edges[-1]}",
    ]
    return {"edges": names[place], "numbers": place + 1, "low": [None, *edges][place]}[
        RULES.band_names
    ]


def halves(text, separator):
    if separator not in text:
        return [text, None] if RULES.unsplit == "first" else [None, text]
    return text.split(separator, 1) if RULES.split_at == "first" else text.rsplit(separator, 1)


def are_alike(old, new):
    if isinstance(old, int | float) and isinstance(new, int | float):
        return abs(old - new) <= RULES.tolerance
    return old == new or (
        str(old).lower() == str(new).lower() and RULES.compare_case == "is ignored"
    )


class Session:
    def __init__(self):
        self.versions = {}

    def load(self, table, text):
        names, *lines = csv.reader(text.split("\n"))
        rows = []
        for line in lines:
            refuse(len(line) > len(names) and RULES.long == "error", "a long row")
            if (
                len(line) == len(names)
                or (RULES.short if len(line) < len(names) else RULES.long) != "dropped"
            ):
                rows.append(line)
        loaded = petl.convertall(petl.stack([list(map(heading, names)), *rows], missing=""), typed)
        self.versions[table] = [list(map(list, loaded))]
        return self.versions[table][0]

    def where(self, table, formula):
        rows = self._table(table)
        return self._step(table, petl.select(rows, Formula(formula, rows[0]).value))

    def derive(self, table, column, formula):
        rows = self._table(table)
        result = petl.addfield(rows, "#new", Formula(formula, rows[0]).value)
        if column in rows[0]:
            refuse(RULES.rederive == "error", "the column exists")
            result = petl.cutout(result, column)
            if RULES.rederive == "place":
                result = petl.movefield(result, "#new", rows[0].index(column))
        return self._step(table, petl.rename(result, "#new", column))

    def pick(self, table, columns):
        return self._step(table, petl.cut(self._table(table, *columns), *columns))

    def sort(self, table, keys):
        rows = self._table(table, *(key.lstrip("-") for key in keys))
        for key in reversed(keys):
            rows = ordered(rows, key.lstrip("-"), key[0] == "-")
        return self._step(table, rows)

    def top(self, table, column, count):
        rows = ordered(petl.selectnotnone(self._table(table, column), column), column, True)
        best = petl.head(rows, count)
        if RULES.ties == "kept":
            best = petl.selectin(rows, column, list(petl.values(best, column)))
        return self._step(table, best)

    def distinct(self, table, column):
        numbered = petl.addrownumbers(self._table(table, column), field="#row")
        select = petl.groupselectfirst if RULES.survivor == "first" else petl.groupselectlast
        rows = petl.cutout(petl.sort(select(numbered, column), "#row"), "#row")
        return self._step(
            table, ordered(rows, column) if RULES.distinct_order == "sorted" else rows
        )

    def fill(self, table, column):
        rows = self._table(table, column)
        if RULES.fill != "up":
            rows = list(petl.filldown(rows, column))
        if RULES.fill != "down":
            names, *filled = petl.filldown([rows[0], *rows[:0:-1]], column)
            rows = [names, *filled[::-1]]
        return self._step(table, rows)

    def join(self, table, other, key, kind=None):
        left, right = self._table(table, key), self._table(other, key)
        for name in [name for name in right[0] if name != key and name in left[0]]:
            new = {"suffix": f"{name}_2", "prefix": f"{other}_{name}"}.get(RULES.clash)
            right = petl.rename(right, name, new) if new else petl.cutout(right, name)
        sides = []
        for side, rows in enumerate((left, right)):

            def link(row, side=side):
                lone = row[key] is None and RULES.null_key == "never"
                return f"#{side} {row[-1]}" if lone else repr(row[key])

            rows = petl.movefield(
                petl.addrownumbers(rows, field=f"#{side}"), f"#{side}", len(petl.header(rows))
            )
            sides.append(petl.addfield(rows, "#link", link))
        if RULES.partners == "first":
            sides[1] = petl.groupselectfirst(sides[1], "#link")
        join = {"inner": petl.join, "left": petl.leftjoin, "outer": petl.outerjoin}[
            kind or RULES.kind
        ]
        rows = join(sides[0], petl.rename(sides[1], key, "#key"), key="#link")
        rows = petl.convert(
            rows, key, lambda value, row: value if row["#0"] else row["#key"], pass_row=True
        )
        rows = petl.sort(petl.replace(rows, "#0", None, math.inf), ["#0", "#1"])
        rows = petl.cutout(rows, "#0", "#1", "#link", "#key")
        return self._step(table, ordered(rows, key) if RULES.join_order == "sorted" else rows)

    def stack(self, table, other):
        upper, lower = self._table(table), self._table(other)
        if set(lower[0]) <= set(upper[0]) or RULES.extra == "added":
            return self._step(table, petl.cat(upper, lower))
        refuse(RULES.extra == "error", "unlike tables")
        return self._step(table, petl.cat(upper, lower, header=upper[0]))

    def group(self, table, key, totals):
        wanted = [re.fullmatch(r"(\w+)\((\w+)\)", each).groups() for each in totals]
        rows = self._table(table, key, *(column for _, column in wanted))
        if None in petl.values(rows, key) and RULES.null_group == "dropped":
            rows = petl.selectnotnone(rows, key)
        sums = {
            RULES.total_name.replace("sum", name).replace("price", column): (
                column,
                lambda cells, name=name: total(name, list(cells)),
            )
            for name, column in wanted
        }
        names, *found = petl.aggregate(rows, key, sums)
        keys = list(petl.values(rows, key))
        result = [names, *sorted(found, key=lambda row: keys.index(row[0]))]
        result = list(ordered(result, key)) if RULES.group_order == "sorted" else result
        if len(found) > 2 and len(found) > RULES.grand_from:
            result.append(
                [RULES.grand, *(add(petl.values(rows, column)) for column, add in sums.values())]
            )
        return self._step(table, result)

    def pivot(self, table, key, across, value):
        rows = self._table(table, key, across, value)
        hole = 0 if RULES.hole == "zero" else None
        result = petl.pivot(rows, key, across, value, one_cell, missing=hole)
        names = list(dict.fromkeys(petl.values(rows, across)))
        names = sorted(names, key=rank) if RULES.across == "sorted" else names
        return self._step(table, ordered(petl.cut(result, key, *names), key))

    def unpivot(self, table, key):
        name, value = RULES.melted.split()
        rows = petl.melt(self._table(table, key), key, variablefield=name, valuefield=value)
        return self._step(
            table, rows if RULES.melt_nulls == "kept" else petl.selectnotnone(rows, value)
        )

    def undo(self, table):
        self._table(table)
        if len(self.versions[table]) > 1:
            self.versions[table].pop()
        else:
            refuse(RULES.no_undo == "error", "nothing to undo")
        return self._table(table)

    def save(self, table):
        def written(cell):
            if not isinstance(cell, str):
                return RULES.saved_null if cell is None else spelled(cell)
            quoted = RULES.quoted == "text" or "," in cell or '"' in cell
            return '"' + cell.replace('"', '""') + '"' if quoted else cell

        return [",".join(map(written, row)) for row in self._table(table)]

    def show(self, table):
        def text(cell):
            return (
                cell
                if isinstance(cell, str)
                else RULES.shown_null
                if cell is None
                else spelled(cell, ".2f")
            )

        def padded(cell, width):
            right = isinstance(cell, int | float) and RULES.align == "right"
            return text(cell).rjust(width) if right else text(cell).ljust(width)

        names, *rows = self._table(table)
        widths = [
            max(len(text(cell)) for cell in column) for column in zip(names, *rows, strict=True)
        ]
        lines = [names, [RULES.rule * width for width in widths], *rows]
        return [RULES.gutter.join(map(padded, line, widths)).rstrip() for line in lines]

    def running(self, table, column, figure, by=None):
        rows, found = self._records(table), []
        for at, row in enumerate(rows):
            own = [number for number, other in enumerate(rows) if not by or other[by] == row[by]]
            found.append(
                running_figure(figure, [rows[number][column] for number in own], own.index(at))
            )
        return found

    def bands(self, table, column, edges):
        return [band_name(row[column], edges) for row in self._records(table)]

    def split(self, table, column, separator):
        return [halves(row[column], separator) for row in self._records(table)]

    def summary(self, table, column):
        numbers = [
            row[column] for row in self._records(table) if isinstance(row[column], int | float)
        ]
        median = {
            "mean": statistics.median,
            "low": statistics.median_low,
            "high": statistics.median_high,
        }[RULES.median]
        modes = statistics.multimode(numbers)
        mode = {"low": min(modes), "first": modes[0]}.get(RULES.mode) if modes[1:] else modes[0]
        return {"count": len(numbers), "median": median(numbers), "mode": mode}

    def load_fixed(self, table, text):
        names, rule, *lines = text.split("\n")
        edges = [*(run.start() for run in re.finditer("-+", rule)), None]
        rows = (
            [line[start:end].strip() for start, end in itertools.pairwise(edges)]
            for line in [names, *lines]
        )
        return self.load(table, "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows))

    def compare(self, table, other, key):
        old, new = ({row[key]: row for row in self._records(name)} for name in (table, other))
        found = []
        for value, row in old.items():
            if value not in new:
                found.append([value, "removed"])
                continue
            found += (
                [value, name, cell, new[value][name]]
                for name, cell in row.items()
                if not are_alike(cell, new[value][name])
            )
        return found + [[value, "added"] for value in new if value not in old]

    def _records(self, table):
        refuse(table not in self.versions, "an unknown table")
        names, *rows = self.versions[table][-1]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def _table(self, name, *columns):
        refuse(name not in self.versions, "an unknown table")
        refuse(set(columns) - set(self.versions[name][-1][0]), "an unknown column")
        return self.versions[name][-1]

    def _step(self, name, table):
        versions = [*self.versions[name], [list(row) for row in iter(table)]]
        self.versions[name] = versions[-1 - int(RULES.depth) :] if len(versions) > 2 else versions
        return versions[-1]
