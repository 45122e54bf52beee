"""The flags that say who plays each seat, and with which model."""

from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

import typer

from teamgym.errors import TaskError
from teamgym.scripts import terminal


def _flag(name: str, text: str, metavar: str) -> Any:
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel="Models")


Model = Annotated[list[str] | None, _flag("--model", "The model's name.", "[SEAT=]NAME")]
BaseUrl = Annotated[list[str] | None, _flag("--base-url", "Its server.", "[SEAT=]URL")]
Settings = Annotated[
    list[str] | None, _flag("--llm", "A setting, such as tool_format=text.", "[SEAT.]KEY=VALUE")
]


class Choice(NamedTuple):
    """The arguments `policy` and `model` of `baselines.run`."""

    team: dict[str, Any]
    model: dict[str, Any] | None
    """For the llm seats that have no settings of their own."""


def choose(
    policy: list[str] | None,
    model: list[str] | None,
    urls: list[str] | None,
    more: list[str] | None,
    swept: Iterable[object] = (),
) -> Choice:
    """The players that `--policy`, `--model`, `--base-url`, `--llm` and swept policies name.

    Raises:
        TaskError: A flag contradicts another.
    """
    from teamgym.baselines import LLM

    team: dict[str, Any] = _by_seat("--policy", policy or ())
    given = terminal.options(more)
    seats = [key for key in given if key not in LLM.model_fields and isinstance(given[key], dict)]
    own = {seat: given.pop(seat) for seat in seats} | {"*": given}
    for key, flag, values in (("name", "--model", model), ("base_url", "--base-url", urls)):
        for seat, value in _by_seat(flag, values or ()).items():
            own.setdefault(seat, {})[key] = value
    shared = own.pop("*")
    for seat, settings in own.items():
        if team.get(seat, team.get("*")) != "llm":
            raise TaskError(f"A model is given for {seat}, whose policy is not llm.")
        team[seat] = LLM.parse(shared | settings, f"The model of {seat}")
    if own and "name" not in shared and team.get("*") == "llm":
        del team["*"]  # Each seat has to name its own model, then.
    if "llm" not in (*team.values(), *swept):
        # `baselines.run` refuses a model that no seat uses, so pass it on for that message.
        return Choice(team, shared if shared and not own else None)
    return Choice(team, shared if "name" in shared else None)


def _by_seat(flag: str, values: Iterable[str]) -> dict[str, str]:
    """The values of a flag of the form `[SEAT=]VALUE`, with `*` for all seats."""
    found: dict[str, str] = {}
    for value in values:
        seat, equals, rest = value.partition("=")
        seat, rest = (seat, rest) if equals and seat.isidentifier() else ("*", value)
        if found.setdefault(seat, rest) != rest:
            raise TaskError(f"{flag} is given twice for the same seats. For one, use dev_1=VALUE.")
    return found
