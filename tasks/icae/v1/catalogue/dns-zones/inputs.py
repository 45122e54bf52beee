TOP = "@ 3600 IN SOA ns1 admin ( 100 ; serial\n 7200 900 86400 600 )\n  3600 NS ns1\nns1 3600 A 10.0.0.1"
BODY = """$TTL 1h
www A 10.0.0.2
  A 10.0.0.3
  A 10.0.0.4
office MX 20 mx2
  MX 10 mail
mail A 10.0.0.5
one CNAME www
two CNAME one
three CNAME two
ring CNAME ring
away CNAME cdn.other.test.
lost CNAME nowhere
*.dev TXT "any one"
app.dev A 10.0.0.6
a.b.deep A 10.0.0.7
sub NS ns.sub
ns.sub A 10.0.0.8"""


def load(do, *lines):
    do.load("shop.test.", "\n".join([TOP, *lines]))


@cases(1, "public")
def first_steps(do, random):
    load(do, "www 3600 A 10.0.0.2")
    do.ask("www", "A")
    do.ask("www.shop.test", "A")
    do.change(['add www 3600 TXT "hello"'])
    do.since(100)
    do.export()
    do.warnings()


@cases(80, "native")
def reading(do, random):
    odd = [
        *(
            "ftp A 10.0.0.9",
            "fast 5 A 10.0.0.9",
            "slow 2d IN A 10.0.0.9",
            "www 600 A 10.0.0.3",
            "www 1h30m A 10.0.0.4",
        ),
        *(
            "www 1800 A 10.0.0.2",
            "www 1800 CNAME ns1",
            "x.other.test. 900 A 10.0.0.9",
            "Blog 900 CNAME www.shop.test",
        ),
        *("a.z 900 A 10.0.0.9", "bad 900 A 10.0.0.999"),
    ]
    load(do, "www 1800 A 10.0.0.2", *random.sample(odd[:-1] if random.random() < 0.9 else odd, 2))
    do.export()


@cases(90, "native")
def asking(do, random):
    load(do, BODY)
    questions = [
        *(
            "www A",
            "www A",
            "www TXT",
            "office MX",
            "one A",
            "two A",
            "three TXT",
            "ring A",
            "away A",
            "lost A",
            "two CNAME",
        ),
        *(
            "x.dev TXT",
            "x.y.dev TXT",
            "app.dev TXT",
            "x.dev A",
            "b.deep A",
            "nope A",
            "x.sub A",
            "www.other.test. A",
            "mail.shop.test A",
        ),
    ]
    for question in random.choices(questions, k=2):
        do.ask(*question.split())


@cases(70)
def changing(do, random):
    load(do, "www 900 A 10.0.0.2", "a.www 900 A 10.0.0.3", "mail 900 A 10.0.0.5")
    changes = [
        *(
            "add www 900 A 10.0.0.9",
            "add www 900 A 10.0.0.2",
            "add www 900 CNAME mail",
            'add new 900 TXT "hi"',
            "delete www A 10.0.0.2",
        ),
        *(
            "delete www",
            "delete nope A",
            "delete mail A",
            "add ns1 3600 A 10.0.0.9",
            "add bad 900 A oops",
            "delete a.www A",
        ),
    ]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        do.change(random.sample(changes, random.choice([1, 2])))
    do.since(100)


@cases(20)
def warning(do, random):
    lines = [
        "a 900 CNAME nowhere",
        "b 900 MX 10 nowhere",
        "c 900 MX 10 a",
        "d 100 A 10.0.0.9",
        "e 200 A 10.0.0.9",
        "f 600 A 10.0.0.9",
    ]
    load(do, *random.sample(lines, 3))
    do.warnings()


@cases(14)
def odd_data(do, random):
    text = f'note 900 TXT "{"x" * random.choice([21, 25, 31, 35, 41, 50])}"'
    load(do, random.choice([text, text, f"me 900 A 127.0.0.{random.randint(1, 9)}"]))
    do.warnings()


RUNS = [
    *(
        "1-3 host$ A 10.0.0.$",
        "8-20/4 pc${0,3} A 10.0.${-8}.1",
        "9-12 n${1,2,x} TXT \\$$",
        "1-7 a${0,2,o}",
    ),
    *("1-10 r$", "5-2 x$", "1-3 x${a}"),
]
ADDRESSES = [
    "2001:db8:0:0:1:0:0:0",
    "2001:0DB8:0:1:0:0:A:00b",
    "fe80::1:0:2",
    "::1",
    "1:0:2:3:4:5:6:f",
    "1::2::3",
    "1:2:3",
]
MAIL = [
    *("out 600 A 10.1.1.5", "relay 600 A 10.2.2.7", "office 600 MX 10 relay"),
    *('bulk 600 TXT "a:out -all"', 'deep 600 TXT "include:bulk"', 'loop 600 TXT "include:loop"'),
]
TERMS = [
    "ip4:10.1.1.9",
    "-ip4:10.2.0.0/16",
    "a:out",
    "~mx:office",
    "include:bulk",
    "?include:deep",
    "include:loop",
    "include:none",
    "ptr",
]


@cases(1, "public")
def helpers(do, random):
    do.generate("1-3 host$")
    do.reverse("10.0.0.1")
    do.shorten("1:0:0:0:0:0:0:2")
    do.remember("www", "A", 60, ["10.0.0.1"])
    do.wait(10)
    do.recall("www", "A")
    load(do, MAIL[0])
    do.sender("a:out -all", "10.1.1.5")


@cases(14, "native")
def runs(do, random):
    for run in random.sample(RUNS, 2):
        do.generate(run)


@cases(3)
def limits(do, random):
    do.generate(f"1-{random.randint(10, 30)} r$")
    do.generate("1-2 r$")


@cases(3)
def long_policies(do, random):
    load(do, *MAIL)
    do.sender("a:out include:bulk mx:office -all", f"10.9.9.{random.randint(1, 99)}")


@cases(14)
def addresses(do, random):
    do.shorten(random.choice(ADDRESSES))
    do.reverse(random.choice([*ADDRESSES, "192.0.2.17", "10.0.256.1"]))


@cases(26)
def senders(do, random):
    load(do, *MAIL)
    for _ in range(2):
        terms = random.sample([*TERMS, *TERMS[:6]], random.randint(1, 4))
        do.sender(
            " ".join(terms) + random.choice(["", "", " ~all"]),
            random.choice(["10.1.1.5", "10.2.2.7", "10.9.9.9"]),
        )


@cases(22)
def caching(do, random):
    names = ["www", "mail", "ftp", "shop"][: random.randint(2, 4)]
    for name in names:
        do.remember(
            name, "A", random.choice([50, 100, 900]), [] if random.random() < 0.15 else ["10.0.0.1"]
        )
        do.wait(7)
        if name == "mail":
            do.recall("www", "A")
    do.wait(random.choice([1, 20, 36]))
    for name in names[:3]:
        do.recall(name, "A")
