"""Imports pygit2, which fails to load on a machine with no certificates.

teamgym uses it for local repositories only, so any bundle will do while it loads.
"""

import importlib
import os
import ssl


def load() -> None:
    """Import pygit2. Call this before anything else does."""
    system = ssl.get_default_verify_paths()
    if system.cafile or system.capath:
        return
    import certifi

    previous = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = certifi.where()
    try:
        importlib.import_module("pygit2")
    finally:
        if previous is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = previous
