"""sql-metadata finding the tables and columns in a log of queries."""

import inputs
from sql_metadata import Parser


def names(rng, count):
    return [f"{inputs.word(rng)}_{kind}" for kind in ("id", "at", "log", "set")[:count]]


def workload_selects(rng):
    seen = []
    for _ in range(2):
        key, column, left, right = names(rng, 4)
        parser = Parser(
            f"SELECT a.{column}, count(*) AS total FROM {left} a JOIN {right} b "
            f"ON a.{key} = b.{key} "
            f"WHERE b.note LIKE '%{inputs.word(rng)}%' GROUP BY 1 LIMIT {1 + inputs.rank(rng, 9)}"
        )
        seen.append((parser.tables, parser.columns, parser.limit_and_offset))
    return seen


def workload_inserts(rng):
    key, column, table = names(rng, 3)
    rows = ", ".join(f"({rng.getrandbits(20)}, '{inputs.sentence(rng, 3)}')" for _ in range(8))
    parser = Parser(f"INSERT INTO {table} ({key}, {column}) VALUES {rows}")
    return parser.tables, parser.query_type.value


def workload_comments(rng):
    key, column, table = names(rng, 3)
    parser = Parser(
        f"/* {inputs.sentence(rng)} */ UPDATE {table} SET {column} = CASE WHEN {key} > "
        f"{rng.getrandbits(12)} THEN 1 ELSE 0 END WHERE {key} IN (SELECT {key} FROM old_{table})"
    )
    return parser.comments, parser.tables
