"""Downloads that are checked against a hash before the cache holds them."""

import base64
import hashlib
import http.client
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path

from teamgym import cache
from teamgym.errors import InfrastructureError

_ATTEMPTS = 3


def get(url: str, accept: str = "*/*") -> tuple[bytes, str]:
    """The body at `url`, and the address it came from in the end. Raises `LookupError` on a 404."""
    parts = urllib.parse.urlsplit(url)
    public = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()
    request = urllib.request.Request(public, headers={"Accept": accept, "User-Agent": "teamgym"})
    if parts.username:
        secret = urllib.parse.unquote(f"{parts.username}:{parts.password or ''}").encode()
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(secret).decode()}"
        )
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt * 0.5)
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return response.read(), url if response.url == public else response.url
        except urllib.error.HTTPError as error:
            if error.code == 404:
                raise LookupError(public) from None
            problem: Exception = error
            if error.code < 500 and error.code != 429:
                break
        except (OSError, http.client.HTTPException) as error:
            problem = error
    raise InfrastructureError(
        f"Cannot download {public}: {problem}. Check the network, or set TEAMGYM_INDEX_URL to a "
        "mirror. The cache is unchanged."
    )


def fetch(label: str, sha256: str, locate: Callable[[], str]) -> bytes:
    """The file with this hash, from the cache or else from the address that `locate` gives."""

    def build(folder: Path) -> None:
        try:
            data, _ = get(locate())
        except LookupError as error:
            raise InfrastructureError(f"Cannot download {label}: {error} is not found.") from None
        found = hashlib.sha256(data).hexdigest()
        if found != sha256:
            raise InfrastructureError(
                f"The download of {label} has SHA-256 {found}, but {sha256} is pinned. "
                "It was discarded. Check the manifest's hash and the package index."
            )
        (folder / "file").write_bytes(data)

    return (cache.entry("download", sha256, build) / "file").read_bytes()
