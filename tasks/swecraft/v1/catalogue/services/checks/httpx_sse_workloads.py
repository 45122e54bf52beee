"""Reading a model's reply as server-sent events, over HTTP/1.1 and HTTP/2."""

import httpx
import inputs
import wire
from httpx_sse import connect_sse

CONTEXT = httpx.create_ssl_context(verify=False)
HEADERS = [("content-type", "text/event-stream")]


def events(rng, count):
    return [b'data: {"delta": "%s"}\n\n' % inputs.word(rng).encode() for _ in range(count)]


def listen(rng, replies, **protocol):
    transport = httpx.HTTPTransport(verify=CONTEXT, **protocol)
    url, prompt = f"http://api.example{inputs.path(rng)}", {"prompt": inputs.sentence(rng)}
    with (
        wire.serving(replies) as server,
        httpx.Client(transport=transport) as api,
        connect_sse(api, "POST", url, json=prompt) as source,
    ):
        return [event.data for event in source.iter_sse()], server.sent


def workload_http1_events(rng):
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in events(rng, 100))
    headers = [*HEADERS, ("transfer-encoding", "chunked")]
    return listen(rng, [wire.http1_response(headers, body + b"0\r\n\r\n")])


def workload_http2_events(rng):
    replies = wire.http2_replies([(HEADERS, events(rng, 70))])
    return listen(rng, replies, http1=False, http2=True)
