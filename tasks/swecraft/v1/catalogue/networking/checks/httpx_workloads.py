"""httpx as an API client, over HTTP/1.1 and HTTP/2."""

import httpx
import inputs
import wire

CONTEXT = httpx.create_ssl_context(verify=False)


def http2_client(**options):
    transport = httpx.HTTPTransport(verify=CONTEXT, http1=False, http2=True)
    return httpx.Client(base_url="http://api.example", transport=transport, **options)


def workload_http2_api(rng):
    bodies = [b"".join(wire.events(rng, 3)) for _ in range(6)]
    replies = wire.http2_replies((wire.api_headers(rng, len(body)), [body]) for body in bodies)
    login = {"authorization": f"Bearer {inputs.token(rng, 300)}"}
    with wire.serving(replies) as server, http2_client(headers=login) as api:
        seen = [
            api.get(inputs.path(rng), headers={"x-trace": inputs.token(rng, 32)}) for _ in bodies
        ]
    return [(reply.headers.raw, reply.content) for reply in seen], server.sent


def workload_http2_stream(rng):
    headers = [("content-type", "application/x-ndjson")]
    with (
        wire.serving(wire.http2_replies([(headers, wire.events(rng, 100))])) as server,
        http2_client() as api,
        api.stream("GET", inputs.path(rng)) as reply,
    ):
        return list(reply.iter_raw()), server.sent


def workload_http2_upload(rng):
    replies = wire.http2_replies([(wire.api_headers(rng, 2), [b"{}"])])
    with wire.serving(replies) as server, http2_client() as api:
        reply = api.post(inputs.path(rng), content=iter(wire.events(rng, 120)))
    return reply.status_code, server.sent


def workload_http1_proxy(rng):
    """What a reverse proxy does: stream requests straight to the transport."""
    replies, seen = [wire.json_reply(rng) for _ in range(8)], []
    upstream = httpx.URL(f"http://api.example{inputs.path(rng)}")
    with wire.serving(replies) as server, httpx.HTTPTransport(verify=CONTEXT) as transport:
        for _ in replies:
            upload = iter([rng.randbytes(16) for _ in range(4)])
            headers = wire.browser_headers(rng)
            request = httpx.Request("POST", upstream, headers=headers, content=upload)
            reply = transport.handle_request(request)
            seen.append((reply.headers.raw, reply.read()))
    return seen, server.sent


def workload_http1_stream(rng):
    replies = [wire.chunked_reply(wire.events(rng, 200))]
    with wire.serving(replies) as server, httpx.HTTPTransport(verify=CONTEXT) as transport:
        request = httpx.Request("GET", f"http://api.example{inputs.path(rng)}")
        return list(transport.handle_request(request).stream), server.sent


def workload_international_urls(rng):
    urls = [httpx.URL(f"https://{inputs.international_host(rng)}/") for _ in range(30)]
    return [(str(url), url.host) for url in urls]
