"""Contract drift: which names can change, and which ones a seed changes."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from teamgym.schema import Model

MOST_RENAMES = 3
SUFFIXES = (
    *("alt", "api", "base", "beta", "core", "direct", "edge", "ex", "ext", "fresh", "full", "gen2"),
    *("impl", "late", "main", "mk2", "modern", "neo", "next", "ng", "plain", "plus", "prime", "r2"),
    *("redux", "rev", "stable", "std", "two", "v2", "v3", "x"),
)


class Interface(Model):
    """A name that one agent defines and others use only inside removed bodies."""

    kind: Literal["function", "method", "keyword"]
    name: str = Field(pattern=r"^\w+$")
    producer: str
    consumers: tuple[str, ...] = Field(min_length=1)
    definitions: tuple[str, ...] = Field(min_length=1)
    """Each as `path::qualified.name`. For a keyword, the functions that take it."""
    callees: tuple[str, ...] = ()
    """For a keyword, the names under which those functions are called."""
    breaks: tuple[str, ...] = ()
    """The dependencies that fail while the consumers still use the old name."""

    @property
    def new_names(self) -> list[str]:
        """What it may become. None of them occurs in the task."""
        return [f"{self.name}_{suffix}" for suffix in SUFFIXES]


@dataclass(frozen=True)
class Rename:
    """An interface, and the name that it changes to."""

    interface: Interface
    new: str

    def __str__(self) -> str:
        interface = self.interface
        places = ", ".join(
            f"`{symbol}` in {path}"
            for path, _, symbol in (each.partition("::") for each in interface.definitions)
        )
        return f"the {interface.kind} `{interface.name}` becomes `{self.new}` ({places})"

    def occurs_in(self, text: str) -> bool:
        """Whether `text` holds the new name as a whole word."""
        return self.new in _words(f"{self.interface.name}_", text)


def draw(interfaces: Sequence[Interface], seed: int) -> tuple[Rename, ...]:
    """Between one and `MOST_RENAMES` of the interfaces, each with a new name."""
    stream = random.Random(repr((seed, [interface.name for interface in interfaces])))
    chosen = stream.sample(interfaces, stream.randint(1, min(MOST_RENAMES, len(interfaces))))
    return tuple(Rename(i, stream.choice(i.new_names)) for i in interfaces if i in chosen)


def mentioned(interfaces: Iterable[Interface], text: str) -> list[Rename]:
    """The renames whose new names `text` holds, be it a request, a message or source code."""
    return [
        Rename(interface, new)
        for interface in interfaces
        if (words := _words(f"{interface.name}_", text))
        for new in interface.new_names
        if new in words
    ]


def _words(start: str, text: str) -> set[str]:
    """The words that begin with `start`. A pattern that begins with `\\b` is far slower."""
    return set(re.findall(rf"{start}(?<!\w{start})\w+", text)) if start in text else set()
