"""Turning what code computes into plain data, and changing the literals that go into it."""

import collections.abc
import dataclasses
import datetime
import decimal
import enum
import fractions
import hashlib
import math
import pathlib
import re
import uuid
from collections.abc import Iterator
from typing import Any

TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|[^\x00-\x7f]+")
"""What a variant replaces: a word, a number, or a run of other scripts' characters."""
_BY_TEXT = (
    *(datetime.date, datetime.time, datetime.timedelta),
    *(fractions.Fraction, pathlib.PurePath, uuid.UUID, range, complex),
)
_MOST_PARTS, _MOST_CHARACTERS, _DEEPEST = 3000, 20_000, 25


class Simplifier:
    """Gives a value as exact built-in types, so that no `__eq__` of the code has a say.

    An object that has no such form becomes `<object>`, and `whole` turns false.
    """

    def __init__(self) -> None:
        self.whole = True
        self._parts = 0

    def simplify(self, value: Any, depth: int = 0) -> object:
        """The plain form of `value`, which `repr` writes and `ast.literal_eval` reads."""
        kind = type(value)
        self._parts += 1
        if self._parts > _MOST_PARTS or depth > _DEEPEST:
            return self._unknown()
        if value is None or kind is bool:
            return value
        if issubclass(kind, str):
            return _shortened(str.__str__(value))
        if issubclass(kind, bytes | bytearray):
            return _shortened(bytes(memoryview(value)))
        if issubclass(kind, int):
            return int.__int__(value)
        if issubclass(kind, float | decimal.Decimal):
            number = float(value)
            return number if math.isfinite(number) else f"<{number}>"
        if issubclass(kind, _BY_TEXT):
            return self._by_text(value)
        if issubclass(kind, enum.Enum):
            return f"<{kind.__name__}.{value.name}>"
        if issubclass(kind, type):
            return f"<class {value.__name__}>"
        return self._container(value, depth + 1)

    def _container(self, value: Any, depth: int) -> object:
        kind = type(value)
        if issubclass(kind, list):
            return [self.simplify(item, depth) for item in list.__iter__(value)]
        if issubclass(kind, tuple):
            return tuple(self.simplify(item, depth) for item in tuple.__iter__(value))
        if issubclass(kind, set | frozenset | collections.abc.KeysView):
            return {self._key(item, depth) for item in value}
        if issubclass(kind, dict):
            return {self._key(k, depth): self.simplify(v, depth) for k, v in dict.items(value)}
        self._unknown()
        if dataclasses.is_dataclass(kind):  # Its fields are declared, so any solution has them.
            names = [f.name for f in dataclasses.fields(kind) if f.compare and f.name[0] != "_"]
            fields = {name: self.simplify(getattr(value, name, None), depth) for name in names}
            return (f"<{kind.__name__}>", fields)
        return "<object>"

    def _key(self, value: object, depth: int) -> object:
        key = self.simplify(value, depth)
        return key if isinstance(key, str | bytes | int | float | None) else repr(key)

    def _by_text(self, value: object) -> str:
        if isinstance(value, datetime.datetime):
            if value.utcoffset() is not None:
                value = value.astimezone(datetime.UTC)  # Equal instants are equal.
            return f"<{datetime.datetime.isoformat(value)}>"
        base = next(base for base in _BY_TEXT if issubclass(type(value), base))
        return f"<{base.__str__(value)}>"

    def _unknown(self) -> str:
        self.whole = False
        return "<object>"


def _shortened(text: str | bytes) -> str | bytes:
    if len(text) <= _MOST_CHARACTERS:
        return text
    return f"<{len(text)} long, {hashlib.sha256(ascii(text).encode()).hexdigest()}>"


def texts(value: object, depth: int = 0) -> Iterator[str]:
    """The strings and numbers in a literal, as text."""
    if depth > _DEEPEST:
        return
    if type(value) is str:
        yield value
    elif type(value) is bytes:
        yield value.decode("ascii", "replace").replace("\ufffd", " ")
    elif type(value) in (int, float) and abs(value) < 1e12:  # type: ignore[arg-type]
        yield repr(value)
    elif type(value) is dict:
        yield from texts(list(value.items()), depth)
    elif type(value) in (list, tuple, set, frozenset):
        for item in value:  # type: ignore[attr-defined]
            yield from texts(item, depth + 1)


def substitute(value: Any, old: str, new: str, depth: int = 0) -> Any:
    """`value` with the token `old` replaced by `new` in each string and number within it.

    What does not change is returned itself, not copied.
    """
    kind = type(value)
    changed: Any
    if kind is str:
        if old not in value:
            return value
        changed = TOKEN.sub(lambda found: new if found[0] == old else found[0], value)
    elif kind is bytes and old.isascii():
        changed = substitute(value.decode("latin-1"), old, new).encode("latin-1")
    elif kind in (int, float) and old.isdigit() and abs(value) < 1e12:
        changed = kind(substitute(repr(value), old, new))
    elif kind is dict and depth < _DEEPEST:
        pairs = list(value.items())
        replaced = substitute(pairs, old, new, depth)
        return value if replaced is pairs else dict(replaced)
    elif kind in (list, tuple, set, frozenset) and depth < _DEEPEST:
        items = [substitute(item, old, new, depth + 1) for item in value]
        same = all(after is before for after, before in zip(items, value, strict=True))
        return value if same else kind(items)
    else:
        return value
    return value if changed == value else changed
