"""Strict models for options and for files that users write, with errors that name the fix."""

import codecs
import json
import tomllib
import typing
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import pydantic

from teamgym.errors import TaskError, unknown


class Model(pydantic.BaseModel):
    """A frozen record that refuses keys it doesn't know."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def parse(cls, data: object, source: object) -> Self:
        """Validate `data` as this model.

        Args:
            data: Plain values, as read from a file or given as options.
            source: Where they came from, for the error.

        Raises:
            TaskError: They don't fit. It names the source, the key and the valid choices.
        """
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            raise TaskError(f"{source}: {explain(cls, error)}") from None


M = TypeVar("M", bound=Model)


def explain(model: type[pydantic.BaseModel], error: pydantic.ValidationError) -> str:
    """The first problems in `error`, as sentences.

    Unknown keys come first, since a misspelt key is also reported as a missing one.
    """
    problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    sentences = []
    for problem in problems[:5]:
        location = problem["loc"]
        key = ".".join(map(str, location))
        if problem["type"] == "extra_forbidden":
            inside = f"In {'.'.join(map(str, location[:-1]))}: " if location[:-1] else ""
            keys = [name for part in _types_at(model, location[:-1]) for name in _fields(part)]
            sentences.append(inside + unknown("key", location[-1], keys))
        elif problem["type"] == "literal_error" and (choices := _literals(model, location)):
            sentences.append(unknown(key, problem["input"], choices))
        elif problem["type"] == "missing":
            sentences.append(f"{key!r} is missing.")
        elif problem["type"] == "value_error":
            message = problem["msg"].removeprefix("Value error, ")
            sentences.append(f"{key}: {message}" if key else message)
        else:
            sentences.append(f"{key or 'Value'}: {problem['msg']}, not {problem['input']!r:.80}.")
    return " ".join(sentences)


def read_text(path: Path) -> str:
    """The text of a user's file, whatever its byte-order mark, its line ends and the locale."""
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TaskError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None


def read_data(path: Path) -> Any:
    """The values in a TOML or JSON file.

    Raises:
        TaskError: The file can't be read or parsed.
    """
    text = read_text(path)
    try:
        return tomllib.loads(text) if path.suffix.lower() == ".toml" else json.loads(text)
    except ValueError as error:
        raise TaskError(f"{path} is not valid {path.suffix[1:].upper()}: {error}.") from None


def read_document(path: Path, model: type[M]) -> M:
    """Read a TOML or JSON file into `model`.

    Raises:
        TaskError: The file can't be read, or doesn't fit the model.
    """
    return model.parse(read_data(path), path)


def check_format(found: object, newest: int, source: object) -> None:
    """Refuse stored data whose `format` number this release doesn't know."""
    if not isinstance(found, int) or found < 1:
        raise TaskError(f"{source}: format must be a whole number such as 1, not {found!r:.80}.")
    if found > newest:
        raise TaskError(
            f"{source} has format {found!r}, and this teamgym reads up to format {newest}. "
            "If a newer release wrote it, upgrade teamgym."
        )


def _fields(annotation: object) -> Mapping[str, Any]:
    """A model's types by key. Anything but a model has none."""
    fields = getattr(annotation, "model_fields", {})
    return {field.alias or name: field.annotation for name, field in fields.items()}


def _flatten(annotation: object) -> list[object]:
    """A type, and all the types and literal values nested in it."""
    return [annotation, *(part for arg in typing.get_args(annotation) for part in _flatten(arg))]


def _types_at(model: object, location: Sequence[int | str]) -> list[object]:
    """The types, with those nested in their containers and unions, that an error location names."""
    types = [model]
    for key in location:
        inner = [_fields(part)[key] for part in types if key in _fields(part)]  # type: ignore[index]
        types = [part for annotation in inner for part in _flatten(annotation)] or types
    return types


def _literals(model: object, location: Sequence[int | str]) -> list[str]:
    """The strings that a `Literal` at an error's location allows."""
    return [part for part in _types_at(model, location) if isinstance(part, str)]
