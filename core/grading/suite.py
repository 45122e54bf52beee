"""A project to grade, and the way in which its tests are run."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from teamgym import cache
from teamgym.errors import TaskError
from teamgym.folders import Files, fingerprint
from teamgym.grading import preloading
from teamgym.grading.bytecode import Bytecode
from teamgym.sources import environments

GradingName = Literal["trimmed", "plain"]
_GUEST = Path(__file__).with_name("guest")


@dataclass(frozen=True)
class Grading:
    """A way to run pytest in a sandbox. All ways take the same request and give the same report."""

    modules: tuple[Path, ...]
    """The guest modules. The last has the `run` that takes a request."""
    pytest: str
    """The pin that a lock must hold, or just `pytest` if any version will do."""
    own_addopts: bool
    """Whether the project's `addopts` apply."""
    preloads: bool
    """Whether dependencies are imported once, before runs are forked."""

    def check(self, lock: tuple[str, ...]) -> None:
        """Raise a `TaskError` if the lock lacks the pytest that this way needs."""
        pins = [pin.partition(" ")[0] for pin in lock]
        if not any(self.pytest in (pin, pin.partition("==")[0]) for pin in pins):
            raise TaskError(
                f"The task's lock must hold {self.pytest}, which grades it. "
                "With `grading` set to `plain`, any pytest from 7 on will do."
            )


def _guests(*names: str) -> tuple[Path, ...]:
    return tuple(_GUEST / f"teamgym_{name}.py" for name in ("warm", "session", *names))


GRADINGS: dict[GradingName, Grading] = {
    "trimmed": Grading(
        _guests("lean", "pytest"), environments.PYTEST, own_addopts=False, preloads=True
    ),
    "plain": Grading(_guests("plain"), "pytest", own_addopts=True, preloads=False),
}


@dataclass(frozen=True, eq=False)
class Suite:
    """A project whose tests are the checks."""

    files: Files
    """The pristine tree, with its tests and their configuration."""
    lock: tuple[str, ...]
    """Its dependencies, pytest among them."""
    import_roots: tuple[str, ...] = (".",)
    pytest_options: tuple[str, ...] = ()
    grading: GradingName = "trimmed"
    """`trimmed` is quick. `plain` uses the project's own pytest, with all its configuration."""
    bytecode: dict[str, Bytecode] = field(default_factory=dict, init=False, repr=False)
    """By Python version. Graders fill it."""

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of all that the suite holds."""
        files = fingerprint(self.files)
        return cache.digest(files, self.lock, self.import_roots, self.pytest_options, self.grading)

    @functools.cached_property
    def preloads(self) -> Callable[[Path], bytes | None]:
        """Given the folder of installed dependencies, those to import before forking runs."""
        return functools.cache(functools.partial(preloading.request, self.files, self.import_roots))
