CHUNKED = "Transfer-Encoding: chunked"
TEXT = "the quick brown fox jumps over the lazy dog and runs far, far away from it"


def head(*lines, first="GET /a HTTP/1.1", host=True):
    return "\r\n".join([first, *["Host: shop"] * host, *lines, "", ""])


def answer(do, status=200):
    do.respond(status, [["Content-Length", "2"]])
    do.write("ok")
    do.finish()


@cases(1, "public")
def first_steps(do, random):
    do.receive(
        head("Cookie: id=7", "Content-Length: 3", first="POST /sale?till=2 HTTP/1.1") + "a=1"
    )
    do.path()
    do.query()
    do.cookies()
    do.form()
    answer(do)
    do.wait(1)
    do.receive(head(first="get / HTTP/1.1"))
    do.hang_up()
    do.is_open()


@cases(110, "native")
def heads(do, random):
    extras = [f"X-{n}: {n}" for n in range(random.choice([6, 8, 10]))]
    text = random.choice(
        [
            head("X-Till:  7 ").replace("\r\n", "\n"),
            "\r\n" + head(),
            head("X-Note: one", "  two"),
            head("X-Till : 7"),
            head("Accept: a", "X-Till: 7", "Accept: b"),
            head("X-Till: 7", host=False),
            head(first="GET /a HTTP/1.0", host=False),
            head(
                "Content-Length: 0",
                first=f"{random.choice(['PUT', 'DELETE', 'PATCH', 'TRACE', 'post'])} /a HTTP/1.1",
            ),
            head(first="GET http://shop/a?b=1 HTTP/1.1"),
            head(first=f"GET /{'x' * random.choice([31, 40, 55, 70])} HTTP/1.1"),
            head(*extras),
            head(first="POST /a HTTP/1.1"),
            random.choice([head(first="GET /a"), head("no colon"), head("Content-Length: two")]),
        ]
    )
    cut = random.randint(3, len(text) - 1)
    do.receive(text[:cut])
    do.receive(text[cut:])


@cases(46)
def bodies(do, random):
    body = TEXT[: random.choice([5, 11, 30, 50, 70])]
    chunks = f"3;x=1\r\n{body[:3]}\r\n{len(body) - 3:X}\r\n{body[3:]}\r\n0\r\n{random.choice(['', 'X-Sum: 9' + chr(13) + chr(10)])}\r\n"
    short = "2\r\nhi\r\n0\r\n\r\n"
    start, rest = random.choice(
        [
            (head(f"Content-Length: {len(body)}", first="POST /a HTTP/1.1"), body),
            (head(CHUNKED, first="POST /a HTTP/1.1"), chunks),
            (head(CHUNKED, first="POST /a HTTP/1.1"), chunks),
            (head(CHUNKED, "Content-Length: 4", first="POST /a HTTP/1.1"), short),
            (head("Content-Length: 5"), body[:5]),
            (head("Expect: 100-continue", "Content-Length: 5", first="POST /a HTTP/1.1"), body[:5]),
        ]
    )
    cut = random.randint(0, 4)
    do.receive(start + rest[:cut])
    do.receive(rest[cut:])


@cases(64, "native")
def answering(do, random):
    method, version = (
        random.choice(["GET", "GET", "GET", "HEAD"]),
        random.choice(["1.1", "1.1", "1.0"]),
    )
    lines = random.choice([[], [], ["Connection: close"], ["Connection: keep-alive"]])
    do.receive(head(*lines, first=f"{method} /a HTTP/{version}"))
    status, body = random.choice([200, 200, 204, 404, 500]), TEXT[: random.choice([11, 26])]
    length = random.choice([[], [["content-length", str(len(body))]]]) if status != 204 else []
    do.respond(status, [["x-TILL", "7"], *length])
    do.write(body)
    do.finish()
    do.is_open()


@cases(14)
def in_a_row(do, random):
    do.receive("".join(head(first=f"GET /{random.randint(1, 99)} HTTP/1.1") for _ in range(4)))
    for _ in range(random.randint(2, 3)):
        answer(do)
        do.receive("")


@cases(24)
def silences(do, random):
    whole = head("Content-Length: 9", first="POST /a HTTP/1.1") + TEXT[:9]
    do.receive(whole[: random.choice([0, 8, len(whole) - 4, len(whole) - 2, len(whole)])])
    do.wait(random.choice([10, 30, 45, 60])) if random.random() < 0.6 else do.hang_up()
    do.is_open()


@cases(32)
def taking_apart(do, random):
    target = random.choice(["/a//b/../c", "/a%20b/./c", "/a"]) + random.choice(
        ["?x=1&x=2", "?q=a+b%21&all", ""]
    )
    cookie = random.choice(['id="7"; to=a%20b', "id=1; id=2"])
    do.receive(
        head(f"Cookie: {cookie}", "Content-Length: 11", first=f"POST {target} HTTP/1.1")
        + "n=1&n=2+3&z"
    )
    for ask in random.sample([do.path, do.query, do.cookies, do.form], 2):
        ask()


@cases(6)
def small_letters(do, random):
    do.receive(head(first=f"{random.choice(['get', 'head'])} /{random.randint(1, 99)} HTTP/1.1"))
    do.is_open()


ACCEPTS = [
    "text/*;q=0.5, application/json;q=0.5",
    "application/json, text/html",
    "*/*;q=0.1, text/html;q=0",
    "image/png",
    "text/csv;q=0.9, text/*;q=0.2",
]
LOGINS = [
    "Basic QW5uOnNlY3JldA==",
    "Basic QW5uOnNlY3JldA",
    "Basic dGlsbDc=",
    "Basic Qm86YTpi",
    "Bearer QW5u",
    "Basic !!",
]
UPLOADED = [
    *(
        'name="item"\r\n\r\nsocks',
        'name="item"\r\n\r\nhats\r\nand caps',
        'name="log"; filename=""\r\n\r\n',
    ),
    'name="log"; filename="C:\\till\\day.txt"\r\nContent-Type: text/plain\r\n\r\nsold 4 --X',
]
ROUTES = [
    "GET /items/:id",
    "GET /items/new",
    "POST /items",
    "GET /files/*rest",
    "PUT /items/:id",
    "GET /:shop/new",
]


def uploaded(parts, end="--X--\r\n"):
    return "".join(f"--X\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + end


@cases(1, "public")
def helping(do, random):
    do.choose("text/html", ["text/html"])
    do.ranges("bytes=0-4", 20)
    do.login("Basic Ym86eA==")
    do.upload("X", uploaded(UPLOADED[:1]))
    do.dispatch(ROUTES[:1], "GET", "/items/7")


@cases(12, "native")
def choosing(do, random):
    for accept in random.sample(ACCEPTS, 2):
        do.choose(
            accept,
            random.sample(["text/html", "text/csv", "application/json"], random.randint(2, 3)),
        )


@cases(12)
def parts_of_files(do, random):
    for _ in range(2):
        do.ranges(
            "bytes="
            + ",".join(
                random.sample(["0-4", "5-9", "3-6", "-3", "12-", "40-", "11-11", "15-99"], 3)
            ),
            20,
        )
    if random.random() < 0.3:
        do.ranges(random.choice(["bytes=5-2", "lines=1-2"]), 20)


@cases(10)
def logging_in(do, random):
    for header in random.sample(LOGINS, 2):
        do.login(header)


@cases(12)
def uploading(do, random):
    do.upload("X", uploaded(random.sample(UPLOADED, 3)))
    do.upload(
        "X",
        random.choice(
            [uploaded(UPLOADED[:1], ""), uploaded(["size=1\r\n\r\nx"]), uploaded(UPLOADED[1:2])]
        ),
    )


@cases(16)
def routing(do, random):
    routes = random.sample(ROUTES, 5)
    for path in random.sample(
        ["/items/new", "/items/7/", "/items", "/files/a/b", "/files", "/items/new"], 2
    ):
        do.dispatch(routes, random.choice(["GET", "GET", "HEAD", "PUT"]), path)
