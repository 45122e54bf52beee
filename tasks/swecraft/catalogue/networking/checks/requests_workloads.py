"""requests preparing, sending and streaming."""

import requests
import wire
from idna import uts46data  # noqa: F401  Imported at first use, which is start-up cost.


def session():
    opened = requests.Session()
    opened.trust_env = False
    return opened


def workload_prepare_crawl(rng):
    urls = [
        f"https://{wire.international_host(rng)}{wire.path(rng)}?q={wire.token(rng, 12)}"
        for _ in range(50)
    ]
    return [requests.Request("GET", url).prepare().url for url in urls]


def workload_stream_events(rng):
    replies = [wire.chunked_reply(wire.events(rng, 100), repeats=20)]
    with wire.serving(replies) as server, session() as api:
        reply = api.get(f"http://api.example{wire.path(rng)}", stream=True)
        return b"".join(reply.iter_content(None)), server.sent


def workload_download(rng):
    body = rng.randbytes(1000) * 1000
    replies = [wire.http1_response([("content-length", len(body))], body)]
    with wire.serving(replies) as server, session() as api:
        reply = api.get(f"http://files.example{wire.path(rng)}", stream=True)
        return b"".join(reply.iter_content(1024)) == body, server.sent
