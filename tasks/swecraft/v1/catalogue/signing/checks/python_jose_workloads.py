"""python-jose signing and checking tokens with its pure-Python backends."""

import ecdsa
import inputs
from jose import jwk, jws


def key(rng):
    return ecdsa.SigningKey.from_secret_exponent(1 + rng.getrandbits(250), ecdsa.NIST256p)


def workload_verify_token(rng):
    private, message = key(rng), inputs.sentence(rng).encode()
    public = jwk.construct(private.verifying_key, "ES256")
    signature = private.sign_deterministic(message, hashfunc=public.hash_alg)
    return signature, public.verify(message, signature)


def workload_publish_keys(rng):
    keys = [jwk.construct(key(rng), "ES256").public_key() for _ in range(3)]
    return [(each.to_dict(), each.to_pem()) for each in keys]


def workload_read_rsa_keys(rng):
    seen = []
    for _ in range(6):
        modulus = jws.base64url_encode(b"\xc1" + rng.randbytes(254) + b"\x01").decode()
        pem = jwk.construct({"kty": "RSA", "n": modulus, "e": "AQAB"}, "RS256").to_pem()
        seen.append(jwk.construct(pem, "RS256").to_dict())
    return seen
