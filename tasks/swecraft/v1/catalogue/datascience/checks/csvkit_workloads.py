"""csvkit's commands on small tables of orders."""

import io
import tempfile

import inputs
from csvkit.utilities.csvjoin import CSVJoin
from csvkit.utilities.csvjson import CSVJSON
from csvkit.utilities.csvsort import CSVSort
from csvkit.utilities.csvstat import CSVStat

COLUMNS = {
    "id": lambda rng: rng.getrandbits(20),
    "city": lambda rng: f"{inputs.word(rng).title()}ville",
    "total": lambda rng: f"{rng.uniform(1, 900):.2f}",
    "paid": lambda rng: rng.choice(["yes", "no", ""]),
    "day": lambda rng: inputs.moment(rng).date(),
    "wait": lambda rng: f"{inputs.rank(rng, 6)}h {rng.getrandbits(5)}m",
}


def run(utility, options, rng, columns, rows, copies=1):
    output = io.StringIO()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".csv") as table:
        print(*columns, sep=",", file=table)
        for _ in range(rows):
            print(",".join([str(COLUMNS[name](rng)) for name in columns]), file=table)
        table.flush()
        utility([*options, "--snifflimit=0", *[table.name] * copies], output).run()
    return output.getvalue()


def workload_sort(rng):
    return run(CSVSort, ["-c", "city,total"], rng, ["id", "city", "total", "paid", "wait"], 100)


def workload_statistics(rng):
    return run(CSVStat, [], rng, ["city", "total", "paid", "wait"], 100)


def workload_join(rng):
    return run(CSVJoin, ["-c", "id"], rng, ["id", "city", "total", "paid"], 80, copies=2)


def workload_to_json(rng):
    return run(CSVJSON, [], rng, ["id", "day", "wait"], 15)
