END = {"type": "final"}


def go(state, *actions, **more):
    return [({"to": state} if state else {}) | ({"do": list(actions)} if actions else {}) | more]


def chart(states, variables=None, initial=True):
    return ({"initial": next(iter(states))} if initial else {}) | {
        "vars": variables or {},
        "states": states,
    }


SIMPLE = chart(
    {"new": {"on": {"scan": go("packed")}}, "packed": {"on": {"ship": go("gone")}}, "gone": END}
)
HOLDS = chart(
    {
        "work": {
            "initial": "pick",
            "exit": ["note out"],
            "on": {"hold": go("held", "note why"), "ship": go("gone")},
            "states": {
                "pick": {"on": {"scan": go("pack")}},
                "pack": {
                    "initial": "fold",
                    "states": {
                        "fold": {"on": {"scan": go("tape")}},
                        "tape": {"exit": ["note taped"]},
                    },
                },
                "back": {"type": "history"},
            },
        },
        "held": {"entry": ["note held"], "on": {"free": go("back")}},
        "gone": END,
    }
)
PARTS = chart(
    {
        "both": {
            "type": "parallel",
            "done": go("ready"),
            "states": {
                "money": {
                    "initial": "owed",
                    "states": {
                        "owed": {"on": {"pay": go("paid"), "rush": go("paid")}},
                        "paid": END,
                    },
                },
                "goods": {
                    "initial": "shelf",
                    "states": {
                        "shelf": {"on": {"scan": go("boxed"), "rush": go("boxed")}},
                        "boxed": END,
                    },
                },
            },
        },
        "ready": {"on": {"ship": go("gone")}},
        "gone": END,
    }
)


def begin(do, states, events=()):
    do.define("c", states)
    do.start("o", "c")
    for event in events:
        do.send("o", event)


@cases(1, "public")
def first_steps(do, random):
    begin(
        do,
        chart(
            {"new": {"on": {"scan": go("packed", "n = n + 1", "note seen")}}, "packed": {}},
            {"n": 0},
        ),
    )
    do.events("o")
    do.send("o", "SCAN")
    do.wait(5)
    do.where("o")
    do.vars("o")
    do.notes("o")
    do.census("c")


@cases(50, "native")
def holding(do, random):
    begin(
        do,
        HOLDS,
        ["scan"] * random.randint(0, 2)
        + random.choice(
            [["hold", "free"], ["hold", "free"], ["hold"], ["HOLD"], ["free"], ["ship", "scan"]]
        ),
    )
    random.choice([do.notes, do.events, do.where])("o")
    do.wait(random.randint(1, 9))


@cases(36, "native")
def side_by_side(do, random):
    begin(do, PARTS, random.choices(["pay", "scan", "rush", "ship"], k=3))


@cases(70)
def counting(do, random):
    update = random.choice(
        [
            "n = n + amount",
            "n = n - amount * 4",
            "n = (n + 7) / 2",
            "n = 9 / _tries",
            "extra = n + 1",
        ]
    )
    actions = random.sample([update, "note n is {n}", "_tries = _tries + 0"], 3)
    choices = random.sample(
        [
            *go("small"),
            *go("large", **{"if": "n > 2"}),
            *go("odd", **{"if": "not n == 4 and (n < 9 or amount > 5)"}),
        ],
        2,
    )
    states = {
        "open": {
            "on": {
                "add": go(None, *actions),
                "close": choices,
                "audit": go("odd", **{"if": "n > 90"}),
            }
        }
    }
    begin(
        do,
        chart(
            states | {"small": {}, "large": {}, "odd": {}},
            {"n": random.choice([2, 3, 6]), "_tries": random.choice([0, 0, 2])},
        ),
    )
    do.send("o", "add", *random.choice([[], [2]]))
    random.choice([do.vars, do.vars, do.notes, do.events])("o")
    do.send("o", "close")


@cases(44)
def timers(do, random):
    waiting = {
        "entry": ["note waiting"],
        "after": [30, *go("late")],
        "on": {
            "poke": go("waiting"),
            "look": go(None, "raise seen"),
            "seen": go(None, "note seen"),
        },
    }
    do.wait(random.choice([0, 7]))
    begin(
        do,
        chart(
            {
                "waiting": waiting,
                "late": {"entry": ["note late"], "always": go("chased")},
                "chased": {},
            }
        ),
    )
    do.wait(20)
    for event in random.choice([[], ["poke"], ["look"], ["other"]]):
        do.send("o", event)
    do.wait(random.choice([10, 11, 25, 30]))
    random.choice([do.notes, do.where])("o")


@cases(60)
def managing(do, random):
    begin(do, SIMPLE, ["scan", "ship"][: random.randint(0, 2)])
    do.start(random.choice(["o", "p", "q"]), "c")
    if random.random() < 0.6:
        states = {
            "sort": {"on": {"scan": go(random.choice(["check", "check", "nowhere"]))}},
            "check": {},
        }
        do.define(random.choice(["c", "c", "d"]), chart(states, initial=random.random() < 0.5))
        do.start("r", "c")
    do.census("c")


@cases(10)
def crowds(do, random):
    do.define("c", SIMPLE)
    for number in random.sample(range(1, 99), random.randint(5, 7)):
        do.start(f"00{number}a", "c")
    do.where(random.choice([f"{number}a", f"00{number}A"]))


@cases(10)
def long_stories(do, random):
    count = go(None, f"n = amount / {random.choice([3, 4, 5])}", "note {n}")
    begin(do, chart({"open": {"on": {"add": count}}}, {"n": 1}))
    for amount in random.sample(range(10, 40), 5):
        do.send("o", "add", amount)
    do.notes("o")


TEXT_PARTS = [
    "var count = 2",
    "*new\n  entry note hello\n  on pay -> paid [amount > 5] / count = count + 1, note paid\n  on pay -> new",
    "*work parallel\n  pick\n    *todo\n      after 30 -> picked\n    picked final\n  done -> sent",
    "paid\n  exit raise bell\n  always [count > 1] / count = 0\n\nsent final",
    "# old\non stop -> sent",
    "; old\nback history",
    "held\n      on go -> new",
]
TABLE = "weight | zone | chart\n< 5 | - | light\n- | not home, city | abroad\n5..20 | home | van\n> 10 | Home, city | lorry\n- | - | other"


def drawing(random):
    ways = lambda *names: [{"to": random.choice(names)}]  # noqa: E731
    states = {
        "new": {
            "on": {"pay": ways("work"), "bill": ways("work", "held")},
            "after": [60, {"to": random.choice(["sent", "packed"])}],
        },
        "work": {
            "initial": "picking",
            "states": {"picking": {"on": {"scan": ways("packed")}}, "packed": {}},
        },
        "held": {
            "initial": "asking",
            "states": {"asking": {"always": ways("new", "sent")}, "waiting": {}},
        },
        "sent": {"type": "final"},
    }
    if random.random() < 0.6:
        states["work"]["on"] = {"ship": ways("sent"), "mail": ways("sent", "new")}
    return {"vars": {}, "initial": "new", "states": states}


@cases(1, "public")
def the_team(do, random):
    do.parse("*new\n  on pay -> sent\nsent final")
    small = {
        "vars": {},
        "initial": "new",
        "states": {"new": {"on": {"pay": [{"to": "sent"}]}}, "sent": {"type": "final"}},
    }
    do.check(small)
    do.route(small, "new", "sent")
    do.outline(small)
    do.decide("weight | chart\n< 5 | light", {"weight": 2})


@cases(22, "native")
def texts(do, random):
    for _ in range(2):
        do.parse("\n".join(random.sample([*TEXT_PARTS[:4], random.choice(TEXT_PARTS[4:])], 3)))


@cases(30)
def drawings(do, random):
    drawn = drawing(random)
    random.choice([do.check, do.check, do.outline])(drawn)
    do.route(
        drawn, random.choice(["new", "new", "picking"]), random.choice(["sent", "packed", "asking"])
    )


@cases(18)
def tables(do, random):
    for _ in range(2):
        facts = {
            "weight": random.choice([2, 5, 12, 20, 30]),
            "zone": random.choice(["home", "home", "city", "far"]),
        }
        do.decide(
            TABLE + ("\n1 | x" if random.random() < 0.05 else ""),
            facts if random.random() < 0.85 else {"weight": 2},
        )
