"""When agents act: in lock step, in real time, or in a virtual time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from teamgym.errors import TaskError, unknown

KINDS = ("steps", "wall", "tokens")
DEFAULT_COSTS = {"rate": 50.0, "command": 5.0, "other": 0.5}
"""Under `tokens`: the tokens generated in a second, the seconds that a command such as `bash`
takes, and the seconds that any other call takes."""


@dataclass(frozen=True)
class Clock:
    """A clock, as read from its name."""

    kind: str
    costs: tuple[tuple[str, float], ...] = ()
    """Where they differ from `DEFAULT_COSTS`. A tool's name gives that tool a cost of its own."""

    @classmethod
    def parse(cls, name: object) -> Self:
        """Read `steps`, `wall`, `tokens`, or `tokens` with costs, as in `tokens:rate=20,bash=2`.

        Raises:
            TaskError: It is none of those.
        """
        kind, colon, settings = str(name).partition(":")
        if kind not in KINDS:
            raise TaskError(unknown("clock", kind, KINDS))
        if not colon:
            return cls(kind)
        if kind != "tokens":
            raise TaskError(f"Only the clock tokens takes costs, not {kind}.")
        costs = dict(map(_cost, settings.split(",")))
        changed = [(key, cost) for key, cost in costs.items() if cost != DEFAULT_COSTS.get(key)]
        return cls(kind, tuple(sorted(changed)))

    def __str__(self) -> str:
        """Its name, which is the same for equal clocks."""
        costs = ",".join(f"{key}={cost}".removesuffix(".0") for key, cost in self.costs)
        return f"{self.kind}:{costs}" if costs else self.kind

    def check_tools(self, names: Iterable[str]) -> None:
        """Raise `TaskError` if it has a cost for a tool that is not among `names`."""
        known = {*DEFAULT_COSTS, *names}
        for key, _ in self.costs:
            if key not in known:
                raise TaskError(unknown("cost of the clock", key, known))

    def thinking_seconds(self, tokens: float) -> float:
        """The virtual time that generating `tokens` takes."""
        return tokens / dict(self.costs).get("rate", DEFAULT_COSTS["rate"])

    def tool_seconds(self, name: str, *, is_command: bool) -> float:
        """The virtual time that one call of a tool takes."""
        costs = DEFAULT_COSTS | dict(self.costs)
        if name in costs and name not in DEFAULT_COSTS:
            return costs[name]
        return costs["command" if is_command else "other"]


def _cost(setting: str) -> tuple[str, float]:
    key, _, text = setting.partition("=")
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if not 0.001 <= cost <= 1_000_000:
        raise TaskError(
            f"A cost of the clock is KEY=NUMBER, from 0.001 to 1000000, not {setting!r:.80}."
        )
    return key.strip(), cost
