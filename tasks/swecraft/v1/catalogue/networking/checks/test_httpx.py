"""httpx's own tests of its transports need a live server, so these stand in for them."""

import hpack
import httpx
import pytest
import wire
from httpx_workloads import http2_client


def client():
    return httpx.Client(base_url="http://api.example", trust_env=False, verify=False)


def test_http1_keeps_repeated_and_folded_headers():
    reply = b"HTTP/1.1 200 OK\r\nA: 1\r\na: 2\r\n 3\r\nContent-Length: 2\r\n\r\nhi"
    with wire.serving([reply[:20], reply[20:]]), client() as api:
        response = api.get("/")
    assert (response.headers.get_list("a"), response.text) == (["1", "2 3"], "hi")


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 200 OK\r\nBad Name: 1\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\naXX0\r\n\r\n",
    ],
    ids=["name", "two_lengths", "cut_short", "chunk_size", "chunk_end"],
)
def test_http1_refuses_a_malformed_response(reply):
    with wire.serving([reply]), client() as api, pytest.raises(httpx.RemoteProtocolError):
        api.get("/")


def test_http1_refuses_to_send_a_header_with_a_line_break():
    with wire.serving([]), client() as api, pytest.raises(httpx.LocalProtocolError):
        api.get("/", headers={"a": "1\r\nb: 2"})


def test_http2_carries_every_byte_value_in_a_header():
    value = bytes(range(33, 256))
    block = hpack.Encoder().encode([(":status", "200"), ("a", value)])
    frames = [wire.frame(1, 4, 1, block), wire.frame(0, 0, 1, b"one"), wire.frame(0, 1, 1, b"two")]
    with wire.serving([*wire.http2_replies([]), *frames]), http2_client() as api:
        response = api.get("/")
    assert (response.headers.raw, response.text) == ([(b"a", value)], "onetwo")


def test_header_compression_matches_rfc_7541():
    encoded = hpack.Encoder().encode([(":authority", "www.example.com")])
    assert encoded.hex() == "418cf1e3c2e5f23a6ba0ab90f4ff"
