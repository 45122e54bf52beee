"""The ways in which a server refuses a request, and telling them apart."""

import re

from teamgym.errors import InfrastructureError

REFUSAL_STATUSES = (400, 413, 422)
"""The statuses that blame the request itself."""

# This need not know every server's words: the llm policy also tries a shorter prompt on a
# refusal that isn't recognised here.
_TOO_LONG = re.compile(
    r"context[ _-]?(length|size|window|limit)|maximum (model|sequence|allowed) length"
    r"|too many tokens|(prompt|input) is too long|input token count|`inputs` tokens",
    re.IGNORECASE,
)
_TOO_FAST = re.compile("rate.?limit|per minute", re.IGNORECASE)
_IMAGES = re.compile("image|multi-?modal|vision", re.IGNORECASE)


class ContextOverflowError(InfrastructureError):
    """The server refused a prompt as too long for its model."""


class RequestRefusedError(InfrastructureError):
    """The server refused something else in the request, so sending it again can't help."""


class ImagesRefusedError(RequestRefusedError):
    """The request had images, and the server's model takes none."""


def error_type(status: int, text: str, *, had_images: bool) -> type[InfrastructureError]:
    """The error to raise for a server's failure, given its HTTP status and its body."""
    refused = status in REFUSAL_STATUSES
    if refused and (status == 413 or _TOO_LONG.search(text)) and not _TOO_FAST.search(text):
        return ContextOverflowError
    # OpenRouter refuses images with 404, and llama.cpp with 500.
    if had_images and (refused or status in (404, 500)) and _IMAGES.search(text):
        return ImagesRefusedError
    return RequestRefusedError if refused else InfrastructureError
