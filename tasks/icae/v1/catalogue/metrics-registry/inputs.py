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
