"""What a package answered to calls from outside, and how two such records differ."""

import collections
import json
from dataclasses import dataclass, field
from typing import Any

import pydantic

from teamgym.schema import Model

_CUT = "..."


class CallOutcome(Model):
    """What came of making a call with one variant of its arguments."""

    input: str
    refusal_only: bool
    """Whether only a refusal must be kept. A number out of range often gives mere garbage."""
    value: Any = None
    raised: tuple[str, ...] = ()
    """The exception's class, and then its bases."""
    deliberate: bool = False
    """Whether a library's `raise` statement raised it."""


class ExaminedCall(Model):
    """One call from outside the package, made again with its arguments varied."""

    function: str
    number: int
    arguments: str
    """A hash of the texts and numbers in them."""
    stateful: bool
    outcomes: tuple[CallOutcome, ...]
    """Empty if one of them hung or ended the process."""
    shared: tuple[str, ...]
    """The kinds of changeable object that two of its results had in common."""


@dataclass
class CallTranscript:
    """Every examined call of one run of a package's tests, or of a dependent's workloads."""

    calls: dict[str, ExaminedCall] = field(default_factory=dict)
    functions: dict[str, list[str]] | None = None
    """By module, the functions that were wrapped. None if the run didn't reach its end."""
    seconds: float = 0.0
    """The CPU time that the run took."""
    output: str = ""
    """The last that it printed, if it didn't reach its end."""

    @classmethod
    def read(cls, report: bytes) -> "CallTranscript":
        """Parse a run's report. It ends at the first line that is not one of ours."""
        transcript = cls()
        for line in report.split(b"\n")[:-1]:
            try:
                message = json.loads(line)
                if list(message) == ["functions", "seconds"]:
                    transcript.seconds = float(message["seconds"])
                    transcript.functions = _FUNCTIONS.validate_python(message["functions"])
                else:
                    call = ExaminedCall.model_validate(message)
                    transcript.calls[f"{call.function}/{call.number}/{call.arguments}"] = call
            except (ValueError, TypeError, RecursionError):
                return cls(transcript.calls)
        return transcript

    def fields(self) -> dict[str, list[str]]:
        """By class, the public data that its objects showed."""
        found = collections.defaultdict(set)
        values = [outcome.value for call in self.calls.values() for outcome in call.outcomes]
        for value in values:
            if isinstance(value, dict):
                found[value["class"]].update(value["data"])
                values.extend(value["data"].values())
            elif isinstance(value, list):
                values.extend(value)
        return {name: sorted(names) for name, names in found.items()}


_FUNCTIONS = pydantic.TypeAdapter(dict[str, list[str]])


def differences(start: CallTranscript, now: CallTranscript) -> dict[str, str]:
    """By call, how `now` departs from `start`."""
    if now.functions is None:
        return {"": "crashes or hangs when it is called"}
    found = {}
    for key, call in start.calls.items():
        if key in now.calls and (difference := _difference(call, now.calls[key])):
            found[key] = f"{call.function} {difference}"
    return found


def _difference(start: ExaminedCall, now: ExaminedCall) -> str:
    if not now.outcomes:
        return "hangs or crashes on malformed input"
    for before, after in zip(start.outcomes, now.outcomes, strict=False):
        if before.raised and not before.deliberate:
            if start.stateful:
                break  # The starting version crashed, so the object's state now means nothing.
        elif before.raised:
            if before.raised[0] not in after.raised:
                return f"no longer raises {before.raised[0]} {before.input}"
        elif before.refusal_only:
            if start.stateful and after.raised:
                break
        elif after.raised:
            return f"raises {after.raised[0]} {before.input}"
        elif not _matches(before.value, after.value):
            return f"returns something else {before.input}"
    if shared := sorted(set(now.shared) - set(start.shared)):
        return f"returns the same changeable {shared[0]} from two calls"
    return ""


def _matches(before: Any, after: Any) -> bool:
    """Whether two descriptions agree. An object may have gained public data."""
    if _CUT in (before, after):
        return True
    if isinstance(before, dict) and isinstance(after, dict):
        data = after.get("data")
        return (
            before["class"] == after.get("class")
            and isinstance(data, dict)
            and all(name in data and _matches(v, data[name]) for name, v in before["data"].items())
        )
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(_matches, before, after))
    return bool(before == after)
