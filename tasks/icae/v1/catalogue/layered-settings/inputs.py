CHECKS = {
    "speed = integer(min=1, max=20, default=5)": ["7", "0x10", "2.5", "99", "0", "fast", None],
    "gain = number(min=0, max=2)": ["1.5", "3", "-1", None],
    "cooled = boolean()": ["Yes", "true", "1", "off"],
    "mode = option(fast, fine, safe)": ["fast", "FAST", "sa", "f"],
    "ports = list(max=2)": ["a", "a, b", "a, b, c", "a,"],
    "label = text(max=9)": ["red, blue", "'x, y'", "far too long a label"],
}


def some(random):
    return random.randint(1, 99)


@cases(1, "public")
def first_steps(do, random):
    do.load("maker", "[Laser]\npower = 5\n[pump]\nspeed = 2")
    do.load("site", "[pump]\nspeed = 3")
    do.get("laser.power")
    do.source("pump.speed")
    do.keys("pump")
    do.set("site", "pump.mode", "fast")
    do.unset("site", "pump.speed")
    do.save("site")
    do.specify("[pump]\nspeed = integer()\nmode = text()")
    do.typed("pump.speed")
    do.faults()
    do.drop("site")


@cases(40, "native")
def reading(do, random):
    odd = [
        "speed = 9",
        "verbose",
        "; an old note",
        "depth: 4",
        "Colour = red",
        "two words",
        "[[[deep]]]",
    ]
    do.load(
        "maker",
        f"[pump]\n  speed = {some(random)} # rpm\n  {random.choice(odd)}\n  [[valve]]\n  at = 'a, b', c",
    )
    do.load("site", "zone = 1")
    do.keys(random.choice(["pump", "pump", ""]))
    do.get(random.choice(["pump.speed", "pump.valve.at", "pump.valve.speed", "pump.colour"]))


@cases(56, "native")
def merging(do, random):
    kinds = [
        ["a, b", "b, c", "d,"],
        ["1", "", "3"],
        ["!1", "2!", "3"],
        ["!7", "8", ""],
        ["a, b", "", "c"],
    ]
    values = random.sample(random.choice(kinds), 3)
    for layer, value in zip(
        ["maker", "site", random.choice(["bench", "maker"])], values, strict=True
    ):
        do.load(layer, f"[pump]\nparts = {value}")
    if random.random() < 0.25:
        do.drop(random.choice(["maker", "site"]))
    do.get("pump.parts")
    do.source("pump.parts")


@cases(44)
def references(do, random):
    text = random.choice(
        [
            "${root}/x",
            "${name}-${unit}",
            "${pump.log}!x",
            "a${nothing}b",
            "${root}, ${unit}",
            "${loop}",
            "${log}/y",
        ]
    )
    do.load(
        "maker",
        f"root = /data{some(random)}\nname = top\n[pump]\nname = pump\nlog = ${{name}}.log\n[[valve]]\nunit = v\nloop = ${{out}}\nout = {text}",
    )
    do.get("pump.valve.out")


@cases(40)
def saving(do, random):
    do.load("maker", "zone = 1")
    do.load(
        "site",
        f"# Ours\nzone = {some(random)} # checked\n[pump]\n# Slow\nspeed = 2\n[[valve]]\nat = a, b",
    )
    layer = random.choice(["site", "site", "site", "maker"])
    steps = [
        lambda: do.set(
            layer,
            random.choice(["pump.speed", "laser.label"]),
            random.choice(["x y", "a, b", "", ["p", "q r"], "7"]),
        ),
        lambda: do.unset(layer, random.choice(["pump.valve.at", "pump.valve.at", "pump.none"])),
    ]
    random.choice(steps)()
    do.save(layer)


@cases(76)
def checking(do, random):
    checks = random.sample(list(CHECKS), 2)
    do.specify("\n".join(["[pump]", *checks]))
    names = [check.split()[0] for check in checks]
    lines = [
        f"{name} = {value}"
        for name, check in zip(names, checks, strict=True)
        if (value := random.choice(CHECKS[check]))
    ]
    extras = random.choice(
        [
            [],
            [],
            [],
            ["x_by = Ann", "note1 = ok", "_tmp = 1"],
            ["colour = red", "[fan]", "size = 2"],
        ]
    )
    do.load("maker", "\n".join(["[pump]", *lines, *extras]))
    do.typed(f"pump.{names[0]}")
    do.faults()


CONDITIONAL = [
    "@if model == x2\nspeed = 2\n@elif model != x1 and not (old or lamp)\nspeed = 3\n@else\nspeed = 1\n@end",
    "@each port in a, b\n[%port%]\n@if lamp\nlight = on\n@end\n@end",
    "@if firmware in [>=1.2 <2 | =3]\n@each n in 1, 2\npump%n% = on\n@end\n@end",
    "@if site != north\nheat = off\n@end",
]
VERSION_RANGES = ["~1.2", "=1.2", ">=1.10 <2.0.1", "1.0-1.2 | ~2.0", "=2 | <1.2", "1.2"]


@cases(1, "public")
def additions(do, random):
    do.expand("@if lamp\nlight = on\n@end", {"lamp": "yes"})
    do.allows(">=1.2", "1.10")
    do.convert("1 min + 30 s", "s")
    do.load("maker", "speed = 1")
    do.load("site", "speed = 2")
    do.changes("site")


@cases(22, "native")
def conditional(do, random):
    choices = {
        "model": ["x1", "X2", "x3"],
        "lamp": ["yes", ""],
        "firmware": ["1.10", "3.1", "2"],
        "site": ["North"],
    }
    for text in random.sample(CONDITIONAL, 2):
        facts = {
            name: random.choice(each) for name, each in choices.items() if random.random() < 0.7
        }
        do.expand(text + random.choice([*[""] * 12, "\n@end", "\n@if lamp", "\n@stop"]), facts)


@cases(16)
def firmware(do, random):
    for text in random.sample(VERSION_RANGES, 3):
        do.allows(text, random.choice(["1.2", "1.2.5", "1.10", "2.0.0", "2.4"]))


@cases(14)
def quantities(do, random):
    asked = [
        ("1.5 h + 20 min", "min"),
        ("90 s", "min"),
        ("2500ul", "ml"),
        ("2 MB", "KB"),
        ("3 kb", "B"),
        ("1 L + 5 ml", "ml"),
        ("1 s + 1 ml", "s"),
    ]
    for quantity, unit in random.sample(asked, 2):
        do.convert(quantity, unit)


@cases(8)
def audits(do, random):
    for layer in ("maker", "site", "bench"):
        lines = [
            f"{key} = {random.randint(1, 2)}"
            for key in random.sample(["speed", "gain", "heat", "flow"], 2)
        ]
        do.load(layer, "\n".join([*lines, "[pump]", f"rate = {random.randint(1, 2)}"]))
    do.changes("bench")
