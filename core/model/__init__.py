"""The one client for chat models. It speaks Chat Completions, Responses and Anthropic's Messages.

Callers always use the Chat Completions format, and a module for each API translates.
"""

from teamgym.model.client import ChatModel
from teamgym.model.records import CHARS_PER_TOKEN, Message, Metered, Reply, Usage, size
from teamgym.model.redaction import without_secrets
from teamgym.model.refusals import ContextOverflowError, ImagesRefusedError, RequestRefusedError

__all__ = [
    "CHARS_PER_TOKEN",
    "ChatModel",
    "ContextOverflowError",
    "ImagesRefusedError",
    "Message",
    "Metered",
    "Reply",
    "RequestRefusedError",
    "Usage",
    "size",
    "without_secrets",
]
