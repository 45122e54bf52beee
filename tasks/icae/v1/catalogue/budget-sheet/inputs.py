def column(do, *texts, letter="A"):
    for row, text in enumerate(texts, 1):
        if text != "":
            do.set(f"{letter}{row}", str(text))


@cases(1, "public")
def first_steps(do, random):
    column(do, 4, "'007")
    do.name("COSTS", "A1:A1")
    do.set("B1", "=A1*2")
    do.copy("B1", "C1:C1")
    do.insert_row(1)
    do.text("C2")
    do.users("A2")
    do.show("B2", "plain")
    do.delete_row(1)
    do.undo()
    do.redo()
    do.sort("A1:A2", "A")
    do.values("A1:B1")


@cases(20, "native")
def typing(do, random):
    column(do, *random.sample(["1,200", "5%", "(40)", "'12", "-3.5", "rent", "=1+", "=(2"], 2))
    do.values("A1:A2")


@cases(96, "native")
def formulas(do, random):
    column(do, random.choice([7, -7, 10]), "", "Rent", 0, random.choice([2.5, -0.5, 0.125]))
    texts = [
        *(
            "A1+A2",
            "A2",
            "A2*3-1",
            'A3&A2&"-"&A1',
            "A3*2",
            '"5"+A1',
            "TRUE+A1",
            "A1/A4",
            "MOD(A1,3)",
            "MOD(A1,A4)",
        ),
        *(
            "-2^2",
            "2^3^2",
            "1+2*(3-A1)",
            'A3="rent"',
            "A1<A3",
            'A3<>"RENT"',
            'IF(A3,1,"no")',
            "IF(A2,1/A4,LEN(A3))",
        ),
        *(
            "ROUND(A5,0)",
            "ROUND(A5,2)",
            'IFERROR(A1/A4,"none")',
            "TAX+1",
            "SHOUT(A1)",
            'COUNTIF(A1:A5,"rent")',
        ),
    ]
    for cell, text in zip(["B1", "B2", "B3"], random.sample(texts, 3), strict=True):
        do.set(cell, f"={text}")


@cases(30)
def totals(do, random):
    column(do, *random.sample([4, 9, "", "n/a", "=TAX", ""], 4))
    for cell, name in zip(
        ["B1", "B2"],
        random.sample(["SUM", "AVERAGE", "AVERAGE", "MIN", "MAX", "COUNT"], 2),
        strict=True,
    ):
        do.set(cell, f"={name}(A1:A{random.choice([2, 4])})")


@cases(14)
def lookups(do, random):
    column(do, 10, "Tea", 20, "Tea")
    column(do, 1, 2, 3, 4, letter="B")
    for value in random.sample(["15", '"Tea"', '"tea"', "5", "20", "99"], 2):
        do.set("C1", f"=LOOKUP({value},A1:B4)")


@cases(14)
def chains(do, random):
    column(do, random.randint(1, 99), "=A1+1", "=SUM(A2:A2)*2")
    do.users("A1") if random.random() < 0.4 else do.set("A1", random.choice(["=A2", "=A1+1"]))
    do.values("A1:A3")


@cases(32)
def copying(do, random):
    column(do, 1, 2, 3)
    do.set(
        "C2",
        random.choice(
            [
                "=A1+$A$3",
                "=SUM($A$1:A2)",
                "=$A1*2",
                "=A$2+A1",
                f"Week {random.randint(2, 9)}",
                "7",
                "",
            ]
        ),
    )
    do.set("C3", "old")
    do.copy("C2", random.choice(["C3:C4", "C3:D3", "C1:C1"]))
    do.text(random.choice(["C1", "C3"]))
    do.values("C1:C4")


@cases(28)
def rows(do, random):
    column(do, 5, 6, 7)
    do.name("COSTS", "A1:A3")
    if random.random() < 0.3:
        do.name("COSTS", "A2:A3")
    do.set("C6", random.choice(["=SUM(A1:A3)+$A$2", "=A2*2", "=SUM(COSTS)"]))
    if random.random() < 0.5:
        do.insert_row(random.choice([2, 4, 4]))
        do.set("A4", "100")
        do.text("C7")
    else:
        do.delete_row(random.choice([1, 2, 2]))
        do.text("C5")
    do.values("C5:C7")


@cases(20, "native")
def sorting(do, random):
    column(do, *random.sample(["tea", "Rent", "Van", 12, 3, ""], 5))
    do.sort("A1:B5", "A", random.random() < 0.4)
    do.values("A1:A5")


@cases(12)
def undoing(do, random):
    column(do, *random.sample(range(1, 99), 4))
    for step in [do.undo] * random.choice([2, 3, 4]) + [do.redo] * random.choice([0, 2]):
        step()
    do.values("A1:A4")


@cases(26, "native")
def showing(do, random):
    column(do, *random.sample([1234.5, -98765.125, 0, 0.125, 0.0625, 12.3456, -2.5], 2))
    do.show("A1", "money")
    do.show("A2", random.choice(["percent", "plain"]))


PATTERNS = [
    "#,##0.00",
    "0.0#",
    '$#,##0;($#,##0);"none"',
    "000",
    "0.0%",
    '#,##0.0,"k"',
    '"a;b" 0.#;"less" 0.#',
]


@cases(1, "public")
def planning(do, random):
    do.pattern(1234.5, "#,##0.00")
    do.loan(10000, 1200, 6000)
    do.spread(1200, [1, 2, 1])
    do.set("A1", "Rent")
    do.export("A1:B1")


@cases(22, "native")
def own_patterns(do, random):
    for pattern in random.sample(PATTERNS, 3):
        do.pattern(random.choice([1234.567, -1280.25, 0, -0.001, 0.001, 7, 0.125, 98765]), pattern)


@cases(16)
def loans(do, random):
    for _ in range(2):
        do.loan(
            random.choice([50000, 123456]),
            random.choice([450, 1999]),
            random.choice([700, 9000, 16700, 24500, 41000]),
        )


@cases(3)
def nearly_paid(do, random):
    do.loan(20000, 600, random.randint(9900, 10000))
    do.loan(20000, 0, 9500)


@cases(12)
def spreading(do, random):
    for _ in range(2):
        do.spread(
            random.choice([1000, 99999, 123456]),
            random.choices([0, 1, 1, 2, 3, 7], k=random.randint(2, 4)),
        )


@cases(12)
def exporting(do, random):
    for cell in random.sample(["A1", "B1", "A2", "A3", "B3"], 3):
        do.set(cell, random.choice(["12.5", "nuts, bolts", 'a "b"', "x;y", "=1<2", "=NOPE(1)"]))
    do.export("A1:B3")
