"""wsproto's opening handshake, from both ends."""

import base64
from unittest import mock

import wire
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, RejectConnection, RejectData, Request

UPGRADE = (
    b"Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n"
)


def knock(rng):
    client, server = WSConnection(ConnectionType.CLIENT), WSConnection(ConnectionType.SERVER)
    headers = wire.browser_headers(rng)
    request = Request("chat.example", wire.path(rng), extra_headers=headers, subprotocols=["chat"])
    server.receive_data(client.send(request))
    (received,) = server.events()
    return client, server, (received.target, received.subprotocols, dict(received.extra_headers))


def knocks(rng, count):
    with mock.patch("os.urandom", rng.randbytes):  # The handshake's nonce.
        return [knock(rng) for _ in range(count)]


def workload_accept(rng):
    """A server taking browsers' connections, whose requests arrive in pieces."""
    seen = []
    for _ in range(60):
        server = WSConnection(ConnectionType.SERVER)
        server.receive_data(f"GET {wire.path(rng)} HTTP/1.1\r\nHost: chat.example\r\n".encode())
        server.receive_data(b"".join(b"%s: %s\r\n" % pair for pair in wire.browser_headers(rng)))
        server.receive_data(UPGRADE % base64.b64encode(rng.randbytes(16)))
        (request,) = server.events()
        seen.append((request.target, server.send(AcceptConnection())))
    return seen


def workload_reject(rng):
    seen = []
    for client, server, request in knocks(rng, 25):
        refusal = RejectConnection(429, [(b"retry-after", b"%d" % rng.randrange(60))], True)
        client.receive_data(server.send(refusal) + server.send(RejectData(b"Slow down")))
        seen.append((request, list(client.events())))
    return seen
