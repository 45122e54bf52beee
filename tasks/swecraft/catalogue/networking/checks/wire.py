"""A scripted server behind the socket API, so that real HTTP clients run offline."""

import base64
import contextlib
import io
import os
import socket
from unittest import mock

# Connection pools poll idle sockets, and drop those that are readable. This one never is.
_SILENT, _ = os.pipe()

WORDS = [
    "orders",
    "users",
    "invoices",
    "search",
    "reports",
    "images",
    "billing",
    "tokens",
    "events",
    "archive",
]
DOMAINS = ["bücher", "例え", "münchen-reisen", "παράδειγμα", "пример", "café-noir", "smørrebrød"]


class Connection:
    """Hands out one scripted reply per read, and keeps what the client sent."""

    def __init__(self, replies):
        self.replies = iter(replies)
        self.sent = bytearray()

    def send(self, data):
        self.sent += data
        return len(data)

    sendall = send

    def recv(self, size):
        return next(self.replies, b"")

    def makefile(self, mode):
        return io.BytesIO(next(self.replies))

    def fileno(self):
        return _SILENT

    def _ignore(self, *arguments):
        pass

    bind = close = connect = setsockopt = settimeout = _ignore


@contextlib.contextmanager
def serving(replies):
    connection = Connection(replies)
    address = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", 80))]
    with (
        mock.patch("socket.socket", lambda *_: connection),
        mock.patch("socket.getaddrinfo", lambda *_: address),
    ):
        yield connection


def token(rng, length):
    return base64.urlsafe_b64encode(rng.randbytes(length))[:length].decode()


def path(rng):
    return f"/v2/{rng.choice(WORDS)}/{rng.randrange(10**6)}/{rng.choice(WORDS)}"


def international_host(rng):
    return f"{rng.choice(WORDS)}{rng.randrange(100)}.{rng.choice(DOMAINS)}.example"


def browser_headers(rng):
    return [
        (b"origin", b"https://app.example"),
        (b"user-agent", b"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"),
        (b"accept", b"*/*"),
        (b"accept-language", b"en-GB,en;q=0.5"),
        (b"accept-encoding", b"gzip, deflate, br, zstd"),
        (b"cache-control", b"no-cache"),
        (b"pragma", b"no-cache"),
        (b"sec-fetch-dest", b"empty"),
        (b"sec-fetch-site", b"same-site"),
        (b"cookie", f"session={token(rng, 48)}".encode()),
    ]


def api_headers(rng, length):
    """The headers of a typical JSON API's response."""
    return [
        ("content-type", "application/json; charset=utf-8"),
        ("content-length", str(length)),
        ("date", f"Tue, 04 Mar 2025 10:{rng.randrange(60):02}:{rng.randrange(60):02} GMT"),
        ("cache-control", "private, max-age=60"),
        ("vary", "Accept, Authorization"),
        ("etag", f'W/"{token(rng, 32)}"'),
        ("x-request-id", token(rng, 36)),
        ("x-ratelimit-remaining", str(rng.randrange(5000))),
        ("strict-transport-security", "max-age=31536000; includeSubDomains"),
    ]


def http1_response(headers, body, status="200 OK"):
    head = "".join(f"{name}: {value}\r\n" for name, value in headers)
    return f"HTTP/1.1 {status}\r\n{head}\r\n".encode() + body


def json_reply(rng):
    body = f'{{"id": {rng.randrange(10**6)}, "name": "{token(rng, 20)}"}}'.encode()
    return http1_response(api_headers(rng, len(body)), body)


def chunked_reply(chunks, repeats=1):
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    headers = [("content-type", "application/x-ndjson"), ("transfer-encoding", "chunked")]
    return http1_response(headers, body * repeats + b"0\r\n\r\n")


def events(rng, count):
    return [b'{"seq": %d, "value": %d}\n' % (index, rng.getrandbits(32)) for index in range(count)]
