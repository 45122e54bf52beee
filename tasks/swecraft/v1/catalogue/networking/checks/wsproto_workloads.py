"""wsproto's opening handshake, from both ends."""

import base64
from unittest import mock

import inputs
import wire
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, RejectConnection, RejectData, Request

UPGRADE = (
    b"Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n"
)


def workload_accept(rng):
    """A server taking browsers' connections, whose requests arrive in pieces."""
    seen = []
    for _ in range(20):
        server = WSConnection(ConnectionType.SERVER)
        server.receive_data(f"GET {inputs.path(rng)} HTTP/1.1\r\nHost: chat.example\r\n".encode())
        server.receive_data(b"".join(b"%s: %s\r\n" % pair for pair in wire.browser_headers(rng)))
        server.receive_data(UPGRADE % base64.b64encode(rng.randbytes(16)))
        (request,) = server.events()
        seen.append((request.target, server.send(AcceptConnection())))
    return seen


def workload_reject(rng):
    seen = []
    with mock.patch("os.urandom", rng.randbytes):  # The handshake's nonce.
        for _ in range(10):
            client = WSConnection(ConnectionType.CLIENT)
            server = WSConnection(ConnectionType.SERVER)
            request = Request("chat.example", inputs.path(rng), [], wire.browser_headers(rng))
            server.receive_data(client.send(request))
            (received,) = server.events()
            refusal = RejectConnection(429, [(b"retry-after", b"%d" % rng.randrange(60))], True)
            client.receive_data(server.send(refusal) + server.send(RejectData(b"Slow down")))
            seen.append((received.target, dict(received.extra_headers), list(client.events())))
    return seen
