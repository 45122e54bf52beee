START = "Cat scan, cat food, cats"
SIZE = len(START)


def steps(size, at, deleted=0, text=""):
    parts = [
        f"={at}" * bool(at),
        f"-{deleted}" * bool(deleted),
        f'+"{text}"' * bool(text),
        f"={size - at - deleted}" * (size > at + deleted),
    ]
    return " ".join(filter(None, parts))


def begin(do):
    do.edit("ann", 0, f'+"{START}"')


@cases(1, "public")
def first_steps(do, random):
    do.edit("ann", 0, '+"one a\tb"')
    do.cursor("bo", 2)
    do.comment("why", 0, 3)
    do.lock("ann", 0, 1)
    do.replace("ann", "b", "c")
    do.undo("ann")
    do.redo("ann")
    do.text()
    do.since(1)
    do.cursors()
    do.comments()
    do.authors()


@cases(1, "public")
def clients(do, random):
    do.overwrite("ann", "Call back")
    do.join("bo")
    do.type("bo", '=9 +" soon"')
    do.upload("bo")
    do.download("bo")
    do.words()
    do.lines()


@cases(80, "native")
def together(do, random):
    begin(do)
    for person in random.sample(["bo", "cy", "di", "Ed", "flo"], random.choice([2, 2, 3, 4, 5])):
        change = random.choice(
            [(4, 0, person), (4, 0, "x"), (SIZE, 0, "!"), (11, 6, ""), (13, 6, ""), (15, 0, "y")]
        )
        do.edit(person, 1, steps(SIZE, *change))
    random.choice([do.text, do.authors, lambda: do.since(1)])()


@cases(36, "native")
def odd_edits(do, random):
    begin(do)
    edits = [
        '=3 +"s"',
        f"={SIZE + 2}",
        "=3 *2",
        f"={SIZE}",
        steps(SIZE, 4, 4, "nap"),
        *(steps(SIZE, 0, 0, text) for text in ("a\tb", "cb", "na", "z" * 20, "z" * 30)),
    ]
    do.edit("ann", 1, random.choice(edits))
    do.since(random.choice([0, 1]))
    do.text(random.choice([1, 2]))


@cases(70)
def following(do, random):
    begin(do)
    do.cursor("cy", random.choice([4, 4, 8, 99]))
    do.comment("why", *random.choice([(4, 8), (4, 8), (8, 4), (20, 99)]))
    if random.random() < 0.2:
        do.comment("why", 0, 3)
    do.edit(
        "bo",
        1,
        steps(
            SIZE, *random.choice([(4, 0, "x"), (8, 0, "x"), (6, 0, "x"), (3, 6, ""), (2, 4, "")])
        ),
    )
    random.choice([do.cursors, do.comments])()


@cases(22)
def locking(do, random):
    begin(do)
    do.lock("ann", 4, 8)
    do.edit(
        random.choice(["bo", "bo", "super", "admin2"]),
        1,
        steps(SIZE, *random.choice([(6, 0, "x"), (2, 4, ""), (6, 5, ""), (12, 0, "x")])),
    )
    do.text()


@cases(44)
def undoing(do, random):
    begin(do)
    size = SIZE
    for revision, person in enumerate(random.choices(["bo", "bo", "cy"], k=3), 1):
        deletes = random.random() < 0.4
        do.edit(
            person, revision, steps(size, 22 - 7 * revision, *((2, "") if deletes else (0, person)))
        )
        size += -2 if deletes else 2
    for _ in range(random.randint(1, 3)):
        do.undo("bo")
    if random.random() < 0.5:
        do.replace("di", "food", "fish")
        do.redo("bo")
    else:
        do.authors()


@cases(24, "native")
def replacing(do, random):
    begin(do)
    do.replace(
        random.choice(["bo", "Bo"]),
        random.choice(["cat", "cat", "Cat", "dog"]),
        random.choice(["dog", "ox"]),
    )
    do.authors()


@cases(14)
def numbers(do, random):
    do.edit(
        "ann",
        0,
        f'+"Re-re-try {str(random.randrange(10**12, 10**13))[: random.choice([4, 9, 12])]} now"',
    )
    do.words()


@cases(16, "native")
def pasting(do, random):
    begin(do)
    do.overwrite(
        "bo",
        random.choice(
            [
                f"{START}, cats",
                "Cat scan, cats",
                "Cat scan, cat cat food, cats",
                "Cat nap, cat food",
            ]
        ),
    )
    do.lines() if random.random() < 0.7 else do.words()
    do.text(random.choice([1, 2]))


@cases(30)
def slow_lines(do, random):
    begin(do)
    for person in ("cy", "bo"):
        do.join(person)
        do.type(person, steps(SIZE, random.choice([4, 4, 9]), 0, person))
    for size in range(SIZE + 2, SIZE + 2 - random.randint(0, 2), -1):
        do.type("bo", steps(size, 14, 1))
    for person in random.sample(["cy", "bo"], 2):
        do.upload(person)
    for person in ("bo", "bo", "cy"):
        do.download(person)
    do.upload("bo")
    do.text()


SAID = ["caller", "wants", "a", "refund", "for", "the", "blue", "kettle", "today"]
REPLIES = [
    "Dear ${2:customer}, $0 order $1 for $2",
    "${1:Hi ${3:there}}, it costs \\$${2:5}$0",
    "$1 and ${1:you}",
    "${1:oops",
]


@cases(1, "public")
def extras(do, random):
    do.compare("call back", "call later")
    do.canned("Dear ${1:customer}", {})
    do.styled("call back", [[0, 4, "b"]])
    do.find("call back", "b?ck")


@cases(14, "native")
def comparing(do, random):
    for _ in range(2):
        words = list(SAID)
        for word in random.sample(["red", "now", "not"], random.randint(1, 2)):
            at = random.randrange(len(words))
            words[at : at + random.randint(0, 2)] = random.choice([[], [word], [word, "so"]])
        do.compare(" ".join(SAID), " ".join(words))


@cases(16)
def canned_replies(do, random):
    for reply in random.sample([*REPLIES, *REPLIES[:2]], 2):
        do.canned(reply, random.choice([{}, {"1": "A7"}, {"2": ""}, {"3": "Bo", "1": ""}]))


@cases(12)
def styles(do, random):
    for _ in range(2):
        do.styled(
            "tea & <cake>",
            [[*sorted(random.sample(range(13), 2)), tag] for tag in random.sample("bbiu", 3)],
        )


@cases(14)
def searches(do, random):
    for pattern in random.sample(["a*a", "[bc]a?", "b*n", "?an", "ca*"], 2):
        do.find("Banana cabana can", pattern)
