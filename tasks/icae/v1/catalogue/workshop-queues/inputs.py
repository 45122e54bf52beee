END = 5000


def lengths(random, count):
    """Lengths so far apart, and from the arrivals, that no two things happen together by chance."""
    return random.sample([41, 67, 89, 113, 151], count)


@cases(1, "public")
def first_steps(do, random):
    do.machine("lathe", 2)
    do.store("bolts", 8, 20)
    do.script("hinge", "take bolts 2; use lathe 30; wait 1h")
    do.job("a", "hinge", 5)
    do.breakdown("lathe", 200, 10)
    do.run(20)
    do.state("a")
    do.queue("lathe")
    do.level("bolts")
    do.run(300)
    do.report("a")
    do.busy("lathe")
    do.timeline("lathe")
    do.chart("lathe", 50)
    do.movements("bolts")
    do.gaps("lathe")
    do.route("a")
    do.bottleneck()
    do.ledger("bolts")
    do.summary()
    do.series("cart", "hinge", 400, 100, 2)


@cases(60, "native")
def queueing(do, random):
    do.machine("lathe", *random.choice([[], [0], [7]]))
    for name, minutes in zip("xy", lengths(random, 2), strict=True):
        do.script(name, f"use lathe {minutes}")
    for name, at in zip("abcde"[: random.choice([3, 3, 4, 5])], [1, 4, 9, 14, 22], strict=False):
        do.job(
            name,
            random.choice("xy"),
            at,
            random.choice([{}, {}, {"priority": 2}, {"priority": 8}]) | {"patience": 4000},
        )
    if random.random() < 0.5:
        do.run(30)
        do.queue("lathe")
    else:
        do.run(END)
        do.summary() if random.random() < 0.5 else do.timeline("lathe")


@cases(56)
def interruptions(do, random):
    do.machine("lathe", random.choice([0, 0, 7]))
    first, second = lengths(random, 2)
    do.script("x", f"use lathe {first}")
    do.script("y", f"use lathe {second}")
    do.job("a", "x", 1)
    if random.random() < 0.5:
        do.job("b", "y", 19, {"rush": True})
        do.run(END)
        do.report(random.choice("ab"))
    else:
        do.breakdown("lathe", 19, random.choice([24, 31]))
        do.run(397)
        do.busy("lathe") if random.random() < 0.6 else do.chart("lathe", 20)


@cases(60)
def stocks(do, random):
    do.store("bolts", random.choice([3, 6]), *random.choice([[], [], [9]]))
    do.script(
        "user", random.choice(["take bolts 2; wait 17; take bolts 5; wait 3", "take bolts 7"])
    )
    do.script("maker", f"wait {random.choice([53, 260, 401])}; put bolts {random.choice([4, 8])}")
    do.job("a", "user", 1, random.choice([{}, {}, {"patience": 30}]))
    if random.random() < 0.7:
        do.job("b", "maker", 2)
    do.run(END)
    do.level("bolts")
    if random.random() < 0.5:
        do.report("a")


@cases(64, "native")
def scripts(do, random):
    do.machine("saw", 0)
    do.store("wood", 4, 20)
    do.script("trim", f"use saw {random.randint(2, 9)}")
    parts = [
        "repeat 2 { call trim; wait 1 }",
        "if wood < 4 { put wood 3; wait 6 }",
        "wait 2h",
        "take wood 1",
        "USE saw 5",
        "use saw 40",
    ]
    do.script(
        "door", "; ".join(random.sample(parts, 2)) + random.choice([""] * 9 + ["; use drill 4"])
    )
    do.job("a", "door", 3, random.choice([{}, {"due": 50}]))
    do.run(END)
    do.report("a")


@cases(16)
def revising(do, random):
    minutes = random.randint(5, 40)
    do.script("rest", f"wait {minutes}")
    do.job("a", "rest", 10)
    if random.random() < 0.5:
        do.script("rest", "wait 77")
    do.run(10 + minutes)
    do.state("a")


@cases(16)
def meetings(do, random):
    do.store("boxes", 2, 20)
    do.script("pack", "await go; wait 3; put boxes 1")
    do.script("boss", f"wait {random.randint(15, 40)}; signal go")
    do.job("boss", "boss", 1)
    do.series("cart", "pack", 5, 50, 2)
    do.run(END)
    do.movements("boxes")
    do.summary()


@cases(10)
def giving_up(do, random):
    do.machine("lathe", 0)
    do.script("long", f"use lathe {random.randint(60, 150)}")
    do.job("a", "long", 1)
    do.job("b", "long", 4, {"patience": 20})
    do.run(END)
    do.summary()


@cases(16)
def two_machines(do, random):
    do.machine("lathe")
    do.machine("press", random.choice([0, 4]))
    do.store("bolts", 12, 40)
    first, second = lengths(random, 2)
    do.script("x", f"take bolts 3; use lathe {first}; use press {second}; put bolts 1")
    do.job("a", "x", 1)
    do.job("b", "x", random.choice([7, 150]))
    do.run(END)
    do.gaps(random.choice(["lathe", "press"])) if random.random() < 0.5 else do.route("b")
    do.bottleneck() if random.random() < 0.5 else do.ledger("bolts")


PARTS = "cart = 4 wheel + frame + 2 bolt\nwheel = 6 spoke + rim + bolt; scrap 20\nframe = 3 tube + 8 bolt; scrap 10"


@cases(1, "public")
def office(do, random):
    do.needs("cart = 4 wheel", "cart", 2, {"wheel": 3})
    do.cut(100, [40, 30])
    do.buy(5, [3, 4], 1)
    do.sequence([["axle", 2, 5], ["door", 6, 3]])


@cases(14, "native")
def ordering_parts(do, random):
    for _ in range(2):
        stock = {
            name: random.randint(1, 9)
            for name in random.sample(["cart", "wheel", "bolt", "frame", "rim"], 2)
        }
        do.needs(
            PARTS + random.choice([*[""] * 9, "\ntube = cart", "\nrim =", "\ncart = rim"]),
            "cart",
            random.randint(3, 20),
            stock,
        )


@cases(14)
def cutting(do, random):
    for _ in range(2):
        do.cut(100, random.choices([15, 20, 30, 48, 50, 65, 70], k=6))


@cases(10)
def buying(do, random):
    for _ in range(2):
        do.buy(random.randint(0, 12), random.choices([0, 3, 7, 15], k=5), random.randint(0, 2))


@cases(12)
def sequencing(do, random):
    for _ in range(2):
        do.sequence(
            [
                [name, random.choice([2, 4, 7]), random.choice([2, 4, 7])]
                for name in random.sample(["axle", "door", "hub", "lid"], 4)
            ]
        )
