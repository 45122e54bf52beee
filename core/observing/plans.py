"""What to observe: tests, their variants, probes and scripts."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from teamgym import cache


class Variant(NamedTuple):
    """A test with one token of its literals replaced.

    With no `old` token, the statement at `place` is run `new` times instead. The transcript then
    also says which of the test's claims is the first to fail.
    """

    case: str
    """The rest of the test's id after `[`, if it has parameters."""
    old: str
    new: str
    place: int | str | None
    """The one literal or parameter to change, or None for all that hold the token."""

    def __str__(self) -> str:
        if not self.old:
            return f"with the statement at {self.place} run {self.new} times"
        return f"with {self.new!r} for {self.old!r}" + (f" at {self.place}" if self.place else "")


@dataclass(frozen=True)
class Probe:
    """A further run of a test, in which one of its calls is changed. It is a check of its own."""

    test: str
    site: str
    keywords: Mapping[str, object] = field(default_factory=dict)
    """Added to the call, which must then return a pair. The test goes on with the second part."""
    first: str | None = None
    """The call is made once more beforehand, with this as its first argument."""
    attribute: str | None = None
    """To read from the exception that the call raises."""


@dataclass(frozen=True)
class Plan:
    """What to run. Each key of the three mappings names one check."""

    tests: Mapping[str, Sequence[Variant]]
    """Test functions by id. Each is run as it is, and then in these variants."""
    probes: Mapping[str, Probe] = field(default_factory=dict)
    scripts: Mapping[str, str] = field(default_factory=dict)
    """Python programs that call `observe(value)`."""

    @property
    def checks(self) -> list[str]:
        """The names of all its checks."""
        return [*self.tests, *self.probes, *self.scripts]

    @functools.cached_property
    def digest(self) -> str:
        """A hash of all that it asks for, in order."""
        return cache.digest(
            [list(each.items()) for each in (self.tests, self.probes, self.scripts)]
        )

    def only(self, checks: Sequence[str]) -> Self:
        """The part of it that makes these checks."""
        wanted = set(checks)
        return type(self)(
            {name: each for name, each in self.tests.items() if name in wanted},
            {name: each for name, each in self.probes.items() if name in wanted},
            {name: each for name, each in self.scripts.items() if name in wanted},
        )
