"""csvkit's commands on a small table of orders."""

import io
import tempfile

from csvkit.utilities.csvjoin import CSVJoin
from csvkit.utilities.csvjson import CSVJSON
from csvkit.utilities.csvlook import CSVLook
from csvkit.utilities.csvsort import CSVSort
from csvkit.utilities.csvstat import CSVStat

CITIES = ["Zürich", "Lyon", "São Paulo", "Oslo", "Kraków", "Nairobi", "Osaka"]
COLUMNS = {
    "id": lambda rng: rng.randrange(10**6),
    "city": lambda rng: rng.choice(CITIES),
    "total": lambda rng: f"{rng.uniform(1, 900):.2f}",
    "paid": lambda rng: rng.choice(["yes", "no", ""]),
    "day": lambda rng: f"2024-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
    "wait": lambda rng: f"{rng.randrange(1, 9)}h {rng.randrange(60)}m",
}


def run(utility, options, rng, columns, rows, inputs=1):
    output = io.StringIO()
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".csv") as table:
        print(*columns, sep=",", file=table)
        for _ in range(rows):
            print(*(COLUMNS[name](rng) for name in columns), sep=",", file=table)
        table.flush()
        utility([*options, "--snifflimit=0", *[table.name] * inputs], output).run()
    return output.getvalue()


def workload_sort(rng):
    return run(CSVSort, ["-c", "city,total"], rng, ["id", "city", "total", "paid", "wait"], 250)


def workload_statistics(rng):
    return run(CSVStat, [], rng, ["city", "total", "paid", "wait"], 250)


def workload_join(rng):
    return run(CSVJoin, ["-c", "id"], rng, ["id", "city", "total", "paid"], 200, inputs=2)


def workload_to_json(rng):
    return run(CSVJSON, [], rng, ["id", "day", "wait"], 30)


# Locale data and the date grammar load at first use, which is start-up cost.
with tempfile.NamedTemporaryFile("w", suffix=".csv") as _sample:
    print("number,day,text\n1.5,2024-01-01,a", file=_sample, flush=True)
    CSVLook([_sample.name], io.StringIO()).run()
