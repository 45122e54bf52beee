"""Varies a call's arguments, describes its result, and finds what two results share."""

import collections
import enum
import hashlib
import inspect
import random
import sys
import traceback
import types
from collections.abc import Iterator, Mapping
from typing import Any

CUT = "..."
"""Stands for the rest of a value that is too large to describe. It matches anything."""
_MOST_PARTS, _MOST_DEPTH, _MOST_CHARS, _MOST_WALKED = 150, 3, 200, 2000
_ODD = [
    *"\0\n\r\t \\\"'<>%:;/=,&#*-_.0A([{",
    "\x7f",
    "é",
    "\u0130",
    "\u0663",
    "\u212a",
    "\U0001f600",
]
_SEQUENCES = (list, tuple, collections.deque)
_MUTABLE = (list, dict, set, bytearray, collections.deque)
_CODE = (
    type,
    types.ModuleType,
    types.CodeType,
    types.FrameType,
    inspect.FrameInfo,
    traceback.FrameSummary,
    traceback.StackSummary,
)

Path = tuple[Any, ...]


def leaves(value: object, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The texts and whole numbers in built-in containers, each with the way to it."""
    if type(value) in (str, bytes, int):
        yield path, value
    elif isinstance(value, list | tuple | dict) and type(value) in (list, tuple, dict):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        for key in keys[:20] if len(path) < 5 else ():
            yield from leaves(value[key], (*path, key))


def replaced(value: Any, path: Path, leaf: object) -> Any:
    """A copy of `value`, with `leaf` at `path`."""
    if not path:
        return leaf
    copy = value.copy() if isinstance(value, dict) else list(value)
    copy[path[0]] = replaced(value[path[0]], path[1:], leaf)
    return type(value)(copy)


def malformed(text: str | bytes, rng: random.Random) -> str | bytes:
    """The text with one small fault: a piece added, lost, changed or repeated."""
    if isinstance(text, bytes):
        return str(malformed(text.decode("latin-1"), rng)).encode("latin-1", "replace")
    at = rng.choice([0, len(text), *(rng.randint(0, len(text)) for _ in range(3))])
    head, tail, odd = text[:at], text[at:], rng.choice(_ODD)
    changes = [head + odd + tail, head + odd + tail[1:]] * 3
    changes += [head + tail[1:], head, tail, head + tail.swapcase(), head + tail[:1] * 70 + tail]
    return rng.choice(changes)


class Describer:
    """Turns a result into JSON. An object of a library is its class's name and its public data.

    `fields` names each class's public data in the starting version. A release may keep it in slots
    or work it out on demand, so it is read by name.
    """

    def __init__(self, fields: Mapping[str, list[str]] | None) -> None:
        self._fields = fields
        self._left = 0
        self._given: set[int] = set()

    def describe(self, value: object, given: tuple[object, ...]) -> object:
        """Describe `value`. An object that the call was `given` is only named."""
        self._left, self._given = _MOST_PARTS, set(map(id, given))
        return self._describe(value, 0)

    def shared(self, first: object, second: object) -> list[str]:
        """The kinds of changeable object that a caller reaches from both results."""
        theirs = self._changeable(first)
        return sorted(
            {type(part).__name__ for key, part in self._changeable(second).items() if key in theirs}
        )

    def _describe(self, value: object, depth: int) -> object:
        self._left -= 1
        kind = type(value).__name__
        if self._left < 0 or depth > _MOST_DEPTH or _is_code(value):
            return CUT
        if isinstance(value, enum.Enum):
            return [kind, value.name]
        if isinstance(value, str):
            return [kind, _short(str.__repr__(value))]
        if isinstance(value, _SEQUENCES):
            return [kind, *(self._describe(part, depth) for part in list(value)[:_MOST_PARTS])]
        if isinstance(value, dict):
            items = list(value.items())[:_MOST_PARTS]
            return [kind, *(self._describe(item, depth) for item in items)]
        if isinstance(value, set | frozenset):
            return [
                kind,
                len(value),
                _short(repr(sorted(leaf for leaf in value if type(leaf) is str))),
            ]
        if not _is_library_object(value) or isinstance(value, bytes | int | float):
            text = repr(value)
            return CUT if " at 0x" in text or isinstance(value, Iterator) else [kind, _short(text)]
        if id(value) in self._given:
            return [kind]
        data = {name: self._describe(part, depth + 1) for name, part in self._data(value).items()}
        return {"class": kind, "data": data}

    def _data(self, value: object) -> dict[str, object]:
        if self._fields is not None:
            names = self._fields.get(type(value).__name__, [])
        else:
            slots = (
                name
                for kind in type(value).__mro__
                for name, member in vars(kind).items()
                if inspect.ismemberdescriptor(member)
            )
            names = sorted({*getattr(value, "__dict__", ()), *slots})
        data = {}
        for name in names:
            try:
                if not name.startswith("_"):
                    data[name] = getattr(value, name)
            except Exception:
                continue  # Objects of one class need not all have the same attributes.
        return data

    def _changeable(self, result: object) -> dict[int, object]:
        seen: set[int] = set()
        found, queue = {}, collections.deque([result])
        while queue and len(seen) < _MOST_WALKED:
            value = queue.popleft()
            if id(value) in seen or _is_code(value) or isinstance(value, enum.Enum):
                continue
            seen.add(id(value))
            data = self._data(value) if _is_library_object(value) else {}
            if isinstance(value, _MUTABLE) or _is_settable(value, data):
                found[id(value)] = value
            queue.extend(data.values())
            if isinstance(value, (*_SEQUENCES, dict)):
                queue.extend(value.values() if isinstance(value, dict) else value)
        return found


def _is_settable(value: object, data: dict[str, object]) -> bool:
    """Whether a caller can assign to any of these attributes. Each gets the value that it has."""
    for name, current in data.items():
        try:
            setattr(value, name, current)
        except Exception:
            continue
        return True
    return False


def _is_code(value: object) -> bool:
    """Places in the source count too: any edit above them moves their line numbers."""
    return inspect.isroutine(value) or isinstance(value, _CODE)


def _is_library_object(value: object) -> bool:
    return str(type(value).__module__).partition(".")[0] not in sys.stdlib_module_names


def _short(text: str) -> str:
    if len(text) <= _MOST_CHARS:
        return text
    return text[:80] + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
