NAMES = ["export", "backup", "invoices", "cleanup", "digest"]


def at(minute):
    return f"2024-01-01T{minute // 60:02}:{minute % 60:02}"


def beat(period, first=10):
    return f"every {period}m from {at(first)}"


@cases(1, "public")
def first_steps(do, random):
    do.add("backup", beat(30), {"takes": "4m"})
    do.add("digest", "every 20")
    do.preview("cron hour=9 minute=30 weekday=mon-fri", 2)
    do.script("backup", ["ok"])
    do.advance("12m")
    do.status()
    do.history("BACKUP")
    do.figures("backup")
    do.usage()


@cases(1, "public")
def operators(do, random):
    do.workers(2)
    do.holiday("2024-01-06")
    do.add("export", f"at {at(300)}", {"takes": "2m"})
    do.pause("export")
    do.resume("export")
    do.force("export")
    do.reschedule("export", f"at {at(400)}")
    do.outage("5m")
    do.load("# Nightly\nbackup: cron hour=3 minute=0; takes=20m; priority=2")
    do.agenda("1d")
    do.jobs()
    do.remove("export")


@cases(40, "native")
def crons(do, random):
    fields = [
        *("hour=9", "day=1,15", "weekday=1-5 hour=8", "weekday=0", "weekday=6,7 hour=1 minute=0"),
        *("day=13 weekday=fri hour=0", "day=31 hour=3 minute=0", "day=30", "day=*/10", "month=*/3"),
        *("hour=22-1 minute=30", "weekday=sat-tue hour=7 minute=0", "minute=10-50/15 hour=*/8"),
        *("day=2nd-tue", "day=last hour=18", "day=last-fri month=feb-apr", "month=jun", "hour=24"),
        *("hour=*/6 minute=0 except cron weekday=1", "hour=4 or cron weekday=wed hour=1 minute=15"),
    ]
    for text in random.sample(fields, 2):
        do.preview(f"cron {text}", 4)


@cases(24, "native")
def intervals(do, random):
    do.advance(random.choice(["7m", "1h5m", "1d25m"]))
    schedules = [
        *(
            "every 45m",
            "in 2h or in 50m",
            "every 1h30m",
            "every 2",
            "every 0m",
            "every 2d1h",
            f"at {at(3)}",
            "every soon",
        ),
        f"every 1h from {at(30)} until 2024-01-02T02:30",
        f"every 20m from {at(20)} until {at(120)}",
        "every 6h except cron hour=12-18",
        "at 2024-01-03T10:00 or every 1d from 2024-01-02T09:00",
    ]
    for name, schedule in zip(random.sample(NAMES, 3), random.sample(schedules, 3), strict=True):
        do.add(name, schedule)
        do.preview(schedule, 6)
    do.jobs()


@cases(30)
def rush(do, random):
    if random.random() < 0.5:
        do.workers(random.choice([1, 2]))
    names = random.sample(NAMES, random.choice([3, 3, 4, 5]))
    for name in names:
        options = {"takes": f"{random.choice([3, 8, 14])}m"}
        options |= random.choice([{}, {}, {"priority": 3}, {"priority": 8}])
        options |= random.choice([{}, {}, {}, {"lock": "db"}, {"lock": "DB"}])
        do.add(name, f"at {at(random.choice([5, 5, 5, 7]))}", options)
    do.advance("8m")
    do.status()
    do.advance("1h")
    do.figures(names[0])


@cases(20, "native")
def overruns(do, random):
    do.workers(random.choice([1, 2]))
    options = random.choice([{}, {"takes": "12m"}, {"takes": "17m"}, {"takes": "9m", "lock": "db"}])
    do.add("export", beat(random.choice([4, 7])), options)
    do.advance("45m")
    random.choice([do.figures, do.history])("export")


@cases(36)
def failures(do, random):
    options = {"takes": "3m"} | random.choice([{}, {"retries": 0}, {"retries": 1}, {"retries": 3}])
    options |= random.choice([{}, {"timeout": "3m"}, {"timeout": "8m"}, {"timeout": "8m"}])
    do.add("export", beat(50), options)
    if random.random() < 0.4:
        do.add("digest", "after export", {"takes": "2m"})
    do.script(
        "export", random.choices(["fail", "fail", "fail", "hang", "ok"], k=random.choice([2, 4]))
    )
    do.advance("3h")
    random.choice([do.figures, do.history])("export")


@cases(26)
def outages(do, random):
    do.workers(1)
    do.add("export", beat(random.choice([20, 25])), {"takes": "6m", "retries": 0})
    do.add("backup", f"at {at(random.choice([11, 11, 30]))}", {"takes": "2m", "retries": 0})
    do.advance(random.choice(["5m", "12m", "12m"]))
    do.outage(random.choice(["10m", "28m", "43m", "1h"]))
    do.advance("12m")


@cases(30)
def pauses(do, random):
    do.workers(1)
    do.add("backup", f"at {at(9)}", {"takes": "10m"})
    do.add("export", random.choice([beat(15), "every 15m"]), {"takes": "2m"})
    do.advance(random.choice(["3m", "16m"]))
    do.pause("export")
    for step in random.sample(range(5), 2):
        [do.pause, do.force, do.resume][step](
            ["export", "export", "backup"][step]
        ) if step < 3 else do.jobs()
    do.advance("21m")
    do.resume("export")
    do.advance("16m")


@cases(12)
def forcing(do, random):
    do.workers(1)
    first, second = random.sample(NAMES, 2)
    do.add(first, f"at {at(1)}", {"takes": "4m", "priority": random.choice([2, 9])})
    do.add(second, f"at {at(500)}", {"takes": "6m", "priority": 4})
    do.force(second)
    do.force(second)
    do.advance("20m")


@cases(24, "native")
def housekeeping(do, random):
    do.add("export", beat(30), {"takes": "6m"})
    do.add("digest", "after export", {"takes": "2m"})
    do.add("backup", f"at {at(2)}", {"takes": "20m"})
    do.advance("4m")
    for step in random.sample(range(6), 2):
        if step < 2:
            do.remove(["export", "backup"][step])
        elif step == 2:
            do.add("export", beat(30, 20), {"takes": "1m"})
        elif step == 3:
            do.add("Backup", f"at {at(200)}")
        elif step == 4:
            do.reschedule("digest", random.choice([f"at {at(1)}", "after nothing", "every 9m"]))
        else:
            do.pause("digest")
    do.jobs()
    do.advance("20m")


@cases(10)
def holidays(do, random):
    do.holiday(random.choice(["2024-01-01", "2024-01-02"]))
    do.add("invoices", "cron hour=9 minute=0", random.choice([{}, {"priority": 1}]))
    do.add(
        "backup", f"every 1d from {at(60)}", {"takes": "5m"} | random.choice([{}, {"priority": 1}])
    )
    do.advance("2d")


@cases(14, "native")
def job_files(do, random):
    good = [
        f"export: {beat(20)}; takes=4m",
        "backup: cron minute=30; lock=db; retries=0",
        "",
        "# Off",
    ]
    bad = random.choice(["cleanup every 5m", "digest: after nobody", "digest: every 5m; takes", ""])
    do.load("\n".join(random.sample([*good, bad], 5)))
    do.agenda(random.choice(["90m", "4h"]))
    do.advance("40m")
    do.usage()


def batch(random):
    names, lines = random.sample(["ledger", "wages", "tax", "bills", "audit", "mail"], 5), []
    for number, name in enumerate(names):
        needs = random.sample(names[:number], min(number, random.choice([0, 0, 1, 2])))
        lines.append(
            f"{name} {random.choice(['10m', '20m', '20m', '1h'])}"
            + (f" needs {', '.join(needs)}" if needs else "")
        )
    random.shuffle(lines)
    return "\n".join(lines)


@cases(1, "public")
def planning(do, random):
    steps = "ledger 30m\ntax 10m needs ledger"
    do.plan(steps, 1)
    do.slack(steps)
    do.wall(steps, 2, 10)
    do.deadline("2024-01-02T10:00", "45m")
    do.describe("every 30m or cron hour=9-17/2 weekday=mon,fri")


@cases(22, "native")
def batches(do, random):
    steps = batch(random)
    do.slack(steps)
    do.plan(steps, random.randint(1, 3))
    if random.random() < 0.2:
        do.plan(random.choice(["a 5m needs b\nb 5m needs a", "a 5m needs z", "a 5m\na 6m"]), 2)


@cases(10)
def walls(do, random):
    steps = batch(random)
    do.wall(steps, 2, 10)
    do.slack(steps)


@cases(22)
def deadlines(do, random):
    do.holiday(random.choice(["2024-01-08", "2024-01-04"]))
    for start in random.sample(["03T07:00", "03T11:00", "05T15:00", "05T14:00", "06T10:00"], 2):
        do.deadline(f"2024-01-{start}", random.choice(["1h", "2h", "3h", "90m", "1d", "2d1h"]))


@cases(12)
def in_words(do, random):
    schedules = [
        *(
            "in 90m or at 2024-02-01T06:00",
            "every 1d2h",
            f"every 61m from {at(60)} until {at(600)}",
            "every 36h30m except cron weekday=sat-sun",
        ),
        *("cron month=jan,7 day=2nd-tue,last minute=*/15", "cron weekday=mon-fri hour=* or in 2d"),
    ]
    for schedule in random.sample(schedules, 2):
        do.describe(schedule)
