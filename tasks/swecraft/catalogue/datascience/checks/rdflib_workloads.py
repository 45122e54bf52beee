"""rdflib parsing SPARQL and reading typed literals."""

from rdflib import XSD, Graph, Literal, Namespace
from rdflib.plugins.sparql import prepareQuery

SHOP = Namespace("http://shop.example/")
FIELDS = ["price", "weight", "rating", "stock", "width"]


def workload_query(rng):
    graph = Graph()
    for index in range(6):
        for field in FIELDS:
            graph.add((SHOP[f"item{index}"], SHOP[field], Literal(rng.randrange(100))))
    first, second = rng.sample(FIELDS, 2)
    query = prepareQuery(
        f"SELECT ?item ?a WHERE {{ ?item shop:{first} ?a . OPTIONAL {{ ?item shop:{second} ?b }} "
        f"FILTER (?a > {rng.randrange(50)}) }} ORDER BY DESC(?a) ?item LIMIT 5",
        initNs={"shop": SHOP},
    )
    return [(str(item), int(value)) for item, value in graph.query(query)]


def workload_update(rng):
    rows = " ".join(
        f'shop:item{index} shop:{rng.choice(FIELDS)} {rng.randrange(999)} ; shop:tag "t{index}" .'
        for index in range(8)
    )
    graph = Graph()
    graph.update(f"PREFIX shop: <{SHOP}> INSERT DATA {{ {rows} }}")
    return sorted(tuple(map(str, triple)) for triple in graph)


def workload_time_literals(rng):
    seen = []
    for _ in range(120):
        day = f"20{rng.randrange(10, 25)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
        clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}"
        started = Literal(f"{day}T{clock}+0{rng.randrange(9)}:00", datatype=XSD.dateTime)
        lasted = Literal(f"PT{rng.randrange(9)}H{rng.randrange(60)}M", datatype=XSD.duration)
        seen.append((started.toPython() + lasted.toPython()).isoformat())
    return seen
