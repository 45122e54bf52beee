SHOPS = ["north", "North", "east", "Bay", "west", "inner city"]
ITEMS = ["hat", "Cap", "sock", "boot"]


def export(*rows):
    return "\n".join(",".join(map(str, row)) for row in rows)


def sales(do, random, count=4, gaps=True, shops=4):
    blank = [""] if gaps else []
    names = random.sample(SHOPS, shops) + blank
    rows = [
        (
            random.choice(names),
            random.choice(ITEMS),
            random.choice([0, 2, 3, 3, 7, *blank]),
            random.choice([2.5, 4, 10.25, -1.5]),
        )
        for _ in range(count)
    ]
    do.load("sales", export(("shop", "item", "units", "price"), *rows))


@cases(1, "public")
def first_steps(do, random):
    do.load("prices", "item,Unit Price\nhat,4")
    do.load("sales", "item,units\nhat,2\ncap,1")
    do.where("sales", "units > 1")
    do.derive("sales", "twice", "units * 2")
    do.undo("sales")
    do.sort("sales", ["-units"])
    do.top("sales", "units", 1)
    do.distinct("sales", "item")
    do.fill("sales", "units")
    do.join("sales", "prices", "item")
    do.pick("sales", ["item", "units"])


@cases(1, "public")
def reports(do, random):
    do.load("sales", "shop,item,units\neast,hat,2")
    do.stack("sales", "sales")
    do.group("sales", "shop", ["sum(units)"])
    do.load("sales", "shop,item,units\neast,hat,2")
    do.pivot("sales", "shop", "item", "units")
    do.unpivot("sales", "shop")
    do.save("sales")
    do.show("sales")


@cases(30, "native")
def loading(do, random):
    cells = [
        "007",
        "$5",
        "12%",
        "NA",
        "-",
        "",
        " 12",
        "hat ",
        '"a, b"',
        '"say ""hi"""',
        "2.50",
        "-3",
        "cap",
    ]
    rows = [random.sample(cells, random.choice([3, 3, 3, 3, 3, 2, 4])) for _ in range(2)]
    do.load(
        "raw",
        export(("code", random.choice(["name", "name", "Full Name"]), "size"), ("a", 1, 2), *rows),
    )
    do.save("raw")


@cases(50, "native")
def formulas(do, random):
    sales(do, random)
    values = [
        *(
            "units * price + 1",
            "price / units",
            "7 / (units - 3)",
            "round(price)",
            "round(-price * 3) - 1",
            "item + '!'",
        ),
        *(
            "item * 2",
            "units > 2",
            "units != 3",
            "shop = 'north'",
            "units = null",
            "coalesce(units, 0) / 2",
        ),
        *(
            "if(contains(item, 'c'), upper(left(item, 2)), len(item))",
            "abs(price) +",
            "cost * 2",
            "not units or price < 0",
        ),
    ]
    do.derive("sales", random.choice(["a", "a", "a", "units"]), random.choice(values))
    do.where(
        "sales",
        random.choice(
            [
                "price > 0 and item != 'cap'",
                "not (price >= 4)",
                "item < 'd' or price = 4",
                "len(item) = 3",
            ]
        ),
    )


@cases(40)
def ordering(do, random):
    sales(do, random, 5)
    steps = [
        lambda: do.sort(
            "sales", random.choice([["shop"], ["-units", "item"], ["item", "-price"], ["-shop"]])
        ),
        lambda: do.top("sales", random.choice(["units", "price"]), 2),
        lambda: do.distinct("sales", random.choice(["item", "units"])),
        lambda: do.fill("sales", random.choice(["shop", "units"])),
    ]
    random.choice(steps)()
    do.pick("sales", ["units", "shop"])


@cases(30)
def joining(do, random):
    sales(do, random, 3, shops=2)
    rows = [
        (shop, random.choice(["Ann", "Bo"]), 1)
        for shop in [*random.sample(SHOPS, 4), *random.choices([*SHOPS, "", ""], k=2)]
    ]
    do.load("shops", export(("shop", "owner", random.choice(["floor", "price"])), *rows))
    do.join("sales", "shops", "shop", *random.choice([[], [], ["left"], ["outer"], ["inner"]]))


@cases(8)
def stacking(do, random):
    sales(do, random, 2)
    do.load("more", export(("units", "shop", "note"), (1, "west", "late")))
    do.stack("sales", "more")


@cases(32, "native")
def grouping(do, random):
    sales(do, random, random.choice([3, 5, 7]), shops=5)
    totals = [
        "sum(units)",
        "mean(units)",
        "mean(price)",
        "count(units)",
        "min(price)",
        "max(units)",
        "list(item)",
    ]
    do.group("sales", "shop", random.sample(totals, 2))


@cases(22)
def pivoting(do, random):
    sales(do, random, 4, gaps=False, shops=2)
    do.pivot("sales", "shop", "item", "units")
    if random.random() < 0.5:
        do.unpivot("sales", "shop")


@cases(14)
def stepping_back(do, random):
    sales(do, random, 2, gaps=False)
    steps = random.randint(0, 3)
    for columns in [["shop", "item", "units"], ["item", "units"], ["units"]][:steps]:
        do.pick("sales", columns)
    for _ in range(random.choice([max(steps, 1), steps + 1])):
        do.undo("sales")


@cases(14)
def printing(do, random):
    sales(do, random, 3)
    do.show("sales")


def takings(do, random, table="t", count=5):
    rows = [
        f"{day},{random.choice(['north', 'south'])},{random.choice([5, 10, 10, 20, 21, 24])}"
        for day in range(1, count + 1)
    ]
    do.load(table, "\n".join(["day,shop,sum", *rows]))


@cases(1, "public")
def newer_reports(do, random):
    do.load_fixed("t", "code  sum\n----- ---\na-1    10\nb-2     5")
    do.running("t", "sum", "total")
    do.bands("t", "sum", [7])
    do.split("t", "code", "-")
    do.summary("t", "sum")
    do.compare("t", "t", "code")


@cases(22, "native")
def running_figures(do, random):
    takings(do, random)
    for figure in random.sample(
        ["total", "previous", "change", "rank", "rank", "average", "average"], 2
    ):
        do.running("t", "sum", figure, *random.choice([[], [], ["shop"]]))


@cases(18)
def describing(do, random):
    takings(do, random, count=random.choice([4, 5, 6]))
    do.bands(
        "t", "sum", random.choice([[10, 20], [6, 10, 22]])
    ) if random.random() < 0.4 else do.summary("t", "sum")


@cases(8)
def fixed_widths(do, random):
    lines = ["a-1-x   12  nuts, big", "b-2    007  pins", "c      $5", "d-4     NA  bolts"]
    do.load_fixed(
        "t", "\n".join(["code   sum  item", "------ ---- -----", *random.sample(lines, 3)])
    )
    do.split("t", "code", "-")


@cases(10)
def comparisons(do, random):
    for table in ("old", "new"):
        rows = [
            f"{key},{random.choice(['Ann', 'ann', 'Bo'])},{random.choice([10, 11, 14, 20])}"
            for key in random.sample("abcd", 3)
        ]
        do.load(table, "\n".join(["id,name,sum", *rows]))
    do.compare("old", "new", "id")
