"""`checks.json`, which the factory derives from a task. It holds inputs, and no expected value."""

from typing import Literal, NamedTuple

from pydantic import Field

from teamgym.observing import Variant
from teamgym.schema import Model
from teamgym.tasks.asyncode.manifest import Dependency

FILENAME = "checks.json"
FORMAT = 1
LEAST_HARD = 2
"""A dependency needs so many checks that a substituting forger fails."""


class CheckedTest(NamedTuple):
    """One test function, as a check."""

    runs: str
    """The removed functions that it runs: a bit for each entry of `functions`, in hexadecimal."""
    needs: tuple[str, ...]
    """The agents without whose work it fails."""
    hard: tuple[Variant, ...] = ()
    """Variants that a forger fails, though it knows the test's own values and substitutes."""
    soft: tuple[Variant, ...] = ()
    """Other variants. A table of the test's own values fails them."""


class Site(Model):
    """A call that a test makes itself, where an amendment of this kind can be checked."""

    kind: Literal["keyword", "exception", "special_case"]
    path: str
    function: str
    test: str
    call: str
    """The call's place in the tests."""
    error: str = ""
    """The class of the exception that the call raises."""


class Example(NamedTuple):
    """An assertion that is added to a visible test, to fix a value that it passes on unseen."""

    path: str
    line: int
    """It goes after the statement that ends on this line."""
    expression: str
    values: tuple[str, ...]
    """As Python literals."""


class Checks(Model):
    """The contents of a task's `checks.json`."""

    format: int = FORMAT
    base: str | None = None
    """The name of the `_v0` task that it adds to. By default, the `task.json` beside it."""
    base_hash: str
    functions: tuple[str, ...]
    """The functions whose bodies go, as `path::name`. Those that no test runs are given whole."""
    tests: dict[str, CheckedTest] = Field(min_length=1)
    dependencies: tuple[Dependency, ...] = Field(min_length=1)
    dropped: dict[str, str] = Field(default_factory=dict)
    """Dependencies that could not be made safe, each with the reason. Others took their tests."""
    unpassable: tuple[str, ...] = ()
    """Visible tests that fail on the reference, say for lack of a data file."""
    examples: tuple[Example, ...] = ()
    opaque: tuple[str, ...] = ()
    """The comparisons whose value is no plain data."""
    sites: tuple[Site, ...] = ()
