YEAR = ("2024-01-01", "2033-01-01")
WEEK = ("2024-03-04", "2024-03-11")
MONDAYS = {"rule": "FREQ=WEEKLY;COUNT=4", "minutes": 30}


@cases(1, "public")
def first_steps(do, random):
    do.add("ward", "2024-03-04T09:00", MONDAYS | {"people": ["ann", "bo"]})
    do.add("audit", "2024-03-05T10:00", {"rule": "freq=weekly;count=2"})
    do.cancel("ward", "2024-03-11")
    do.move("ward", "2024-03-18", "2024-03-19T10:00")
    do.shift("ward", 30)
    do.stop("ward", "2024-04-20")
    do.holiday("2024-12-25")
    do.dates("ward", *YEAR)


@cases(1, "public")
def reception(do, random):
    do.add("ward", "2024-03-04T09:00", {"minutes": 30, "people": ["ann", "bo"]})
    do.reply("ward", "bo", "yes")
    do.agenda("bo", *WEEK)
    do.clashes("bo", *WEEK)
    do.worked("bo", *WEEK)
    do.free(["ann"], "2024-03-04", 120)
    do.soonest(["ann"], "2024-03-04", 30)
    do.room_use("lab", *WEEK)
    do.describe("ward")


@cases(110, "native")
def repeats(do, random):
    patterns = [
        *(
            "DAILY;INTERVAL=3",
            "DAILY;BYDAY=MO,FR",
            "WEEKLY",
            "WEEKLY;BYDAY=TU,TH",
            "WEEKLY;INTERVAL=2;BYDAY=WE,SA,SU",
        ),
        *(
            "MONTHLY",
            "MONTHLY",
            "MONTHLY;INTERVAL=3",
            "MONTHLY;BYDAY=2TU,-1FR",
            "MONTHLY;BYMONTHDAY=31,15",
            "MONTHLY;BYMONTHDAY=-1",
        ),
        *(
            "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
            "MONTHLY;BYDAY=FR;BYMONTHDAY=13",
            "YEARLY",
            "YEARLY;BYMONTH=1,7;BYMONTHDAY=4",
        ),
    ]
    ends = ["", ";COUNT=4", ";COUNT=5", ";UNTIL=2024-05-31", ";COUNT=6;UNTIL=2024-03-31"]
    rule = f"FREQ={random.choice(patterns)}{random.choice(ends)}"
    rule = random.choice([*[rule] * 12, rule.lower(), f"{rule};BYHOUR=3"])
    do.add(
        "clinic",
        random.choice(["2024-01-31", "2024-01-31", "2024-02-29", "2024-01-30"]) + "T10:00",
        {"rule": rule, "minutes": 30},
    )
    do.dates("clinic", *YEAR)
    if random.random() < 0.3:
        do.describe("clinic")


@cases(60)
def exceptions(do, random):
    do.add("ward", "2024-03-04T09:00", random.choice([MONDAYS] * 5 + [{"minutes": 30}]))
    steps = [
        lambda: do.cancel("ward", random.choice(["2024-03-11", "2024-03-11", "2024-03-12"])),
        lambda: do.move(
            "ward", "2024-03-18", random.choice(["2024-03-26T14:00", "2024-03-15T14:00"])
        ),
        lambda: do.shift("ward", random.choice([30, -45])),
        lambda: do.holiday("2024-03-04"),
        lambda: do.stop("ward", random.choice(["2024-03-18", "2024-03-25"])),
    ]
    chosen = sorted(random.sample(range(5), random.choice([2, 2, 3])))
    for step in chosen[1:] if {0, 4} <= set(chosen) else chosen:
        steps[step]()
    do.dates("ward", "2024-03-01", "2024-05-01")


def busy_week(do, random):
    for name in random.sample(["ward", "audit", "teach"], 3):
        start = f"2024-03-{random.choice(['04', '04', '04', '09', '10'])}T{random.choice(['09:00', '09:00', '09:30', '10:10'])}"
        do.add(
            name,
            start,
            {"people": ["ann"]}
            | random.choice([{"minutes": 30}, {"minutes": 60}, {"minutes": 35}, {}]),
        )


@cases(52, "native")
def weeks(do, random):
    busy_week(do, random)
    random.choice([do.agenda, do.clashes, do.worked])("ann", *WEEK)


@cases(12)
def nights(do, random):
    do.add(
        "night",
        "2024-03-03T22:00",
        {"rule": "FREQ=DAILY;COUNT=5", "minutes": 480, "people": ["ann"]},
    )
    random.choice([do.agenda, do.worked])(
        random.choice(["ann", "ann", "Ann"]), "2024-03-04", f"2024-03-0{random.randint(5, 7)}"
    )


@cases(26)
def invitations(do, random):
    do.add("ward", "2024-03-04T09:00", {"minutes": 30, "people": ["ann", "bo", "cy"]})
    person = random.choice(["ann", "bo", "bo", "Bo", "di"])
    do.reply("ward", person, random.choice(["yes", "no", "no", "maybe"]))
    do.agenda(person, *WEEK)
    do.agenda("cy", *WEEK)


@cases(22)
def rooms(do, random):
    do.add("scan", "2024-03-11T09:00", {"minutes": 60, "room": "lab"})
    do.add(
        "ward",
        f"2024-03-04T{random.choice(['09:30', '10:00', '10:10'])}",
        MONDAYS | {"room": random.choice(["lab", "lab", "Lab"])},
    )
    do.move("scan", "2024-03-11", f"2024-03-18T{random.choice(['09:00', '13:00'])}")
    do.dates("ward", *YEAR)
    do.room_use("lab", *YEAR)


@cases(24, "native")
def finding_time(do, random):
    busy_week(do, random)
    do.free(
        ["ann", "bo"],
        f"2024-03-{random.choice(['04', '04', '09', '10'])}",
        random.choice([30, 60, 90]),
    )


@cases(12)
def hosts(do, random):
    do.add("ward", "2024-03-08T07:00", {"minutes": 660, "people": ["ann", "bo"]})
    do.reply("ward", "bo", "yes")
    if random.random() < 0.6:
        do.reply("ward", "ann", "no")
    do.soonest(["bo"], "2024-03-08", random.choice([30, 45, 60, 90]))


@cases(6)
def numbered_days(do, random):
    day = random.choice(["1MO", "2TU", "3WE", "4TH", "-1FR", "2FR"])
    do.add("board", "2024-01-01T10:00", {"rule": f"FREQ=MONTHLY;BYDAY={day}", "minutes": 30})
    do.describe("board")


WORDS = [
    *(
        "tomorrow + 3 workdays",
        "in 2 weeks - 1 days",
        "in 1 months",
        "in 1 months",
        "this sun",
        "next fri",
        "next mon + 2 workdays",
    ),
    *("end of month - 2 workdays", "3/4", "1/2", "soon"),
]
FILE_EVENTS = [
    "SUMMARY:Staff\\, all\nDTSTART:20240105T0900\nDURATION:PT1H30M\nCOLOUR:red",
    "DTSTART:20240301T1400\nSUMMARY:Flu cli\n nic\nlocation:Room 2",
    "SUMMARY:Audit\nDURATION:PT45M",
    "SUMMARY:Rounds\nDTSTART:20241231T2330\nDURATION:PT2H\nLOCATION:A\\;B",
]


def in_file(events):
    return "\n".join(f"BEGIN:VEVENT\n{event}\nEND:VEVENT" for event in events)


@cases(1, "public")
def paperwork(do, random):
    do.when("tomorrow + 2 days", "2024-01-10")
    do.holidays_of(2024, ["12-25", "easter+1"])
    do.page(2024, 2)
    do.read(in_file(FILE_EVENTS[:1]))
    do.write({"name": "Staff", "start": "2024-01-05T09:00", "minutes": 90, "room": None})


@cases(26, "native")
def dates_in_words(do, random):
    do.holiday("2024-02-02")
    for words in random.sample(WORDS, 2):
        do.when(words, random.choice(["2024-01-31", "2024-03-31", "2024-03-09"]))


@cases(10)
def holiday_rules(do, random):
    for year in random.sample(range(2020, 2030), 2):
        do.holidays_of(
            year,
            random.sample(
                ["12-25", "07-04", "05-01", "easter-2", "easter", "last mon 5", "4th thu 11"], 4
            ),
        )


@cases(8)
def pages(do, random):
    month = random.randint(1, 12)
    do.holiday(f"2024-{month:02}-{random.randint(1, 28):02}")
    do.page(2024, month)


@cases(16)
def files(do, random):
    do.read(
        "VERSION:2.0\n"
        + in_file(random.sample(FILE_EVENTS, 2))
        + random.choice([*[""] * 7, "\nBEGIN:VEVENT"])
    )
    name = random.choice(["Staff", "Heads of wards, nurses; and all the porters on call"])
    do.write(
        {
            "name": name,
            "start": "2024-01-05T09:00",
            "minutes": random.choice([None, 45, 120, 75]),
            "room": random.choice([None, "A"]),
        }
    )
