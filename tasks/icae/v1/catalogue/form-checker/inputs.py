# Lines of a form, each with some answers to it.
FIELDS = {
    "full_name: text, required, max 9": [
        "Ann Lee",
        " Bo  Ray ",
        "Annabella",
        "Annabella Lee",
        "",
        42,
    ],
    "age: integer, required, min 18, max 99": ["30", 17, "99", "41.5", 20.25, "old", None],
    "income: number, optional, min 0": ["1,200", "$350.50", "+7", "-5", "12.5", "n/a"],
    "tenant: boolean, default false": ["Yes", "TRUE", "n", "on", None, "", "-"],
    "moved_in: date, optional": ["2023-02-28", "03/04/2021", "25/12/2020", "2023-02-30", "none"],
    "contact: email, optional, nullable": ["Ann@Town.GOV", "ann@localhost", "a b@c.d", None, ""],
    'home: text, in ["flat", "House"], default "flat"': ["Flat", "house", "boat", None],
    'role: text, optional, not in ["mayor"]': ["Mayor", "clerk", "mayor"],
    'permit: text, optional, min 5, mask "AA-99"': ["AB-12", "ab-12", "A1-22", "AB-123", "A-1"],
    "pets: list of text, optional, max 2": ["cat", "cat / dog", ["cat ", "dog"], ["a", "b", "c"]],
    "floors: list of integer, optional": [["1", "x"], "2/3", [1, 2, "top"]],
}
ADDRESS = "street: text, required\nnumber: integer, optional, min 1"
PERSON = 'name: text, required, unique\nage: integer, optional, min 18\nstate: text, optional, readonly, default "new"'
IDS = [1, 100, 1001]


def answers(random, lines):
    return {line.split(":")[0]: random.choice(FIELDS[line]) for line in lines}


def each_id(operation, *rest, offset=0):
    """Ids depend on the draw, so the call is made for each that a record might have."""
    for first in IDS:
        operation(first + offset, *rest)


@cases(1, "public")
def first_steps(do, random):
    do.define("permit", "# Parking\nname: text, required\npost_code: text, optional")
    do.fields("permit")
    do.tidy("permit", {"name": "Ann", "Post Code": "N1"})
    do.check("permit", {})
    do.explain("permit", {})
    do.load("permit", "name\nBo")
    do.find("permit", {"name": "Bo"})
    do.audit("permit")


@cases(1, "public")
def records(do, random):
    do.define("permit", "name: text, required")
    do.submit("permit", {"name": "Ann"})
    do.amend(1, {"name": "Bo"})
    do.get(1)
    do.delete(1)
    do.drop("permit")


@cases(60, "native")
def few_fields(do, random):
    lines = random.sample(list(FIELDS), 3)
    do.define("claim", "\n".join(lines))
    for _ in range(2):
        data = answers(random, lines)
        do.tidy("claim", data)
        do.check("claim", data)


@cases(26)
def long_forms(do, random):
    lines = random.sample(list(FIELDS), 6)
    do.define("claim", "\n".join([*lines, "reason: text", "rooms: integer"]))
    random.choice([do.check, do.explain, do.explain])("claim", answers(random, lines[1:]))


@cases(24, "native")
def stray_fields(do, random):
    do.define(
        "claim",
        'post_code: text, required, was zip\nstate: text, optional, readonly, default "new"',
    )
    extras = {
        "_token": "t",
        "x_ref": 4,
        "notes": "hi",
        "colour": "red",
        "zip": "E2",
        "state": "done",
    }
    data = {random.choice(["post_code", "post_code", "post_code", "Post_Code", "Post Code"]): "N1"}
    data |= dict(random.sample(list(extras.items()), 2))
    do.tidy("claim", data)
    do.check("claim", data)


@cases(16)
def linked_fields(do, random):
    do.define(
        "claim",
        "car: boolean, optional\nplate: text, optional, needs car\nbus_pass: integer, optional, excludes car\n"
        'kind: text, optional\nrent: integer, optional, needs kind = "tenant"',
    )
    given = {
        "plate": "X1",
        "bus_pass": 7,
        "rent": "400",
        "kind": random.choice(["tenant", "owner"]),
    }
    for car in random.sample([{}, {"car": False}, {"car": "true"}], 2):
        do.check("claim", car | dict(random.sample(list(given.items()), 3)))


@cases(18)
def nested(do, random):
    do.define("address", ADDRESS)
    do.define("claim", "home: @address, required\nearlier: list of @address, optional, min 2")
    places = [
        {"street": "Elm", "number": "4"},
        {"number": 0},
        {"street": " Oak ", "flat": 2},
        "Elm 4",
    ]
    data = {
        "home": random.choice(places),
        "earlier": random.sample(places[:3], random.choice([1, 2])),
    }
    do.tidy("claim", data)
    random.choice([do.check, do.explain])("claim", data)
    do.drop("address")


@cases(16)
def inheriting(do, random):
    do.define("person", PERSON)
    own = random.choice(
        ["age: integer, max 65", "age: integer, required", "badge: integer, optional"]
    )
    do.define("worker", f"extends person\n{own}\nemployer: text, optional")
    do.define(
        "bad",
        random.choice(
            ["a: colour", "a: text, shiny", "a: text\na: text", "extends nobody", "a: @nobody"]
        ),
    )
    do.fields("worker")
    do.check("worker", {"name": "Ann", "age": random.choice([12, 70])})
    do.fields("person")


@cases(26)
def keeping(do, random):
    do.define("person", PERSON)
    do.submit("person", {"name": "Ann", "age": 30})
    do.submit(
        "person",
        random.choice([{"name": "ann"}, {"name": "Ann", "age": 3}, {"name": "Annie", "age": 30}]),
    )
    if random.random() < 0.4:
        each_id(do.delete)
    do.submit("person", {"name": "Anna", "age": "30"})
    do.find("person", random.choice([{"name": "ann"}, {"name": "Ann"}, {"age": 30}]))


@cases(20)
def amending(do, random):
    do.define("address", ADDRESS)
    do.define("person", f"{PERSON}\nhome: @address, optional")
    do.submit("person", {"name": "Ann", "age": 30, "home": {"street": "Elm", "number": 4}})
    changes = {
        "home": {"number": str(random.randint(5, 9))},
        "age": None,
        "state": "done",
        "name": " Bo",
    }
    each_id(do.amend, dict(random.sample(list(changes.items()), random.choice([1, 1, 2]))))
    each_id(do.get)


@cases(16, "native")
def changing_forms(do, random):
    do.define("person", PERSON)
    do.submit("person", {"name": "Ann", "age": random.choice([19, 30])})
    do.submit("person", {"name": "Bo"})
    lines = [
        "age: integer, optional, min 21",
        "years: integer, required, was age",
        'age: integer, optional\nward: text, default "east"',
    ]
    do.define("person", f"name: text, required\nstate: text, optional\n{random.choice(lines)}")
    do.audit("person")
    each_id(do.get)
    do.drop("person")


@cases(22)
def batches(do, random):
    do.define("person", PERSON)
    mark = random.choice(";|")
    rows = random.sample(["Ann;30", "Bo;17", "Cy", "Di;44", "Ann;50", "Ed;"], 3)
    do.load("person", "\n".join(["name;age", *rows]).replace(";", mark))
    do.submit("person", {"name": "Zoe"})
    do.find("person", {})


TENANT = "name: text, required\nward: text, optional\nrent: integer, optional\nborn: date, optional\npets: list of text, optional\nowner: boolean, optional"
TENANTS = [
    {
        "name": "Ann",
        "ward": "north",
        "rent": 450,
        "born": "1990-06-15",
        "pets": ["Cat", "dog"],
        "owner": False,
    },
    {"name": "Bo", "ward": "North", "rent": 305, "born": "2006-06-15", "owner": True},
    {"name": "andy", "ward": "south", "born": "2006-11-02", "pets": ["cat"]},
    {"name": "Cy", "rent": 610, "born": "1958-01-30", "owner": False},
    {"name": "Di", "ward": "south", "rent": 125},
]
TESTS = [
    *(
        'ward = "north"',
        'ward != "south" and rent > 200',
        "rent < 400",
        'not name starts "An" or owner',
    ),
    *(
        'has(pets, "cat")',
        'age(born, "2024-06-15") > 17',
        'days(born, "2006-06-25") = 10',
        "rent / 4 * 4 > rent - 1",
    ),
    *("(len(name) + 1) * 2 = 6 and not rent > 200", "rent >", "size(name) > 1"),
]
TEMPLATES = [
    "Dear {name},\n\nYou keep {pets}, and pay {rent * 12} a year. Owner: {owner}.",
    "{if owner}As an owner{else}As a tenant{if rent > 400} on a high rent{end}{end} you live in {ward}.\n\n{if owner}Thanks.{end}",
    "See www.council.example/housing for help, {name}.",
    "{if owner}Hello",
]


def tenants(do, random, count=4):
    do.define("tenant", TENANT)
    for data in random.sample(TENANTS, count):
        do.submit("tenant", data)


@cases(1, "public")
def managers(do, random):
    do.define("tenant", "name: text, required")
    do.load("tenant", "name\nSmith\nSmyth")
    do.select("tenant", "len(name) > 3")
    do.tally("tenant", "name")
    do.alike("tenant", "name")
    do.letter("tenant", {"name": "Ann"}, "Dear {name}", 30)


@cases(24, "native")
def questions(do, random):
    tenants(do, random)
    for formula in random.sample(TESTS, 2):
        do.select("tenant", formula)


@cases(16)
def tallies(do, random):
    tenants(do, random)
    do.tally(
        "tenant",
        *random.choice(
            [
                ["ward"],
                ["ward", "rent / 12"],
                ["year(born)", "rent"],
                ['age(born, "2024-06-15")'],
                ["100 / (len(name) - 2)"],
            ]
        ),
    )


@cases(10)
def doubles(do, random):
    names = [
        "Robert",
        "Rupert",
        "Roberts",
        "Pfister",
        "Pister",
        "Schmidt",
        "Smith",
        "Smyth",
        "Lloyd",
        "Loyd",
        "Robson",
    ]
    do.define("tenant", "name: text, required")
    do.load("tenant", "\n".join(["name", *random.sample(names, 8)]))
    do.alike("tenant", "name")


@cases(3)
def letter_values(do, random):
    do.define("tenant", TENANT)
    do.letter("tenant", TENANTS[0], TEMPLATES[0], random.randint(20, 40))


@cases(14)
def letters(do, random):
    do.define("tenant", TENANT)
    do.letter(
        "tenant",
        random.choice(TENANTS),
        random.choice([*TEMPLATES, *TEMPLATES[:3]]),
        random.choice([16, 24]),
    )
