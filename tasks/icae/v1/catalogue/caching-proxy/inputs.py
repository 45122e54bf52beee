import time

START = 1704067200
BODIES = ["hats", "red socks", "a long list of coats", "caps and gloves", "0123456789"]
MINUTE = "Cache-Control: max-age=60"


def date(seconds, style=0):
    form = ["%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %e %H:%M:%S %Y"][style]
    return time.strftime(form, time.gmtime(START + seconds))


def get(target="/a", *headers, method="GET", host="shop.test"):
    return "\n".join([f"{method} {target} HTTP/1.1", f"Host: {host}", *headers]) + "\n\n"


def ok(*headers, body="hats", status=200):
    return "\r\n".join([f"HTTP/1.1 {status} Fine", *headers]) + f"\r\n\r\n{body}"


def finish(do, random):
    random.choice([do.copies, do.copies, do.stats, do.log, do.headers, do.forwarded])()


@cases(1, "public")
def first_steps(do, random):
    do.fetch(get("/hats?utm_source=mail"), ok(MINUTE))
    do.forwarded()
    do.wait(10)
    do.fetch(get("/hats"), ok(MINUTE))
    do.headers()
    do.copies()
    do.stats()
    do.log()


@cases(1, "public")
def operators(do, random):
    do.key("shop.test", "/hats")
    do.rule('if path "/cart" or header cookie then bypass')
    do.fetch(get("/cart"), ok(MINUTE))
    do.limit(500)
    do.purge("shop.test/*")
    do.purge_tag("sale")


@cases(34, "native")
def lifetimes(do, random):
    style = random.randrange(3)
    sources = [
        [MINUTE],
        ["Cache-Control: max-age=60, s-maxage=300"],
        ['Cache-Control: s-maxage="20", max-age=60', f"Expires: {date(120, style)}"],
        [MINUTE, f"Expires: {date(30, style)}"],
        [f"Date: {date(-20)}", f"Expires: {date(100, style)}"],
        [f"Last-Modified: {date(-random.choice([605, 1200, 86400]), style)}"],
        ["Cache-Control: max-age=86400"],
        [MINUTE, "Age: 40"],
        [f"Expires: {random.choice(['0', 'never'])}"],
        ["Cache-Control: max-age=20", "Cache-Control: s-maxage=120"],
        [],
    ]
    answers = {path: ok(*random.choice(sources)) for path in ("/a", "/b")}
    for path, answer in answers.items():
        do.fetch(get(path), answer)
    do.copies()
    do.wait(random.choice([20, 30, 60, 60, 120]))
    for path, answer in answers.items():
        do.fetch(get(path), answer)


@cases(30, "native")
def what_is_kept(do, random):
    for path in ("/a", "/b"):
        mine = random.choice(
            [[], [], ["Authorization: Basic eA"], ["Cookie: id=7"], ["Cache-Control: no-store"]]
        )
        control = random.choice(["", "", ", public", ", private", ", no-cache"])
        extra = random.choice([[], [], [], ["Set-Cookie: id=7"], ["Vary: *"]])
        answer = ok(MINUTE + control, *extra, status=random.choice([200, 200, 200, 301, 302, 404]))
        do.fetch(get(path, *mine), answer)
        do.fetch(get(path), answer)
    finish(do, random)


@cases(22)
def spellings(do, random):
    hosts = ["shop.test", "shop.test", "Shop.TEST:80", "www.shop.test"]
    paths = random.choice(
        [["/Hats", "/hats"], ["/a/", "/a", "//a"], ["/a/index.html", "/a/"], ["/a"]]
    )
    queries = random.choice(
        [["?b=2&a=1", "?a=1&b=2", "?a=3&b=2&a=1"], ["", "?utm_medium=ad", "?gclid=9", "?"], [""]]
    )
    for _ in range(3):
        do.fetch(
            get(random.choice(paths) + random.choice(queries), host=random.choice(hosts)),
            ok(MINUTE),
        )
    do.key(random.choice(hosts), random.choice(paths) + random.choice(queries))
    finish(do, random)


@cases(14)
def languages(do, random):
    for _ in range(4):
        language = random.choice(["en-GB", "en-gb", "en-US", "fr, de", "fr,de"])
        do.fetch(
            get("/a", f"Accept-Language: {language}"),
            ok(MINUTE, "Vary: Accept-Language", body=language),
        )
    finish(do, random)


@cases(26, "native")
def revalidation(do, random):
    modified = f"Last-Modified: {date(-5000)}"
    validators = random.choice(
        [
            ['ETag: "v1"'],
            ['ETag: W/"v1"'],
            ['ETag: "v1"', modified],
            ['ETag: W/"v1"', modified],
            [modified],
        ]
    )
    do.fetch(get(), ok(MINUTE, *validators, "X-Build: 1"))
    do.wait(random.choice([61, 90]))
    later = random.choice([validators, validators, validators, ['ETag: "v2"']])
    news = random.choice([["X-Build: 2"], ["X-Sale: on"], []])
    control = random.choice([MINUTE, "Cache-Control: max-age=200"])
    mine = random.choice([[], ["Accept-Encoding: gzip"], ["Connection: X-Trace", "X-Trace: 1"]])
    do.fetch(get("/a", *mine), ok(control, *later, *news, body="new hats"))
    random.choice([do.forwarded, do.headers])()
    finish(do, random)


@cases(26)
def bad_days(do, random):
    allowance = random.choice(
        [
            "",
            "",
            ", stale-if-error=50",
            ", stale-if-error=500",
            ", must-revalidate",
            ", stale-while-revalidate=90",
        ]
    )
    do.fetch(get(), ok(MINUTE + allowance))
    for _ in range(2):
        do.wait(random.choice([65, 65, 130, 250]))
        answer = random.choice(
            [
                None,
                ok(status=503, body="busy"),
                ok(status=403),
                ok("Cache-Control: no-store"),
                ok(MINUTE, body="new"),
            ]
        )
        do.fetch(get(), *filter(None, [answer]))
    finish(do, random)


@cases(34)
def browsers(do, random):
    tag = random.choice(['"v1"', 'W/"v1"'])
    answer = ok(MINUTE, f"ETag: {tag}", f"Last-Modified: {date(-900)}", body="0123456789")
    do.fetch(get(), answer)
    do.wait(random.choice([20, 20, 20, 70]))
    wishes = [
        *(
            "Cache-Control: no-cache",
            "Pragma: no-cache",
            "Cache-Control: max-age=10",
            "Cache-Control: max-stale=30",
        ),
        *(
            'If-None-Match: "v0", "v1"',
            f"If-Modified-Since: {date(-900)}",
            f"If-Modified-Since: {date(-999, 1)}",
        ),
        *(
            "Range: bytes=2-4",
            "Range: bytes=7-",
            "Range: bytes=-3",
            "Range: bytes=8-20",
            "Range: bytes=10-12",
        ),
    ]
    for wish in random.sample(wishes, 3):
        do.fetch(get("/a", wish), answer)
    if random.random() < 0.4:
        do.fetch(get(random.choice(["/a", "/b"]), method="HEAD"), answer)
    random.choice([do.stats, do.log, do.copies])()


@cases(16)
def orders(do, random):
    for path in ("/", "/cart", "/cart/7", "/stock"):
        do.fetch(get(path), ok(MINUTE))
    answer = ok("Location: /stock", status=random.choice([200, 303, 303, 409, 500]))
    do.fetch(get("/cart", method=random.choice(["POST", "PUT", "DELETE"])), answer)
    do.copies()


@cases(16)
def memory(do, random):
    bodies = dict(zip("abcd", random.sample(BODIES, 4), strict=True))
    do.limit(random.choice([30, 45, 70]))
    for name in "abc" + random.choice("ab") + "d":
        do.fetch(get(f"/{name}"), ok(MINUTE, body=bodies[name]))
    do.copies()
    do.limit(random.choice([24, 40]))
    do.stats()


@cases(14)
def purges(do, random):
    tags = {"/img/a": "sale hats", "/img/old/b": "Sale", "/c": "socks,sale"}
    for path, words in tags.items():
        do.fetch(
            get(path),
            ok(
                MINUTE,
                'ETag: "v"',
                f"Surrogate-Key: {words}",
                f"Cache-Tag: {random.choice(list(tags.values()))}",
            ),
        )
    if random.random() < 0.5:
        do.purge(random.choice(["shop.test/img/*", "*/c", "*"]))
    else:
        do.purge_tag(random.choice(["sale", "hats", "socks"]))
    do.fetch(get("/img/a"), ok(MINUTE, 'ETag: "v"'))
    do.copies()


@cases(24)
def site_rules(do, random):
    conditions = [
        'path "/img/*"',
        'host "*.test" and not path "/cart"',
        'path "/cart" or path "/img/a" and header x-app',
        'not (header x-app = "ios" or path "/c*")',
        'header x-app or path "/img/old/b" and host "other.*"',
    ]
    for condition in random.sample(conditions, 2):
        do.rule(f"if {condition} then {random.choice(['bypass', 'ttl 15', 'ttl 500'])}")
    if random.random() < 0.3:
        do.rule(
            random.choice(
                ['if path "/a" then', 'if (path "/a" then bypass', "if path /a then ttl 5"]
            )
        )
    for path in ("/img/a", "/img/old/b", "/cart"):
        mine = random.choice([[], [], ["X-App: ios"]])
        do.fetch(get(path, *mine), ok(*random.choice([[MINUTE], [MINUTE], []])))
    do.copies()


@cases(12)
def messages(do, random):
    chunked = random.choice(
        [
            "4\r\nhats\r\nA\r\n and socks\r\n0\r\n\r\n",
            "2\r\nhi\r\n0\r\n\r\n",
            "9\r\nhi\r\n0\r\n\r\n",
        ]
    )
    headers = [MINUTE, "Transfer-Encoding: chunked", "Keep-Alive: 5", "X-Shelf:  1 ", "x-shelf: 2"]
    do.fetch(
        random.choice(
            ["GET /a\nHost: x\n\n", "GET /a HTTP/1.1\nAccept: */*\n\n", get("/a", "Oops")]
        ),
        ok(),
    )
    do.fetch(get("/a", "Accept: a", "Accept: b", "Accept-Encoding: br"), ok(*headers, body=chunked))
    do.headers()
    do.forwarded()


PAGE_PARTS = [
    '<include src="/menu"/>',
    '<include src="/gone" alt="/price"/>',
    '[<include src="/gone"/>]',
    '<try>a<include src="/gone"/><except>b<include src="/price"/></except></try>',
    "<when test=\"header cookie and path '/a'\">Hi $(cookie user)</when><otherwise>Sign in</otherwise>",
    "<remove>old $(query q)</remove><b>$(query q)</b>",
    "$(header accept-language)",
]


@cases(1, "public")
def other_jobs(do, random):
    do.fetch(get("/price"), ok(MINUTE, body="9.99"))
    do.assemble(get(), 'Now <include src="/price"/>')
    do.server("one", 1)
    do.probe("one", True)
    do.route("ann")
    do.admit("ann", "GET")


@cases(28, "native")
def pages(do, random):
    do.fetch(get("/price"), ok(MINUTE, body="9.99"))
    do.fetch(get("/menu"), ok("Cache-Control: max-age=600", body='Menu <include src="/price"/>'))
    do.wait(random.choice([5, 5, 90]))
    request = random.choice(
        [get(), get("/a?q=<hats>", "Cookie: id=4; user=Ann"), get("/b?q=x", "Accept-Language: fr")]
    )
    end = random.choice(["</when>", "<remove>"]) if random.random() < 0.1 else ""
    do.assemble(request, " ".join(random.sample(PAGE_PARTS, 2)) + end)


@cases(20)
def servers(do, random):
    do.server("one")
    do.server("two", 2)
    for visitor in random.choices(["ann", "bo", "cy"], k=5):
        do.route(visitor)
        if random.random() < 0.3:
            do.wait(random.choice([20, 30]))


@cases(14)
def bad_health(do, random):
    names = ["one", "two"][: random.randint(1, 2)]
    for name in names:
        do.server(name, 1)
    for number in range(6):
        do.probe("one", number > 2 and random.random() < 0.7)
        if number % 2:
            do.route(f"visitor{number}")


@cases(20)
def bursts(do, random):
    for method in random.choices(["GET", "POST"], k=random.randint(3, 7)):
        do.admit("ann", method)
    do.wait(random.choice([10, 15, 25, 60]))
    do.admit("ann", "GET")
    do.admit("ann", "POST")
