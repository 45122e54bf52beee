"""httpx as an API client, over HTTP/1.1 and HTTP/2."""

import hpack
import httpcore
import httpcore._sync.http2  # noqa: F401
import httpx
import wire
from hyperframe.frame import DataFrame, HeadersFrame, SettingsFrame


def client(**options):
    return httpx.Client(base_url="http://api.example", trust_env=False, verify=False, **options)


def http2_replies(responses):
    encoder = hpack.Encoder()
    yield SettingsFrame(settings={SettingsFrame.MAX_CONCURRENT_STREAMS: 100}).serialize()
    for index, (headers, chunks) in enumerate(responses):
        stream = 2 * index + 1
        block = encoder.encode([(":status", "200"), *headers])
        frames = [HeadersFrame(stream, block, flags=["END_HEADERS"])]
        frames += [DataFrame(stream, chunk) for chunk in chunks]
        frames.append(DataFrame(stream, b"", flags=["END_STREAM"]))
        yield b"".join(frame.serialize() for frame in frames)


def workload_http2_api(rng):
    bodies = [b"".join(wire.events(rng, 3)) for _ in range(16)]
    replies = http2_replies((wire.api_headers(rng, len(body)), [body]) for body in bodies)
    login = {"authorization": f"Bearer {wire.token(rng, 120)}"}
    with wire.serving(replies) as server, client(http1=False, http2=True, headers=login) as api:
        seen = [api.get(wire.path(rng), headers={"x-trace": wire.token(rng, 32)}) for _ in bodies]
    return [(reply.headers.multi_items(), reply.text) for reply in seen], server.sent


def workload_http2_stream(rng):
    replies = http2_replies([([("content-type", "application/x-ndjson")], wire.events(rng, 200))])
    with (
        wire.serving(replies) as server,
        client(http1=False, http2=True) as api,
        api.stream("GET", wire.path(rng)) as reply,
    ):
        return list(reply.iter_raw()), server.sent


def workload_http2_upload(rng):
    replies = http2_replies([(wire.api_headers(rng, 2), [b"{}"])])
    with wire.serving(replies) as server, client(http1=False, http2=True) as api:
        reply = api.post(wire.path(rng), content=iter(wire.events(rng, 300)))
    return reply.status_code, server.sent


def workload_http1_proxy(rng):
    """What a reverse proxy does: stream requests straight to the transport."""
    replies, seen = [wire.json_reply(rng) for _ in range(16)], []
    upstream = httpx.URL(f"http://api.example{wire.path(rng)}")
    with wire.serving(replies) as server, httpx.HTTPTransport(verify=False) as transport:
        for _ in replies:
            upload = iter([rng.randbytes(16) for _ in range(4)])
            headers = wire.browser_headers(rng)
            request = httpx.Request("POST", upstream, headers=headers, content=upload)
            reply = transport.handle_request(request)
            seen.append((reply.headers.raw, reply.read()))
    return seen, server.sent


def workload_http1_stream(rng):
    replies = [wire.chunked_reply(wire.events(rng, 600))]
    with wire.serving(replies) as server, httpx.HTTPTransport(verify=False) as transport:
        request = httpx.Request("GET", f"http://api.example{wire.path(rng)}")
        return list(transport.handle_request(request).stream), server.sent


def workload_international_urls(rng):
    urls = [httpx.URL(f"https://{wire.international_host(rng)}{wire.path(rng)}") for _ in range(80)]
    return [(str(url), url.host) for url in urls]
