ARTICLES = [
    ("Reset your password", "How to reset a password when the sign-in page says no", "account"),
    ("Tracking orders", "Track an order, then order again or cancel the order today", "orders"),
    ("Deliveries", "A delivery takes 3 days and late deliveries get a refund", "orders"),
    ("Refund policy", "Ask for a refund if you don't like an order or its payment", "billing"),
    ("Error 404", "The page is gone so reset your browser or report the page", "account"),
    ("Payment methods", "Pay by card and get a receipt for each payment or refund", "billing"),
]


def library(do, random, count=5, archive=0.1):
    for id_, (title, body, category) in enumerate(random.sample(ARTICLES, count), 1):
        do.add(
            {
                "id": id_,
                "title": title,
                "body": body,
                "category": "archive" if random.random() < archive else category,
            }
        )


@cases(1, "public")
def first_steps(do, random):
    do.add({"id": 1, "title": "Error 404", "body": "Reload the page", "category": "archive"})
    do.add({"id": 2, "title": "Slow page", "body": "Wait or reload", "category": "help"})
    do.terms("Reload page 404")
    do.synonym("refresh", "reload")
    do.pin("wait", 2)
    do.search("slow")
    do.categories("slow")
    do.snippet(2, "wait")
    do.suggest("sl")
    do.remove(1)


@cases(22, "native")
def tokens(do, random):
    words = [
        "Sign-in",
        "don't",
        "the",
        "How",
        "your",
        "Deliveries",
        "tracking",
        "address",
        "bus",
        "orders",
        "404",
        "7",
    ]
    do.terms(" ".join(random.sample(words, 3)))
    do.terms(" ".join(random.sample(words, 2)))


@cases(130, "native")
def queries(do, random):
    library(do, random)
    wanted = [
        *(
            "order",
            "refund",
            "page",
            "refund payment",
            "reset refund",
            "order +refund",
            "refund -payment",
            "title:refund payment",
        ),
        *(
            '"reset your password"',
            '"an order"',
            '"get a refund',
            "pa*",
            "pay*",
            "ref* body:order",
            "refnd~",
            "pasward~",
            "ordr~ card",
        ),
        *("refnd", "pasword reset", "-refund", "", "delivery"),
    ]
    do.search(random.choice(wanted))


@cases(12)
def synonyms(do, random):
    library(do, random, archive=0)
    do.synonym("receipt", "refund")
    do.search(random.choice(["receipt", "refund"]))


@cases(18)
def pins(do, random):
    library(do, random, archive=0)
    for id_ in random.sample([1, 2, 3], random.choice([1, 2])):
        do.pin("refund", id_)
    if random.random() < 0.4:
        do.remove(random.choice([1, 2]))
    do.search("refund")


@cases(18)
def result_pages(do, random):
    library(do, random, 6, archive=0.05)
    query = random.choice(["ref*", "refund", "order"])
    do.search(query, random.choice([2, 3])) if random.random() < 0.5 else do.categories(query)


@cases(12)
def changing(do, random):
    library(do, random, 2, archive=0)
    do.add(
        {
            "id": random.choice([1, 2]),
            "title": "Zebra",
            "body": "New zebra text",
            "category": "pets",
        }
    )
    do.remove(random.choice([2, 9]))
    do.suggest("ze")


@cases(36)
def helping(do, random):
    library(do, random, 4, archive=0)
    if random.random() < 0.6:
        do.snippet(random.randint(1, 4), random.choice(["order", "refund", "page"]))
    else:
        do.suggest(random.choice(["re", "p", "pa"]))


@cases(4)
def repeated_words(do, random):
    do.add(
        {
            "id": 1,
            "title": "Help",
            "body": f"Call {random.choice(['us', 'me', 'now', 'soon'])} call again today please",
            "category": "a",
        }
    )
    do.snippet(1, "call")


PAGE_PARTS = [
    *(
        "<h1>Reset  <b>now</b></h1>",
        "<nav><a>Home</a></nav>",
        "<footer>Legal</footer>",
        "<p>A &amp; B &lt;C&gt; &#33;<br>next</p>",
    ),
    *(
        '<ul><li>one</li><li class="a>b">two</li></ul>',
        'See <img src="k.png" alt="the key"> here',
        "<script>if (a<b) go()</script><!-- <p>old</p> -->",
    ),
]
NEAR = [
    ("Card", "change card on file with one click", "billing"),
    ("Card", "change card on file with one tap", "billing"),
    ("Card", "change card on file from home", "shop"),
    ("Card", "change card in file with one click", "billing"),
    ("Cart", "empty cart", "shop"),
    ("Plan", "change price with one click", "billing"),
    ("Mail", "read mail on phone or car", "Shop"),
    ("Click", "pay bill with card", "billing"),
]
FILTERS = [
    *(
        "has card and not id = 2",
        "category = shop or words > 6",
        "has click",
        "category in (Billing, shop) and (id < 3 or has plan)",
    ),
    *("not (words < 6 or has mail)", "has cart or has bill", "id >", "size = 3"),
]


def near(do, random):
    for number, (title, body, category) in enumerate([NEAR[0], *random.sample(NEAR[1:], 4)], 1):
        do.add({"id": number, "title": title, "body": body, "category": category})


@cases(1, "public")
def editors(do, random):
    do.strip("<p>Hello <b>there</b></p>")  # noqa: B005
    for number in (1, 2):
        do.add(
            {"id": number, "title": "Card", "body": "change card on file", "category": "billing"}
        )
    do.related(1)
    do.copies()
    do.correct("chamge")
    do.filter("id > 1")
    do.report([["card", 1], ["card", None]])


@cases(14, "native")
def stripping(do, random):
    for _ in range(2):
        do.strip("".join(random.sample(PAGE_PARTS, 3)))


@cases(26)
def neighbours(do, random):
    near(do, random)
    do.related(random.randint(1, 5)) if random.random() < 0.5 else do.copies()


@cases(12)
def correcting(do, random):
    near(do, random)
    do.correct(
        " ".join(
            random.sample(["chnage", "carx", "clik", "fale", "phoen", "zebra", "withe", "mill"], 3)
        )
    )


@cases(14)
def filtering(do, random):
    near(do, random)
    do.filter(random.choice(FILTERS))
    do.filter(f"has {random.choice(['click', 'cart', 'plan'])}")


@cases(10)
def reports(do, random):
    for _ in range(2):
        do.report(
            [
                [
                    random.choice(["lost card", "Card lost", "refund", "new plan"]),
                    random.choice([None, 1, 2, 5]),
                ]
                for _ in range(6)
            ]
        )
