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
