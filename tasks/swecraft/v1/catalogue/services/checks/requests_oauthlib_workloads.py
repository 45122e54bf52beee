"""Signing requests with OAuth 1, and calling an API with OAuth 2."""

import inputs
import requests
import wire
from requests_oauthlib import OAuth1, OAuth2Session


def workload_sign(rng):
    signed = []
    for _ in range(8):
        keys = [inputs.token(rng, 24) for _ in range(4)]
        auth = OAuth1(*keys, nonce=inputs.token(rng, 16), timestamp=str(rng.getrandbits(30)))
        url = f"https://{inputs.international_host(rng)}{inputs.path(rng)}"
        form = {inputs.word(rng): inputs.sentence(rng, 4) for _ in range(3)}
        request = requests.Request("POST", url, data=form, auth=auth).prepare()
        signed.append(request.headers["Authorization"])
    return signed


def workload_authorise(rng):
    seen = []
    for _ in range(12):
        scopes = [inputs.name(rng, ":") for _ in range(3)]
        session = OAuth2Session(inputs.token(rng, 20), scope=scopes, redirect_uri=inputs.link(rng))
        seen.append(session.authorization_url(inputs.link(rng), state=inputs.token(rng, 30)))
    return seen


def workload_fetch(rng):
    replies = [wire.json_reply(rng) for _ in range(5)]
    with wire.serving(replies) as server, requests.Session() as api:
        api.trust_env = False
        api.auth = OAuth1(inputs.token(rng, 24), "secret", nonce="1", timestamp="1700000000")
        return [api.get(f"http://api.example{inputs.path(rng)}").text for _ in replies], server.sent
