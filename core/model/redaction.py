"""Keeping keys out of replies, errors and results."""

import os
import re

_SHORTEST_KEY = 8  # Local servers take stand-ins such as "x", which are no secret.


def redact(text: str, key: str) -> str:
    """`text` with `key` blanked out."""
    return text.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else text


def without_secrets(text: str) -> str:
    """`text`, less the value of each environment variable whose name suggests a secret."""
    for name, value in os.environ.items():
        if re.search("KEY|TOKEN|SECRET|PASSWORD", name):
            text = redact(text, value.strip())
    return text
