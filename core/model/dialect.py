"""How one model on one server needs its requests put, as learned from its refusals.

Nothing here knows a model's name. A request is first sent as the settings say, and changed only
when the server names what it won't take.
"""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from teamgym.model.records import Json, Message
from teamgym.policy import ToolSchema

ApiName: TypeAlias = Literal["chat", "responses", "messages"]

_NOT_TAKEN = re.compile(
    r"unsupported|not support|deprecated|not permitted|not allowed|unknown|unrecognized"
    r"|only be set to|only the default",
    re.IGNORECASE,
)
_USER_AFTER_TOOL = re.compile(r"role .?user.? after role .?tool", re.IGNORECASE)
_STANDARD_FIELDS = {"role", "content", "name", "tool_calls", "tool_call_id"}


@dataclass(frozen=True)
class Dialect:
    """The API to speak, and the departures from its usual form."""

    api: ApiName
    max_tokens_field: str = "max_tokens"
    """What Chat Completions calls the limit on a reply."""
    takes_temperature: bool = True
    refused_fields: frozenset[str] = frozenset()
    """Fields of its own messages that the server doesn't take back."""
    takes_user_after_tool: bool = True
    reasons: bool = True
    """Whether Responses may be asked for the model's encrypted reasoning."""


@dataclass(frozen=True)
class Prompt:
    """What is asked of a model, before it is put in any API's terms."""

    model: str
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]
    temperature: float | None
    max_tokens: int | None
    reasoning_effort: str | None
    logprobs: bool
    extra: Json


def adapted(dialect: Dialect, body: Json, refusal: str, *, may_switch: bool) -> Dialect:
    """The dialect that avoids a refusal, or the same one if the refusal suggests none.

    Args:
        dialect: The one in which the request was put.
        body: The request.
        refusal: The server's answer.
        may_switch: Whether another API may be chosen.
    """
    if dialect.api == "chat" and may_switch and "v1/responses" in refusal:
        return dataclasses.replace(dialect, api="responses")
    if _USER_AFTER_TOOL.search(refusal):
        return dataclasses.replace(dialect, takes_user_after_tool=False)
    if not _NOT_TAKEN.search(refusal):
        return dialect
    if "max_tokens" in body and "max_completion_tokens" in refusal:
        return dataclasses.replace(dialect, max_tokens_field="max_completion_tokens")
    if "include" in body and "encrypted" in refusal.lower():
        return dataclasses.replace(dialect, reasons=False)
    if "temperature" in body and "temperature" in refusal:
        return dataclasses.replace(dialect, takes_temperature=False)
    echoed = {field for message in body.get("messages", ()) for field in message}
    named = (echoed - _STANDARD_FIELDS) & set(re.findall(r"\w+", refusal))
    return dataclasses.replace(dialect, refused_fields=dialect.refused_fields | named)


def describe_change(old: Dialect, new: Dialect) -> str | None:
    """A warning for the user, if the change means that a setting or some thinking is lost."""
    if old.takes_temperature and not new.takes_temperature:
        return "takes no `temperature`, so it samples at its own"
    if fields := sorted(new.refused_fields - old.refused_fields):
        return f"doesn't take back its own {', '.join(fields)}, so histories go without"
    return None
