FILES = "cd /tmp ; mkdir docs ; echo one two > a.txt ; echo three > docs/b.txt"


@cases(1, "public")
def first_steps(do, random):
    do.disk(500)
    do.run("cd /tmp && echo 'hello there' > notes ; ls")
    do.run("cat NOTES")
    do.tree()


@cases(40, "native")
def looking(do, random):
    do.run(FILES)
    do.run(
        " ; ".join(
            random.sample(
                [
                    "touch .rc",
                    "touch _old.txt",
                    "mkdir zoo",
                    "touch Bee",
                    "ln /tmp/docs link",
                    "touch readme",
                ],
                3,
            )
        )
    )
    do.run(
        random.choice(
            [
                "ls",
                "ls",
                "ls -a",
                "echo *",
                "echo *.txt docs/?.txt",
                "echo x *.none",
                "find /tmp",
                "find docs",
                "du /tmp",
                "du docs",
                "dir",
                "list",
            ]
        )
    )


@cases(30, "native")
def wandering(do, random):
    steps = [
        "pwd",
        "cd ; pwd",
        "cd /tmp/a/b ; cd ; pwd",
        "cd /tmp/in ; pwd ; cd .. ; pwd",
        "cd /nowhere && pwd ; echo on",
        "cd /tmp/a/b ; rm -r /tmp/a ; pwd",
    ]
    do.run("mkdir /tmp/a ; mkdir /tmp/a/b ; ln /tmp/a/b /tmp/in")
    first, second = random.sample(steps, 2)
    do.run(first)
    do.run(second)


@cases(110)
def changing(do, random):
    do.run(FILES)
    lines = [
        *(
            "mkdir x/y",
            "mkdir docs",
            "touch a.txt",
            "touch new/c",
            "rm gone a.txt",
            "mkdir e ; rm e",
            "rm docs",
            "del a.txt",
            "remove a.txt",
        ),
        *(
            "cp a.txt docs/b.txt",
            "mv a.txt docs/b.txt",
            "mv a.txt docs",
            "cp docs more",
            "ln /tmp/a.txt docs/l ; cp -r docs more",
        ),
        *(
            "ln /tmp/none l",
            "ln b.txt docs/l",
            "ln docs/b.txt l ; cat l",
            "lock a.txt ; rm a.txt",
            "lock a.txt ; mv a.txt c",
        ),
        *(
            "lock a.txt ; cp a.txt c ; echo x >> c",
            "echo new > a.txt",
            "touch e ; echo new > e",
            "echo more >> log",
            "echo x > Note",
        ),
        *("rm a.txt ; rm -r docs ; undo ; undo", "rm docs/*.txt ; undo", "copy a.txt c"),
    ]
    do.run(random.choice(lines))
    do.run(
        random.choice(["echo x >> docs/b.txt", "mkdir /home/me", "mv docs papers", "touch /home/z"])
    )
    do.tree()
    if random.random() < 0.5:
        do.run("ls")


@cases(56, "native")
def filtering(do, random):
    lines = random.choices(["pear", "Apple pie", "apple", "10", "9", "pear"], k=7)
    do.run(
        "cd /tmp ; touch f ; echo end > g ; " + " ; ".join(f"echo {line} >> f" for line in lines)
    )
    filters = [
        "grep apple",
        "grep plum && echo found",
        "sort",
        "uniq",
        "sort | uniq | head 2",
        "head",
        "wc",
        "grep p | wc",
    ]
    for line in random.sample(["cat f g", *(f"cat f | {each}" for each in filters)], 2):
        do.run(line)


@cases(18)
def words(do, random):
    do.run(f'set WHO "{random.choice(["Ann Lee", "Bo"])}"')
    for line in random.sample(
        [
            "echo $WHO '$WHO' \"[$WHO]\"",
            "echo a$NOBODY.b",
            'echo "x $NONE"',
            "shout ; echo after",
            "echo 'open",
        ],
        2,
    ):
        do.run(line)


@cases(10)
def filling_up(do, random):
    do.run(FILES + " ; echo four >> a.txt")
    do.disk(random.randint(27, 31))
    do.run("cat a.txt > c")
    do.run("cp a.txt d")
    do.tree()


POEM = ["Begin here", "a cat and a cat", "the end", "begin again", "one Cat", "End of all"]
EDITS = [
    "s/cat/[&]/",
    "s/a/A/g",
    "/begin/,/end/d",
    "2,4!d",
    "/cat/p",
    "4q",
    "/End/q",
    "$y/al/LA/",
    "1,/cat/s/e//",
    "x",
]
SUMS = [
    "x = 7",
    "-x / 2",
    "-7 % 3",
    "2 ^ 3 ^ 2 - -2 ^ 2",
    "y + 1",
    "(1 + 2) * 4 / 5",
    "1 / 0",
    "2 +",
    "x = x * x",
]


@cases(1, "public")
def later_lessons(do, random):
    do.edit("2d; s/a/b/", ["cat", "dog"])
    do.pick("2-", ":", ["a:b:c"])
    do.calculate(["x = 2", "x * 3"])
    do.picture("/")


@cases(26, "native")
def editing(do, random):
    for _ in range(2):
        do.edit("; ".join(random.sample(EDITS, random.randint(1, 2))), POEM)


@cases(12)
def picking(do, random):
    for items in random.sample(["3,1", "2-", "-2,2", "1-2,4", "2", "0", "a"], 2):
        do.pick(items, ":", random.sample(["ann:x:41:home", "bo::7", "nothing here"], 2))


@cases(14)
def calculating(do, random):
    for _ in range(2):
        do.calculate(random.sample(SUMS, 3))


@cases(10)
def picturing(do, random):
    do.run("mkdir /tmp/a ; mkdir /tmp/a/in ; mkdir /tmp/b")
    for line in random.sample(
        ["touch /tmp/a/x", "touch /tmp/a/in/.y", "touch /tmp/b/z", "ln /tmp/a /tmp/c"], 2
    ):
        do.run(line)
    do.picture(random.choice(["/", "/tmp", "/tmp/a"]))
