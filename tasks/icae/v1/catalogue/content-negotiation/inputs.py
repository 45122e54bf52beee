TYPES = ["text/html", "text/csv", "Image/PNG", "application/ld+json", "text/html;level=1"]
ENTRIES = [
    *("text/*", "*/*;q=0.6", "text/csv;q=0.6", "text/*;q=0.6", "image/png", "text/html;q=9"),
    *("application/json;q=0.3", "text/html;level=2;q=0.4", "*/*;q=0.2", "text/csv"),
]


@cases(65)
def mixed_headers(do, random):
    do.weights(random.sample(TYPES, 4), ", ".join(random.sample(ENTRIES, 4)))


@cases(1)
def ties(do, random):
    for offers in (["text/csv", "text/xml", "font/ttf"], ["font/ttf", "text/xml", "text/csv"]):
        do.choose(offers, "text/csv;q=0.7, text/*;q=0.7, */*;q=0.7")
        do.choose(offers, "text/xml;q=0.7, text/*;q=0.7, font/ttf;q=0.7")
        do.choose(offers, "text/xml;q=0.2, font/*;q=0.4")


@cases(6)
def bad_entries(do, random):
    do.weights(random.sample(TYPES, 4), ", ".join([*random.sample(ENTRIES, 3), "csv"]))
