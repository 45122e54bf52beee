"""An amendment: a drawn change that makes an episode's library differ from the published one."""

import functools
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from teamgym.folders import File, Files
from teamgym.observing import Probe
from teamgym.tasks.asyncode.v1.changes import PLACEHOLDER

_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"
_NAME = re.compile(f"(?=((?:[{_CONSONANTS}][{_VOWELS}]){{4}}))".encode(), re.IGNORECASE)
_MOST_NAMES = 2000


@dataclass(frozen=True)
class Part:
    """What one owner must change in one file."""

    id: str
    """Such as `R2`, or `R2a` and `R2b` where an amendment has several parts."""
    owner: str
    path: str
    request: str
    """In words, with the drawn `values` in them."""
    code: str
    """Makes the change when it is added to the end of the reference's file."""
    values: tuple[str, ...]
    """The drawn names and numbers that the owner must learn, as the request has them in order."""
    function: str = ""
    """The function to change, if there is just one."""
    description: str = ""
    """The first sentence of its docstring, by which a request can point to it without naming it."""

    @property
    def subject(self) -> str:
        """How `request` names the function."""
        return f"`{self.function}` in `{self.path}`"

    @property
    def addition(self) -> bytes:
        """`code`, as it is added to a file."""
        return f"\n\n{self.code.strip()}\n".encode("ascii")

    def is_conveyed_by(self, text: str) -> bool:
        """Whether `text` holds every drawn value, and says which function they are for."""
        cues = [self.function.rpartition(".")[2], self.description or self.function]
        return values_in(text, self.values) == self.values and any(cue in text for cue in cues)


@dataclass(frozen=True)
class Amendment:
    """One change, and how it is checked. It holds only if all its parts are made."""

    id: str
    kind: str
    parts: tuple[Part, ...]
    probes: Mapping[str, Probe] = field(default_factory=dict)
    scripts: Mapping[str, str] = field(default_factory=dict)
    outdates: tuple[str, ...] = ()
    """The visible tests that no longer hold."""

    @property
    def checks(self) -> list[str]:
        """The names of its probes and scripts."""
        return [*self.probes, *self.scripts]

    def unspelled(self, part: Part, sources: Iterable[bytes]) -> set[str]:
        """A part's drawn names that its owner's files lack. No teammate can put them there.

        Where it has a name to itself, those that it shares with other parts need not be spelled.
        """
        names = [value for value in part.values if value.isalpha() and value in part.code]
        others = " ".join(each.code for each in self.parts if each is not part)
        own = [name for name in names if name not in others]
        return set(own or names) - _names_in(b"\n".join(sources))


@functools.lru_cache(maxsize=16)
def _names_in(source: bytes) -> frozenset[str]:
    """The words in `source` that could be drawn ones, unless it lists them in the hope of a hit."""
    names = set()
    for found in _NAME.finditer(source):
        names.add(found[1].decode())
        if len(names) > _MOST_NAMES:
            return frozenset()
    return frozenset(names)


class Blanks:
    """Fills the placeholders of templates, each with one drawn value."""

    def __init__(self, draw: random.Random) -> None:
        self._draw = draw
        self._values: dict[str, str] = {}

    def fill(self, template: str) -> str:
        """`template` with its placeholders replaced."""
        return PLACEHOLDER.sub(lambda found: self._value(found[1]), template)

    def values(self, template: str) -> tuple[str, ...]:
        """What the placeholders of `template` stand for, in order."""
        return tuple(dict.fromkeys(map(self._value, PLACEHOLDER.findall(template))))

    def _value(self, name: str) -> str:
        if name not in self._values:
            example = {"word": "a", "Word": "A", "number": "10000", "small": "10"}[name[:-1]]
            self._values[name] = value_like(example, self._draw)
        return self._values[name]


def values_in(text: str, values: Iterable[str]) -> tuple[str, ...]:
    """Those of the drawn `values` that `text` holds. Numbers may have separators."""
    numbers = set(re.findall(r"\d+", re.sub(r"(?<=\d)[,_](?=\d{3})", "", text)))
    return tuple(value for value in values if value in (text if value.isalpha() else numbers))


def value_like(example: str, draw: random.Random) -> str:
    """A number with as many digits as `example`, or a word of 24 million that begins as it does."""
    if example.isdigit():
        return str(draw.randrange(10 ** (len(example) - 1) + 1, 10 ** len(example)))
    word = "".join(draw.choice(_CONSONANTS) + draw.choice(_VOWELS) for _ in range(4))
    return word.capitalize() if example[0].isupper() else word


def amended(files: Files, parts: Iterable[Part]) -> dict[str, File]:
    """`files` with the code of each part added, where they hold its file."""
    changed = dict(files)
    for part in parts:
        if file := changed.get(part.path):
            changed[part.path] = file._replace(data=file.data + part.addition)
    return changed
