"""Verdicts on disk, each under a hash of everything that decides it."""

import contextlib
import functools
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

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
    if cached and (known := recall(key)) is not None:
        stored: V = _adapter(kind).validate_python(known)
        return stored
    verdict, repeatable = judge()
    if cached and repeatable:
        remember(key, _adapter(kind).dump_python(verdict))
    return verdict


def recall(key: str) -> Any:
    """The JSON value stored under `key`, or None."""
    path = _path(key)
    try:
        value = json.loads(path.read_bytes())
        os.utime(path)  # `teamgym clean` goes by last use.
    except (OSError, ValueError):
        return None
    return value


def remember(key: str, value: object) -> None:
    """Store a verdict. Never store one that a timeout or a kill may have shaped."""
    with contextlib.suppress(OSError):  # A full disk costs time, not the result.
        descriptor, draft = tempfile.mkstemp(dir=cache.owner_folder())
        with open(descriptor, "w", encoding="utf-8") as stream:
            json.dump(value, stream)
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        os.replace(draft, _path(key))


def _path(key: str) -> Path:
    return cache.root() / "verdicts" / key[:2] / key
