"""rdflib parsing SPARQL and reading typed literals."""

import inputs
from rdflib import XSD, Graph, Literal, Namespace
from rdflib.plugins.sparql import prepareQuery

SHOP = Namespace("http://shop.example/")


def workload_query(rng):
    graph, first, second = Graph(), inputs.name(rng), inputs.name(rng)
    for index in range(4):
        for field in (first, second):
            graph.add((SHOP[f"item{index}"], SHOP[field], Literal(rng.randrange(100))))
    query = prepareQuery(
        f"SELECT ?item ?a WHERE {{ ?item shop:{first} ?a ; shop:{second} ?b "
        f"FILTER (?a > {rng.randrange(50)}) }} ORDER BY ?item",
        initNs={"shop": SHOP},
    )
    return sorted((str(item), int(value)) for item, value in graph.query(query))


def workload_update(rng):
    rows = " ".join(
        f"shop:item{rng.getrandbits(16)} shop:{inputs.word(rng)} {inputs.rank(rng, 10)} ; "
        f'shop:tag "{inputs.word(rng)}" .'
        for _ in range(3)
    )
    graph = Graph()
    graph.update(f"PREFIX shop: <{SHOP}> INSERT DATA {{ {rows} }}")
    return sorted(tuple(map(str, triple)) for triple in graph)


def workload_time_literals(rng):
    seen = []
    for _ in range(40):
        stamp = f"{inputs.moment(rng).isoformat()}+0{inputs.rank(rng, 3)}:00"
        started = Literal(stamp, datatype=XSD.dateTime)
        length = f"PT{inputs.rank(rng, 6)}H{rng.getrandbits(5)}M{rng.getrandbits(5)}S"
        lasted = Literal(length, datatype=XSD.duration)
        seen.append((started.toPython() + lasted.toPython()).isoformat())
    return seen
