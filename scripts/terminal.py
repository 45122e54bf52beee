"""What the subcommands share: how they print, and their common arguments."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from teamgym import registry
from teamgym.errors import TaskError

if TYPE_CHECKING:
    from teamgym.envs.base import TeamEnv

# With markup off, brackets in an agent's or a user's text stay text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)
wide = Console(markup=False, highlight=False, emoji=False, width=1000)
"""For tables that keep each row on one line, to copy from or to search."""

Env = Annotated[str, typer.Argument(help="asyncode, swecraft, icae, asuka or module:Class.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SandboxName = Annotated[str | None, typer.Option("--sandbox", help="auto, bubblewrap or docker.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="An environment option. Repeat it for more."),
]
Catalogue = Annotated[
    str | None,
    typer.Option("--catalogue", metavar="DIR|PACKAGE", help="Your own tasks, in place of ours."),
]


def environment(name: str) -> type["TeamEnv"]:
    """The environment that a command names. Says on standard error if it has a newer version."""
    found: type[TeamEnv] = registry.environment(name)
    if newer := registry.newer(name):
        err.print(
            f"{name} is {found.metadata['name']}. A newer version exists: {newer}.", soft_wrap=True
        )
    return found


def verbose() -> None:
    """Print everything that teamgym logs on standard error. Other packages' logs stay as set."""
    logger = logging.getLogger("teamgym")
    logger.setLevel(logging.DEBUG)
    if not any(isinstance(handler, _LogPrinter) for handler in logger.handlers):
        handler = _LogPrinter()
        handler.setFormatter(logging.Formatter("%(asctime)s %(name)s: %(message)s", "%H:%M:%S"))
        logger.addHandler(handler)


class _LogPrinter(logging.Handler):
    """Prints through the console, so that lines appear above a progress bar and not across it."""

    def emit(self, record: logging.LogRecord) -> None:
        err.print(plain(self.format(record)), soft_wrap=True)


def plain(value: object) -> str:
    """Text that can't move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: ascii(m[0])[1:-1], str(value))


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as "1 task" or "2 tasks"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number} {plural or noun + 's'}"


def table(columns: Sequence[str], rows: Iterable[Iterable[object]], title: str = "") -> Table:
    """A table without borders, whose cells are shown as plain text."""
    built = Table(title=plain(title) or None, title_justify="left", box=None, pad_edge=False)
    for column in columns:
        built.add_column(plain(column), overflow="fold")
    for row in rows:
        built.add_row(*map(plain, row))
    return built


def print_json(value: object) -> None:
    """Print a value as JSON, with no colour or wrapping."""
    print(json.dumps(value, indent=2))


def options(settings: Iterable[str] | None, sandbox: str | None = None) -> dict[str, Any]:
    """Environment options from `--set`. A dot reaches inside one: `limits.memory_mb=512`."""
    found: dict[str, Any] = {"sandbox": sandbox} if sandbox else {}
    for setting in settings or ():
        key, equals, text = setting.partition("=")
        if not equals:
            raise TaskError(f"--set takes KEY=VALUE, not {setting!r}.")
        *outer, name = key.strip().split(".")
        holder = found
        for part in outer:
            holder = holder.setdefault(part, {})
            if not isinstance(holder, dict):
                raise TaskError(f"Cannot set {key.strip()}: {part} is already set to {holder!r}.")
        if isinstance(holder.get(name), dict) and not isinstance(value(text), dict):
            inner = next(iter(holder[name]), "")
            raise TaskError(f"Cannot set {key.strip()} to {text}: {name}.{inner} is already set.")
        holder[name] = value(text)
    return found


def value(text: str) -> Any:
    """JSON where it is valid, and otherwise the text itself."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text
