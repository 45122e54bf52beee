"""What the subcommands share: how they print, and their common arguments."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from teamgym.errors import TaskError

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


def plain(value: object) -> str:
    """Text that can't move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda m: ascii(m[0])[1:-1], str(value))


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def table(columns: Sequence[str], rows: Iterable[Iterable[object]], title: str = "") -> Table:
    built = Table(title=plain(title) or None, title_justify="left", box=None, pad_edge=False)
    for column in columns:
        built.add_column(plain(column), overflow="fold")
    for row in rows:
        built.add_row(*map(plain, row))
    return built


def print_json(value: object) -> None:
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
        holder[name] = value(text)
    return found


def value(text: str) -> Any:
    """JSON where it is valid, and otherwise the text itself."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text
