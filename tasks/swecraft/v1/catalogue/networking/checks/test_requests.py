"""requests' own tests of its transport need a live server, so these stand in for them."""

import gzip

import pytest
import requests
import wire
from requests_workloads import session

URLS = {
    "http://Bücher.example/ü?q=ü": "http://xn--bcher-kva.example/%C3%BC?q=%C3%BC",
    "http://straße.example:8080": "http://xn--strae-oqa.example:8080/",
    "http://a.example/b/../c%2f d": "http://a.example/c%2F%20d",
    "http://user@[::1]/#x": "http://user@[::1]/#x",
}


@pytest.mark.parametrize("url", URLS, ids=["umlaut", "sharp_s", "dots", "ipv6"])
def test_urls_are_normalised(url):
    assert requests.Request("GET", url).prepare().url == URLS[url]


@pytest.mark.parametrize(
    "host", ["☃.example", "-ü.example", "a.example:99999"], ids=["symbol", "hyphen", "port"]
)
def test_a_bad_host_is_refused(host):
    with pytest.raises(requests.exceptions.InvalidURL):
        requests.Request("GET", f"http://{host}/").prepare()


def test_a_compressed_body_is_decoded_in_pieces():
    body = gzip.compress(b"abcdefg" * 100)
    reply = wire.http1_response([("content-encoding", "gzip"), ("content-length", len(body))], body)
    with wire.serving([reply]), session() as api:
        pieces = list(api.get("http://a.example", stream=True).iter_content(64))
    assert b"".join(pieces) == b"abcdefg" * 100 and len(pieces[0]) == 64


@pytest.mark.parametrize(
    "header", [("content-length", 9), ("transfer-encoding", "chunked")], ids=["length", "chunks"]
)
def test_a_body_cut_short_is_an_error(header):
    with (
        wire.serving([wire.http1_response([header], b"short")]),
        session() as api,
        pytest.raises(requests.exceptions.ChunkedEncodingError),
    ):
        api.get("http://a.example")
