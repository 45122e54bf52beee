ITEMS = ["cola", "tea", "crisps", "water", "nuts", "gum"]


@cases(1, "public")
def first_steps(do, random):
    do.define("sales", "counter", ["item"])
    do.define("wait", "histogram", [], [3])
    do.add("sales", 2, {"item": "tea"})
    do.observe("wait", 1)
    do.ingest("heat 4")
    do.set("heat", 5)
    do.publish()
    do.alert("hot", "heat > 1", 0)
    do.scrape(10)
    do.query("sum(sales)")


@cases(50, "native")
def writing(do, random):
    do.define("stock", "gauge", ["item"])
    do.define("sales", "counter", ["item", "slot"])
    do.add("sales", 3, {"item": "tea", "slot": "2"})
    steps = [
        lambda: do.add(
            "sales", labels={"item": random.choice(["Tea", "chocolate", '6" sub']), "slot": "2"}
        ),
        lambda: do.add(
            "sales",
            1.5,
            random.choice([{"item": "cola"}, {"item": "cola", "slot": "1", "coin": "x"}]),
        ),
        lambda: do.add("sales", -2, {"item": "tea", "slot": "2"}),
        lambda: do.set("sales", 1, {"item": "tea", "slot": "2"}),
        lambda: do.set("stock", random.choice([0, 7, 2.25]), {"item": "gum"}),
        lambda: do.define(
            "sales", random.choice(["counter", "counter", "gauge"]), ["item", "slot"]
        ),
    ]
    for step in random.sample(steps, 2):
        step()
    do.publish() if random.random() < 0.6 else do.query("sales")


@cases(10)
def many_series(do, random):
    do.define("sales", "counter", ["item"])
    for item in random.sample(ITEMS, random.randint(4, 6)):
        do.add("sales", labels={"item": item})
    do.query("sales")


@cases(36, "native")
def histograms(do, random):
    do.define(
        "wait", "histogram", [], *random.choice([[], [[2, 5]], [[2, 5]], [[1, 4, 10]], [[5, 2]]])
    )
    for value in random.choices([0.5, 2, 3, 4, 5, 10, 30], k=4):
        do.observe("wait", value)
    do.publish() if random.random() < 0.4 else do.query(
        random.choice(["quantile(0.5, wait)", "quantile(0.9, wait)"])
    )


@cases(20)
def ingesting(do, random):
    do.define("sales", "counter", ["item"])
    do.add("sales", 5, {"item": "tea"})
    lines = [
        f'sales{{item="tea"}} {random.choice([2, 8])}',
        'heat{zone="top"} 4.5',
        "# TYPE heat gauge",
        random.choice(["heat", "fan fast", "fan 1"]),
    ]
    do.ingest("\n".join(random.sample(lines, 4)))
    do.query("sales")


@cases(62)
def asking(do, random):
    do.ingest(
        "\n".join(
            f'sold{{item="{item}",row="{random.choice("ab")}"}} {random.choice([2, 4, 6])}'
            for item in ITEMS[:3]
        )
    )
    do.ingest(f'left{{row="a"}} {random.choice([0, 0, 8])}')
    queries = [
        *(
            "lost",
            'sold{size!="big"}',
            'sold{item~"c*"}',
            'sold{item~"cola|tea",row!="z"}',
            'sold{item~"ea"}',
            'sum(sold{row="z"})',
        ),
        *(
            'count(sold{item="x"})',
            "sum by (row) (sold) - left",
            "max by (row) (sold) / left",
            "sold > 4",
            "sold * 2 + 1 < 9",
        ),
        *("avg(sold) * (1 + 1)", "sum(sold", "100 / left"),
    ]
    for text in random.sample(queries, 2):
        do.query(text)


@cases(32)
def rates(do, random):
    do.define("coins", "gauge")
    value = 0
    for _ in range(random.randint(2, 7)):
        value = value + random.choice([5, 10, 30]) if random.random() < 0.8 else 2
        do.set("coins", value)
        do.scrape(10)
    do.query(f"rate(coins[{random.choice([20, 45, 90])}])")


@cases(34)
def alerting(do, random):
    do.define("heat", "gauge", ["zone"])
    do.alert("hot", "heat > 8", *random.choice([[], [0], [10]]))
    for value in [9, *random.choices([3, 9, 9, 12], k=5)]:
        do.set("heat", value, {"zone": "top"})
        do.scrape(10)


PACKET = [
    "sold:2|c",
    "sold:1|c|@0.25",
    "stock:9|g",
    "stock:-2|g",
    "stock:+5|g",
    "who:ann|s",
    "who:bo|s",
    "who:ann|s",
    "oops",
    "sold:x|c",
]
TREE = "desk\n  night shift=late continue\n  repairs kind=jam\n    rural site!=town continue\n    night level=high\n  money kind=coins level!=low"
WORDINGS = [
    "{site|upper}: {value|size} left",
    "Down for {value|duration} at {place}",
    "{place|default:here|upper} has {value}",
    "{value|louder}",
]


@cases(1, "public")
def helpers(do, random):
    do.summarise("sold:2|c\nsold:1|c")
    do.route("desk\n  repairs kind=jam", {"kind": "jam"})
    do.word("{site} has {value}", {"site": "mall"}, 4)
    do.thin([[0, 4], [10, 6]], 10)
    do.draw([0, 4, 8])


@cases(14, "native")
def packets(do, random):
    for _ in range(2):
        timings = [f"vend:{random.randint(5, 90)}|ms" for _ in range(random.choice([0, 1, 4]))]
        do.summarise("\n".join([*random.sample(PACKET, 5), *timings]))


@cases(22)
def routing(do, random):
    choices = {
        "shift": ["late", "late", "Late"],
        "kind": ["jam", "jam", "JAM", "coins"],
        "site": ["town", "farm"],
        "level": ["high", "high", "low"],
    }
    for _ in range(2):
        do.route(
            TREE,
            {name: random.choice(each) for name, each in choices.items() if random.random() < 0.85},
        )


@cases(12)
def wordings(do, random):
    for template in random.sample(WORDINGS, 2):
        do.word(
            template,
            random.choice([{"site": "mall"}, {"site": "mall", "place": "gate"}]),
            random.choice([65, 2040, 3725, 5000000]),
        )


@cases(16)
def small_screens(do, random):
    readings = [
        [second, random.randint(2, 30)] for second in sorted(random.sample(range(3, 60), 5))
    ]
    do.thin(readings, 10)
    do.draw([value for _, value in readings])
