"""Verdicts on disk, each under a hash of everything that decides it."""

import contextlib
import functools
import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import pydantic

from teamgym import cache

V = TypeVar("V")
_adapter: Callable[[type], pydantic.TypeAdapter[Any]] = functools.cache(pydantic.TypeAdapter)


def once(key: str, kind: type[V], judge: Callable[[], tuple[V, bool]], *, cached: bool) -> V:
    """The stored verdict, or else a new one.

    Args:
        key: A hash of everything that decides the verdict.
        kind: The verdict's type, which pydantic must be able to store as JSON.
        judge: Returns a new verdict, and whether it is repeatable and so may be stored.
        cached: Whether to read and write stored verdicts at all.
    """
    if cached and (known := stored(key, kind)) is not None:
        return known
    verdict, repeatable = judge()
    if cached and repeatable:
        store(key, kind, verdict)
    return verdict


def stored(key: str, kind: type[V]) -> V | None:
    """As `recall`, for a verdict of a type that pydantic can read."""
    known = recall(key)
    return None if known is None else _adapter(kind).validate_python(known)


def shared(key: str, kind: type[V]) -> V | None:
    """As `stored`, for a large verdict that many episodes read. Nobody may change what it gives."""
    text = _read(key)
    return None if text is None else cast(V, _parsed(_adapter(kind), text))


@functools.lru_cache(maxsize=32)
def _parsed(adapter: pydantic.TypeAdapter[Any], text: bytes) -> object:
    return adapter.validate_python(json.loads(text))


def store(key: str, kind: type[V], verdict: V) -> None:
    """As `remember`, for a verdict of a type that pydantic can write."""
    remember(key, _adapter(kind).dump_python(verdict))


def recall(key: str) -> Any:
    """The JSON value stored under `key`. None if there is none, or if its file is damaged."""
    text = _read(key)
    return None if text is None else json.loads(text)


def _read(key: str) -> bytes | None:
    path = _path(key)
    try:
        checksum, _, text = path.read_bytes().partition(b"\n")
        os.utime(path)  # `teamgym clean` goes by last use.
    except OSError:
        return None
    return text if checksum == _checksum(key, text) else None


def remember(key: str, value: object) -> None:
    """Store a verdict. Never store one that a timeout or a kill may have shaped."""
    text = json.dumps(value).encode()
    with contextlib.suppress(OSError):  # A full disk costs time, not the result.
        descriptor, draft = tempfile.mkstemp(dir=cache.owner_folder())
        with open(descriptor, "wb") as stream:
            stream.write(_checksum(key, text) + b"\n" + text)
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft, _path(key))


def _checksum(key: str, text: bytes) -> bytes:
    return hashlib.sha256(key.encode() + text).hexdigest().encode()


def _path(key: str) -> Path:
    return cache.root() / "verdicts" / key[:2] / key
