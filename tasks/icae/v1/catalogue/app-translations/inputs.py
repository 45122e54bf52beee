POLISH = "one: n = 1; few: n % 10 in 2..4 and not n % 100 in 12..14; many"
RULES_OF_PLURALS = [
    POLISH,
    "one: n % 10 = 1 and n % 100 != 11; few: (n > 1 and n < 5) or n = 22; other",
]
NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus"]
# A text, and some values for it.
VALUES = {
    "Hi {{name}}!": {"name": ["Tom & Jo", "O'Neil", 'a "b" <c>', "AC/DC", None]},
    "<b>{{- name}}</b> {{user.city, upper}}": {
        "name": ["<i>x</i>"],
        "user": [{"city": "Oslo"}, {}],
    },
    "Dear {{title, lower}} {{name}}": {"name": ["Lee", "Ray"]},
    "{{n}} points, alerts {{on}}": {"n": [7, 1500, 250000], "on": [True, False]},
    "{{n, number}} km": {"n": [1234.5678, 0.25, 12.125, -2.0625, 98765, 3.1]},
    "Pay {{sum, price}}": {"sum": [1250, 99, -4500, 300, 1234500]},
    "Pay {{fee, price}}": {"fee": [12.5, 350.125, -250]},
    "{{share, percent}} off": {"share": [0.25, 0.125, 2.5, 0.875]},
    "Due {{day, date}}": {"day": ["2024-03-05", "2023-11-20", "2023-02-30", "2024-01-09"]},
    "With {{who, list}}": {"who": [NAMES[:count] for count in (0, 1, 2, 3, 3, 4, 5, 7)]},
    "{{who, list, upper}}.": {"who": [NAMES[:3], NAMES[:6]]},
}


def values(random, text):
    return {name: random.choice(choices) for name, choices in VALUES[text].items()}


@cases(1, "public")
def first_steps(do, random):
    do.load("en", "hello = Hello, {{name}}\nbye = Bye\n[shop]\ncart = Cart")
    do.load("pt_br", "hello = Oi, {{name}}")
    do.text("pt-BR", "hello", {"name": "Ana"})
    do.has("en", "shop:cart")
    do.missing()
    do.choose("en")
    do.export("en")


@cases(1, "public")
def settings(do, random):
    do.load("en", "hello = Hello")
    do.plurals("pl", POLISH)
    do.conventions("pl", {"point": ","})
    do.fallback("pl", ["cs"])
    do.chain("pl")
    do.progress("pl")
    do.review("pl")


@cases(62, "native")
def filling_in(do, random):
    texts = random.sample(list(VALUES), 2)
    do.load("en", f"a = {texts[0]}\nb = {texts[1]}")
    do.text("en", "a", values(random, texts[0]))
    do.text("en", "b", values(random, texts[1]))


@cases(22)
def local_ways(do, random):
    texts = random.sample(list(VALUES)[4:], 3)
    do.load("en", "\n".join(f"{key} = {text}" for key, text in zip("abc", texts, strict=True)))
    do.conventions("de", {"group": ".", "point": ",", "price": "# EUR", "and": "und"})
    do.conventions("de-CH", {"group": "_", "date": "D.M.Y"})
    for key, text in zip("abc", texts, strict=True):
        do.text(random.choice(["de", "de-CH"]), key, values(random, text))


@cases(32, "native")
def falling_back(do, random):
    for language in ("en", "en-GB", "de", "pt", "es", "gl"):
        keys = random.sample(["yes_word", "no_word", "maybe"], 1)
        do.load(
            language,
            "\n".join(
                f"{key} = {random.choice([language, language, language, ''])}" for key in keys
            ),
        )
    do.fallback("pt-BR", ["gl"])
    do.fallback(random.choice(["gl", "pt-BR"]), ["es"])
    language = random.choice(["pt-BR", "pt-BR", "pt-BR", "pt_br", "gl", "fr"])
    do.text(language, "yes_word")
    do.text(language, "no_word")
    do.chain(language) if random.random() < 0.5 else do.has(language, "maybe")


@cases(28)
def sections(do, random):
    do.load(
        "en",
        "brand = Acme\nitem_one = item\nitem_other = items\nitem = goods\n[common]\nok = OK\nsign_in = Enter\n"
        "[shop]\nbrand = Acme Shop\ntitle = Welcome to $t(brand)\nsum = {{count}} $t(main:item)\nlost = See $t(shop:small_print)",
    )
    for key in random.choices(
        ["shop:title", "shop:sum", "shop:lost", "shop:item", "shop:ok", "sign_in", "zip_code"], k=3
    ):
        do.text("en", key, {"count": 2} if key == "shop:sum" else {})
    do.missing()
    do.missing()


@cases(32, "native")
def counting(do, random):
    do.load(
        "en",
        "files_one = a file\nfiles_two = a pair\nfiles_other = {{count}} files\nfiles_zero = empty\ndays_one = a day\ndays_other = days",
    )
    do.load(
        "pl",
        "files_one = plik\nfiles_many = duzo\nfiles_other = inne\nfiles_none = brak\ndays_few = dni\ndays = dzien",
    )
    if random.random() < 0.7:
        do.plurals(
            "pl", random.choice([*RULES_OF_PLURALS, POLISH, "one: n == 1; other", "one: n = 1"])
        )
    for count in random.sample([0, 0, 1, 2, 3, 12, 21, 22, -1, -2], 3):
        do.text(
            random.choice(["en", "pl", "pl-PL"]),
            random.choice(["files", "files", "days"]),
            {"count": count},
        )


@cases(14)
def gender(do, random):
    do.load(
        "en",
        "pal = friend\npal_male = he\npal_female = she\npal_neutral = they\npal_female_other = girls\npal_other = friends",
    )
    for given in random.sample(
        [
            {},
            {"context": "Female"},
            {"context": "female", "count": 3},
            {"count": 3},
            {"context": "robot"},
        ],
        2,
    ):
        do.text("en", "pal", given)


@cases(26)
def files(do, random):
    lines = [
        "zoo = Zoo",
        "add = Add # a verb",
        'pad = " wide "',
        "zoo = Park",
        "long = one \\\n   two",
        "# note",
        "[shop]\nbuy = Buy",
    ]
    do.load("en", "\n".join(random.sample(lines, 4)))
    if random.random() < 0.6:
        do.load(
            "en",
            random.choice(
                ["zoo = Farm\nnew = New", "[shop]\nsell = Sell\n[about]\nus = Us", "just words"]
            ),
        )
    do.export("en")


@cases(18)
def browsers(do, random):
    for language in random.sample(["fr", "fr-CA", "pt-BR", "de", "en"], 3):
        do.load(language, "hi = Hi")
    for header in random.sample(
        [
            "fr-BE, de;q=0.8",
            "pt, de;q=0.5",
            "ja",
            "de;q=0, fr-CH;q=0.4, en;q=0.3",
            "pt-PT;q=0.9, de-AT, en;q=0.2",
        ],
        2,
    ):
        do.choose(header)


@cases(16)
def checking(do, random):
    do.load("en", "hi = Hi {{name}}\nsum = {{n, number}} of {{all}}\nok = OK")
    lines = (
        ["hi = Salut", "hi = Salut {{nom}}", "hi = Salut {{- name}}"],
        ["sum = {{all}}: {{n}}", "sum =", "old = Vieux"],
        ["ok = OK", "ok = Bon"],
    )
    do.load("fr", "\n".join(map(random.choice, lines)))
    do.progress("fr")
    do.review("fr")


GUESTS = "{n, plural, offset:1 =0 {nobody} =1 {only {host}} one {{host} and a guest} other {{host} and # guests}}"
MESSAGES = {
    GUESTS: {"n": [1, 2, 2, 5, 1201], "host": ["Ann"]},
    "{who, select, she {Her {n, plural, one {cat} other {# cats}}} he {His cats}} #1": {
        "who": ["she", "he", "it"],
        "n": [1, 4],
    },
    "You came {place, ordinal, one {#st} two {#nd} few {#rd} other {#th}}": {
        "place": [1, 12, 22, 103, 4000]
    },
    "{n, plural, one {a day} other {{kind, select, work {# working days} other {# days}}}}": {
        "n": [1, 3, 2500],
        "kind": ["work", "rest"],
    },
    "It''s {name}'s turn": {"name": ["Bo"]},
    "{n, plural, other {'#' is #}}": {"n": [7]},
    "Hello {name}, {n, plural, =0 {no mail} other {# new}}": {"name": ["Cy"]},
    "{n, plural, one {x} other {y}": {"n": [1]},
    "{n, plural, one {x} other {{n, choose, a {b}}}}": {"n": [1]},
}
ENTRIES = [
    '# A greeting\nmsgid "hi"\nmsgstr "Salut"',
    '#, fuzzy\nmsgid "bye"\nmsgstr "Adieu"',
    '#, fuzzy\nmsgid "soon"\nmsgstr "Vite"',
    'msgctxt "shop"\nmsgid "buy"\nmsgstr ""\n"Achetez \\"tout\\" "\n"aujourd hui"',
    'msgid "cat"\nmsgstr[0] "chat"\nmsgstr[1] "chats"',
    'msgid "todo"\nmsgstr ""',
    'msgid "path"\nmsgstr "Voir C:\\\\temp ici"',
]
UNITS = "[time]\n" + "\n".join(
    f"{unit} = {{{{count}}}}{unit[0]}" for unit in ("week", "day", "hour", "minute", "second")
)


@cases(1, "public")
def newer_screens(do, random):
    do.message("en", "{n, plural, one {a file} other {# files}}", {"n": 5})
    do.load("en", "hi = Good day")
    do.load_po("fr", ENTRIES[0])
    do.export_po("fr")
    do.similar("fr", "Good day")
    do.pretend("hi")
    do.load("en", UNITS)
    do.span("en", 120)


@cases(30, "native")
def messages(do, random):
    for message in random.sample(list(MESSAGES), 2):
        do.message(
            "en",
            message,
            {name: random.choice(choices) for name, choices in MESSAGES[message].items()},
        )


@cases(18)
def agency_files(do, random):
    do.load("fr", "bye = Ciao")
    do.load_po("fr", "\n\n".join(random.sample([*ENTRIES, *ENTRIES[:1]], 3)))
    if random.random() < 0.2:
        do.load_po("fr", random.choice(['msgid "lost"', 'msgid "a"\nmsgstr b']))
    do.export_po("fr")


@cases(14)
def memories(do, random):
    english = [
        "Save the file",
        "Save all the files",
        "save the File now",
        "Open the file",
        "Close it",
    ]
    do.load("en", "\n".join(f"{key} = {text}" for key, text in zip("abcde", english, strict=True)))
    do.load("de", "\n".join(f"{key} = Text" for key in random.sample("abcde", 4)))
    do.similar(
        "de",
        random.choice(["Save the file", "SAVE the files", "Open all the files", "Close the file"]),
    )


@cases(14)
def spans(do, random):
    do.load("en", UNITS)
    for seconds in random.sample([0, 59, 3725, 90061, 700000, 172830], 2):
        do.span("en", seconds)


@cases(6)
def testers(do, random):
    do.load("en", "hi = Our dear {{name, upper}}\n[shop]\nsum = $t(main:hi) pays a lot")
    for key in random.sample(["hi", "shop:sum", "gone"], 2):
        do.pretend(key)
