PATHS = [
    "/wards",
    "/wards/3",
    "/wards/3/beds",
    "/staff/ann",
    "/public/map",
    "/menus/today",
    "/Wards/3/",
]


@cases(1, "public")
def first_steps(do, random):
    do.add("allow nurse read on /wards/*")
    do.grant("ann", "nurse")
    do.roles("ann")
    do.may("ann", "read", "/wards/3")
    do.why("ann", "read", "/Wards/3/")
    do.who("read", "/wards/3")
    do.stand_in("bo", "ann", 2)
    do.wait(1)
    do.log()
    do.revoke("ann", "nurse")
    do.drop(1)


@cases(60, "native")
def paths(do, random):
    do.grant("ann", "nurse")
    actions = random.choice(["read", "read", "write", "*", "all", "manage", "read,sign"])
    do.add(
        f"allow nurse {actions} on {random.choice(['/wards', '/wards/*', '/wards/*', '/*/3', '/staff/:me'])}"
    )
    for path in random.sample(PATHS, 3):
        do.may("ann", "read", path)
    if random.random() < 0.7:
        do.log()


@cases(50)
def disagreeing(do, random):
    do.grant("ann", "nurse")
    for _ in range(3):
        subject, path = (
            random.choice(["nurse", "nurse", "nurse", "ann"]),
            random.choice(["/wards/*", "/wards/3", "/*/*"]),
        )
        do.add(
            f"{random.choice(['allow', 'deny'])} {subject} read on {path}{random.choice(['', '', ' priority 2', ' priority 8'])}"
        )
    if random.random() < 0.25:
        do.drop(1)
    do.why("ann", "read", "/wards/3")
    do.may("ann", "read", "/wards/3")
    if random.random() < 0.5:
        do.log()


@cases(36)
def conditions(do, random):
    tests = [
        'shift == "day"',
        'age > 17 and not (shift in ["night", "late"])',
        'age != 30 or shift == "DAY"',
        "age <",
    ]
    effect = random.choice(["allow", "deny"])
    do.add(f"{effect} ann read on /wards/3 if {random.choice(tests)}")
    for _ in range(2):
        facts = {
            "shift": random.choice(["day", "Day", "Night"]),
            "age": random.choice([30, "30", 12]),
        }
        do.why(
            "ann",
            "read",
            "/wards/3",
            {"facts": dict(random.sample(list(facts.items()), random.choice([1, 2, 2])))},
        )


@cases(40, "native")
def role_chains(do, random):
    names = ["ann", "trainee", "nurse", "carer", "staff"][: random.randint(3, 5)]
    for member, role in zip(names, names[1:], strict=False):  # noqa: RUF007
        do.grant(member, role, random.choice([{}, {}, {}, {}, {"site": "north"}, {"site": "main"}]))
    if random.random() < 0.3:
        do.grant("bo", "boss")
        do.grant("boss", "chief")
        do.grant("chief", "boss")
    do.add(f"allow {names[-1]} read on /wards{random.choice(['', '', ' at north'])}")
    do.roles("ann") if random.random() < 0.5 else do.who(
        "read", "/wards", random.choice([{}, {"site": "north"}])
    )


@cases(30)
def running_out(do, random):
    do.grant("ann", "nurse", random.choice([{}, {"days": 10}]))
    if random.random() < 0.5:
        do.grant("ann", "nurse", {"days": random.choice([3, 10])})
    do.wait(random.choice([3, 5, 10, 30, 60, 100]))
    do.roles("ann")
    do.revoke("ann", "nurse")


@cases(48)
def covering(do, random):
    do.grant("ann", "doctor")
    do.grant("bo", random.choice(["nurse", "doctor", "porter"]))
    do.add("allow ann read,write on /staff/:me")
    do.add("deny bo read,write on /drugs")
    if random.random() < 0.5:
        do.stand_in("bo", "ann", 3)
        do.wait(random.choice([1, 1, 3]))
        do.may(random.choice(["bo", "bo", "ann"]), random.choice(["read", "write"]), "/staff/ann")
    else:
        do.may(
            "bo",
            random.choice(["read", "write"]),
            random.choice(["/drugs", "/wards"]),
            {"emergency": True},
        )
    do.log()


@cases(24)
def probing(do, random):
    do.grant("ann", "nurse")
    do.add("allow nurse read on /wards")
    for number in random.sample(range(99), random.choice([0, 0, 3, 4, 5])):
        do.may("ann", "read", f"/drugs/{number}")
    do.may(random.choice(["ann", "ann", "Ann", "ann@north"]), "read", "/wards")
    if random.random() < 0.4:
        do.stand_in(random.choice(["bo", "cy"]), "ann", 2)
        do.who("read", "/wards")


@cases(4)
def circles(do, random):
    do.grant("ann", "nurse")
    do.grant("sister", "nurse")
    do.grant("nurse", "sister", {"days": random.randint(2, 99)})
    do.roles("ann")
    do.log()


ROTAS = [
    *(
        "weekdays 08:00-17:00 except wed 12:00-13:30",
        "mon,tue 09:00-12:00 and tue 11:00-15:00",
        "weekends and thu 22:00-06:00",
    ),
    *(
        "fri-mon 10:00-11:00",
        "sun 20:00-02:00",
        "mon-wed except tue",
        "mon 09:00-25:00",
        "weekends except sat 00:00-12:00",
    ),
]
APPROVERS = {
    "ann": ["doctor"],
    "bo": ["doctor", "manager"],
    "cy": ["nurse"],
    "di": ["nurse"],
    "ed": ["manager"],
}
APPROVALS = [
    "doctor then manager",
    "2 of nurse or doctor and manager",
    "(doctor or nurse) and manager then doctor",
    "2 of doctor",
]
RECORD = {
    "name": "ann de Vries",
    "born": "1984-06-02",
    "age": 41,
    "phone": "555-0142",
    "visits": [{"ward": "B 2", "weight": 67}, {"ward": "ICU"}],
}
BLANKINGS = [
    "name initials",
    "name hide",
    "born year",
    "age band",
    "phone last 3",
    "visits.*.ward hide",
    "visits.*.weight band",
    "visits.*.weight drop",
    "kin.name drop",
]


@cases(1, "public")
def other_duties(do, random):
    do.is_open("mon 09:00-12:00", "mon 10:00")
    do.hours("tue")
    do.request("r1", "cy", "doctor then manager", APPROVERS)
    do.approve("r1", "ann")
    do.progress("r1")
    do.reject("r1", "ed")
    do.blank({"name": "Ann", "age": 41}, ["age drop"])


@cases(24, "native")
def rotas(do, random):
    rota = random.choice([*ROTAS, "sat-tue"])
    do.is_open(
        rota, random.choice(["mon 01:00", "tue 15:00", "fri 17:00", "sat 12:00", "sun 10:30"])
    )
    do.hours(rota)


@cases(36)
def approvals(do, random):
    do.request(
        "r1",
        random.choice(["ann", "zoe"]),
        random.choice([*APPROVALS * 4, "2 doctor", "(nurse"]),
        APPROVERS,
    )
    for person in random.choices(["ann", "bo", "bo", "cy", "di", "ed"], k=3):
        (do.reject if random.random() < 0.2 else do.approve)("r1", person)
        if random.random() < 0.3:
            do.wait(random.choice([2, 3, 6, 7]))
    do.progress("r1")


@cases(16)
def blanking(do, random):
    for _ in range(2):
        rules = {rule.split()[0]: rule for rule in random.sample(BLANKINGS, 3)}
        do.blank(RECORD, [*rules.values(), *(["age blur"] if random.random() < 0.1 else [])])
