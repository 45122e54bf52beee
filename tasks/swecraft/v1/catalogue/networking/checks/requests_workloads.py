"""requests preparing, sending and streaming."""

import inputs
import requests
import wire


def session():
    opened = requests.Session()
    opened.trust_env = False
    return opened


def workload_prepare_crawl(rng):
    urls = [
        f"https://{inputs.foreign_word(rng)}.{inputs.international_host(rng)}/{inputs.word(rng)}"
        f"?signature={inputs.token(rng, 200)}"
        for _ in range(15)
    ]
    return [requests.Request("GET", url).prepare().url for url in urls]


def workload_stream_events(rng):
    replies = [wire.chunked_reply(wire.events(rng, 40), repeats=20)]
    with wire.serving(replies) as server, session() as api:
        reply = api.get(f"http://api.example{inputs.path(rng)}", stream=True)
        return b"".join(reply.iter_content(None)), server.sent


def workload_download(rng):
    body = rng.randbytes(rng.randrange(900, 1100)) * 300
    replies = [wire.http1_response([("content-length", len(body))], body)]
    with wire.serving(replies) as server, session() as api:
        reply = api.get(f"http://files.example{inputs.path(rng)}", stream=True)
        return b"".join(reply.iter_content(1024)) == body, server.sent
