"""A scripted server behind the socket API, so that real HTTP clients run offline."""

import contextlib
import io
import os
import socket
import struct

import inputs

# Connection pools poll idle sockets, and drop those that are readable. This one never is.
_SILENT, _ = os.pipe()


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
    real = socket.socket, socket.getaddrinfo
    socket.socket, socket.getaddrinfo = lambda *_: connection, lambda *_: address
    try:
        yield connection
    finally:
        socket.socket, socket.getaddrinfo = real


def browser_headers(rng):
    version = 140 - inputs.rank(rng, 5)
    return [
        (b"origin", b"https://app.example"),
        (b"user-agent", b"Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/%d.0" % version),
        (b"accept", b"*/*"),
        (b"accept-language", b"en-GB,en;q=0.5"),
        (b"accept-encoding", b"gzip, deflate, br, zstd"),
        (b"cache-control", b"no-cache"),
        (b"pragma", b"no-cache"),
        (b"sec-fetch-dest", b"empty"),
        (b"sec-fetch-site", b"same-site"),
        (b"cookie", f"session={inputs.token(rng, 48)}".encode()),
    ]


def api_headers(rng, length):
    """The headers of a typical JSON API's response."""
    return [
        ("content-type", "application/json; charset=utf-8"),
        ("content-length", str(length)),
        ("date", f"Tue, 04 Mar 2025 10:{rng.randrange(60):02}:{rng.randrange(60):02} GMT"),
        ("cache-control", "private, max-age=60"),
        ("vary", "Accept, Authorization"),
        ("etag", f'W/"{inputs.token(rng, 32)}"'),
        ("x-request-id", inputs.token(rng, 36)),
        ("x-ratelimit-remaining", str(rng.randrange(5000))),
        ("strict-transport-security", "max-age=31536000; includeSubDomains"),
    ]


def http1_response(headers, body, status="200 OK"):
    head = "".join(f"{name}: {value}\r\n" for name, value in headers)
    return f"HTTP/1.1 {status}\r\n{head}\r\n".encode() + body


def json_reply(rng):
    body = f'{{"id": {rng.randrange(10**6)}, "name": "{inputs.token(rng, 20)}"}}'.encode()
    return http1_response(api_headers(rng, len(body)), body)


def chunked_reply(chunks, repeats=1):
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    headers = [("content-type", "application/x-ndjson"), ("transfer-encoding", "chunked")]
    return http1_response(headers, body * repeats + b"0\r\n\r\n")


def events(rng, count):
    return [b'{"seq": %d, "value": %d}\n' % (index, rng.getrandbits(32)) for index in range(count)]


def http2_replies(responses):
    """The frames of each (headers, chunks). They are made here, so as to cost no package's time."""
    yield frame(4, 0, 0, struct.pack("!HI", 3, 100))  # SETTINGS, with a limit on streams.
    for index, (headers, chunks) in enumerate(responses):
        stream = 2 * index + 1
        fields = (b"\0" + _huffman(name) + _huffman(value) for name, value in headers)
        frames = [frame(1, 4, stream, b"\x88" + b"".join(fields))]  # HEADERS, with status 200.
        frames += [frame(0, 0, stream, chunk) for chunk in chunks]
        yield b"".join(frames) + frame(0, 1, stream, b"")


def frame(kind, flags, stream, body):
    return struct.pack("!IBI", len(body) << 8 | kind, flags, stream) + body


def _huffman(text):
    bits = text.translate(_BITS)
    bits += "1" * (-len(bits) % 8)
    return bytes([0x80 | len(bits) // 8]) + int(bits, 2).to_bytes(len(bits) // 8, "big")


def _canonical_codes(lengths):
    codes, code, previous = {}, 0, 0
    for length, characters in lengths.items():
        code <<= length - previous
        for character in sorted(characters):
            codes[ord(character)] = format(code, f"0{length}b")
            code += 1
        previous = length
    return codes


# HPACK's code (RFC 7541) is canonical, so the lengths give it. These are its shortest words.
_BITS = _canonical_codes(
    {
        5: "012aceiost",
        6: " %-./3456789=A_bdfghlmnpru",
        7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
        8: "&*,;XZ",
        10: '!"()?',
    }
)
