"""tablib writing and reading tables of orders."""

import inputs
import tablib

COLUMNS = ["id", "title", "email", "total", "paid"]


def orders(rng, count):
    rows = [[record[key] for key in COLUMNS] for record in map(inputs.record, [rng] * count)]
    return tablib.Dataset(*rows, headers=COLUMNS)


def workload_xlsx_round_trip(rng):
    return tablib.Dataset().load(orders(rng, 6).export("xlsx"), "xlsx").dict


def workload_xls_export(rng):
    return orders(rng, 30).export("xls")


def workload_xls_round_trip(rng):
    return tablib.Dataset().load(orders(rng, 15).export("xls"), "xls").dict


def workload_plain_table(rng):
    return orders(rng, 35).export("cli")


def workload_grid_table(rng):
    return orders(rng, 25).export("cli", tablefmt="grid", floatfmt=".2f", maxcolwidths=16)


def workload_markup_tables(rng):
    table = orders(rng, 10)
    return [table.export("cli", tablefmt=style) for style in ("github", "html", "latex")]
