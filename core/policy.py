"""What it takes to play one seat."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

Action: TypeAlias = str | Mapping[str, Any] | Sequence[Any]
"""One turn: a tool call or a list of them, as Python values or JSON text."""

Info: TypeAlias = dict[str, Any]
ToolSchema: TypeAlias = dict[str, Any]


@runtime_checkable
class Policy(Protocol):
    """One seat's player for one episode."""

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Choose this turn's action. It is called only while the seat is active."""

    def fork(self) -> "Policy":
        """An independent copy with the same memory."""


def call(name: str, /, **arguments: object) -> dict[str, Any]:
    """A tool call: `call("bash", command="ls")`."""
    return {"name": name, "arguments": arguments}
