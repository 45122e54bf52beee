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
