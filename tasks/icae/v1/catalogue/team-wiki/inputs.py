BLOCKS = [
    *("# Getting Started", "## What's new in v2?", "##### The *fine* print", "---"),
    "First line\nsecond line & more",
    "Use *care*, **not `a < b`** and ~~haste~~.",
    'She said "go" -- and went. `x -- "y"`',
    "Press <kbd>Esc</kbd> or <b>run</b> now",
    "See [the site](https://example.org/a) or [ours](/local).",
    "Try [this](javascript:go) or [that](ftp://files/a).",
    "Read [[Style Guide]] or [[Style Guide#House Rules|the rules]].",
    "Ask [[Nobody Yet]] about 2 \\* 3",
    '```sh\necho "a" > b\n  ls\n```',
    "> Be brief.\n>\n> - one\n> - **two**",
    "3. third\n4. fourth\n   - inner\n   - *most*",
    "| Part | Cost |\n|---|--:|\n| `nut` | 4 |\n| bolt | 12 |",
]


@cases(1, "public")
def first_steps(do, random):
    do.save("Home", "# Welcome\n\nSee the [[Build_guide]].")
    do.render("Home")
    do.contents("Home")
    do.excerpt("Home")
    do.search("welcome")
    do.broken()
    do.backlinks("Home")


@cases(1, "public")
def history(do, random):
    do.save("Notes", "One")
    do.save("Notes", "Two", 1)
    do.source("Notes", 1)
    do.revert("Notes", 1)
    do.rename("Notes", "Ideas")
    do.titles()
    do.delete("Ideas")


@cases(112, "native")
def pages(do, random):
    do.save("Style Guide", "# House Rules")
    do.save("Home", "\n\n".join(random.sample(BLOCKS, random.choice([2, 2, 3]))))
    do.render("Home")


@cases(18, "native")
def headings(do, random):
    lines = [
        f"{'#' * random.randint(1, 4)} {random.choice(['Set Up', 'Set Up', 'FAQ: `git`'])}"
        for _ in range(3)
    ]
    do.save("Home", "\n\n".join(lines))
    do.render("Home") if random.random() < 0.4 else do.contents("Home")


@cases(22)
def careless_titles(do, random):
    spellings = ["Build guide", "build guide", "Build Guide", "Build_guide", " build-guide "]
    do.save(random.choice(spellings), "Steps")
    do.save("Home", " and ".join(f"[[{title}]]" for title in random.sample(spellings, 2)))
    do.broken()
    do.source(random.choice(spellings))


@cases(24)
def includes(do, random):
    do.save(
        "Footer",
        random.choice(
            ["Bye", "# Foot\n\nBye\n\n---\n\nNotes", "Bye\n\n{{Legal}}", "Bye\n\n{{Home}}"]
        ),
    )
    do.save("Legal", random.choice(["Terms", "Terms\n\n{{Footer}}"]))
    do.save(
        "Home", random.choice(["Hello\n\n{{Footer}}", "Hello\n\n{{Footer}}", "{{Absent}}\n\nHello"])
    )
    do.render("Home")


@cases(20)
def redirects(do, random):
    do.save("Guide", random.choice(["Steps", "Steps, see [[Guide]]"]))
    do.save("Manual", "REDIRECT [[Guide]]")
    do.save("Handbook", "REDIRECT [[Manual]]")
    do.save("Home", f"Read the [[{random.choice(['Manual', 'Guide'])}|book]]")
    random.choice(
        [
            lambda: do.render("Handbook"),
            lambda: do.render("Manual"),
            lambda: do.backlinks("Guide"),
            do.titles,
        ]
    )()


@cases(22)
def moving(do, random):
    do.save("Guide", "Steps")
    do.save("Home", random.choice(["Read [[Guide]]", "Read [[Guide#Top|it]] and [[Faq]]", "Alone"]))
    if random.random() < 0.5:
        do.rename("Guide", random.choice(["Manual", "Manual", "Home"]))
        do.source("Home")
    else:
        do.delete("Guide")
        do.broken()
    do.save("Guide", "Again")


@cases(28, "native")
def editing(do, random):
    do.save("Notes", "One")
    do.save("Notes", "Two")
    for step in random.sample(range(4), 2):
        if step == 3:
            do.revert("Notes", random.choice([1, 1, 7]))
        else:
            do.save(
                "Notes", *[["Three", 1], [random.choice(["Two", "Two \n"])], ["Four\n\n"]][step]
            )
    do.source("Notes")


@cases(24)
def searching(do, random):
    texts = [
        "Deploy the build",
        "Builds fail. Build again, then build more",
        "# Deploying\n\nHow we deploy and test a new release of the shop on a Friday",
    ]
    for title, text in zip(random.sample(["Alpha", "Beta", "Gamma"], 3), texts, strict=True):
        do.save(title, text)
    do.search(random.choice(["build", "deploy build", "DEPLOY", "fail test"]))
    if random.random() < 0.5:
        do.save(
            "Story",
            random.choice(
                [texts[2], "A *short* tale of [[Alpha|one page]] and\nits `very` many readers"]
            ),
        )
        do.excerpt("Story")


STEPS = ["fetch", "build", "test", "pack", "sign", "ship", "tell"]
BOXES = [
    "Owner: {{{owner|nobody}}}, team: {{{team}}}",
    "{{#if: {{{bugs|}}} | {{{bugs|0}}} open | clean }}!",
    "{{#switch:{{{state|}}}|live=Up|beta = Try {{{owner|us}}} |*=Off}}",
    "{{#calc:({{{bugs|1}}} + 2) * 3 - 1}} hours{{#if:{{{team|}}}| shared}}",
]


def edited(random, lines, word):
    lines = list(lines)
    for _ in range(2):
        at = random.randrange(len(lines))
        lines[at : at + 1] = random.choice(
            [[], [word], [lines[at], word], [lines[at].upper()], [f"  {lines[at]}"]]
        )
    return lines


@cases(1, "public")
def tools(do, random):
    do.save("Steps", "one\ntwo")
    do.save("Steps", "one\nthree")
    do.diff("Steps", 1, 2)
    do.blame("Steps")
    do.merge("a\nb\nc", "x\nb\nc", "a\nb\ny")
    do.box("Owner: {{{owner}}}", {"owner": "Ann"})
    do.email("Steps", 20)


@cases(20, "native")
def comparing(do, random):
    second = edited(random, STEPS, "wait")
    for lines in (STEPS, second, [*edited(random, second, "check"), "end"]):
        do.save("Steps", "\n".join(["start", *lines]))
    do.diff("Steps", random.randint(1, 2), 3)
    do.blame("Steps")


@cases(16)
def merging(do, random):
    for _ in range(2):
        do.merge(
            *map("\n".join, [STEPS, edited(random, STEPS, "ours"), edited(random, STEPS, "theirs")])
        )


@cases(22)
def boxes(do, random):
    choices = {
        "owner": ["Ann", ""],
        "team": ["Ops"],
        "bugs": ["0", "0", "4"],
        "state": ["Live", "beta", "BETA"],
    }
    for template in random.sample(BOXES, 2):
        do.box(
            template,
            {name: random.choice(each) for name, each in choices.items() if random.random() < 0.8},
        )
    if random.random() < 0.2:
        do.box(random.choice(["{{#loop:3}}", "{{#calc:2 +}}", "{{#if:a|b"]), {})


@cases(18)
def emails(do, random):
    others = random.sample([*BLOCKS[3:6], BLOCKS[10], *BLOCKS[12:]], 3)
    do.save("Guide", "\n\n".join([random.choice(BLOCKS[:3]), *others]))
    do.email("Guide", random.choice([16, 24]))
