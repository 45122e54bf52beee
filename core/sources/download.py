"""Downloads that are checked against a hash before the cache holds them."""

import hashlib
import logging
import ssl
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from teamgym import cache
from teamgym.errors import InfrastructureError

if TYPE_CHECKING:
    import requests

_log = logging.getLogger(__name__)
_ATTEMPTS = 3
_LONGEST_WAIT = 120
"""Seconds, whatever a server's Retry-After asks for."""


def get(url: str, accept: str = "*/*") -> tuple[bytes, str]:
    """Download `url`, with the credentials that it holds or that `.netrc` has for its host.

    Returns:
        The body, and the address that it came from after any redirects.

    Raises:
        LookupError: The server answered 404.
        InfrastructureError: Any other failure. A passing one is tried again first.
    """
    # These are slow to import, and a warm cache never needs them.
    import requests
    import urllib3

    shown = without_credentials(url)
    _log.info("Downloading %s", shown)
    # The body is taken undecoded, since some servers label a .tar.gz as gzip-encoded.
    headers = {"Accept": accept, "Accept-Encoding": "identity", "User-Agent": "teamgym"}
    with _session() as session:
        for _ in range(_ATTEMPTS):
            try:
                with session.get(url, headers=headers, timeout=60, stream=True) as response:
                    if response.status_code == 404:
                        raise LookupError(shown)
                    if response.ok:
                        return response.raw.read(), response.url
                    problem = f"HTTP {response.status_code} {response.reason}"
                    break
            except requests.RequestException as error:
                problem = str(error).replace(url, shown)
                break
            except urllib3.exceptions.HTTPError as error:  # The body was cut short.
                problem = str(error)
    raise InfrastructureError(
        f"Cannot download {shown}: {problem}. Check the network, or set TEAMGYM_INDEX_URL to a "
        "mirror. The cache is unchanged."
    )


def without_credentials(url: str) -> str:
    """`url` as it may be shown in a message."""
    parts = urllib.parse.urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def fetch(label: str, sha256: str, locate: Callable[[], str]) -> bytes:
    """The file with a given hash, from the cache or else downloaded into it.

    Args:
        label: What to call the file in errors.
        sha256: Its hash.
        locate: Gives its address. It is called only if the cache lacks the file.

    Raises:
        InfrastructureError: The download failed, or has another hash.
    """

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


def _session() -> "requests.Session":
    """A session that retries failed connections and busy servers, as late as those ask."""
    import requests.adapters
    import urllib3

    class Retry(urllib3.Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            return min(super().parse_retry_after(retry_after), _LONGEST_WAIT)

    retry = Retry(
        total=_ATTEMPTS - 1,
        backoff_factor=0.5,
        status_forcelist=(429, *range(500, 600)),
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    # The system's certificates include a company's own. Without any, requests brings its bundle.
    session.verify = ssl.get_default_verify_paths().cafile or True
    return session
