"""The script language: what a user does, and what they then expect. See docs/asuka-tasks.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from teamgym.errors import TaskError, unknown

_MANY = 99
# Each verb with the least and the most arguments that it takes.
ACTIONS = {
    "fill": (1, _MANY),
    "submit": (0, 1),
    "apply": (0, 1),
    "click": (1, 1),
    "visit": (1, 1),
    "press": (1, _MANY),
    "type": (1, 1),
    "move": (2, 2),
    "raise": (2, 2),
    "upload": (1, 2),
    "forget": (0, 0),
    "tap": (2, _MANY),
    "wait": (1, 1),
    "reload": (0, 0),
    "resize": (1, 1),
    "remember": (0, 2),
}
CHECKS = {
    "see": (1, _MANY),
    "no": (1, _MANY),
    "says": (1, _MANY),
    "exported": (1, _MANY),
    "focused": (1, 1),
    "count": (2, 2),
    "order": (2, _MANY),
    "number": (2, 2),
    "field": (1, _MANY),
    "button": (1, _MANY),
    "offers": (2, _MANY),
    "holds": (2, 2),
    "disabled": (1, 1),
    "styled": (2, 2),
    "board": (1, _MANY),
    "changed": (0, 2),
    "error": (0, 0),
    "empty": (0, 0),
    "sane": (0, 0),
    "fits": (0, 0),
    "heading": (0, 0),
}
LOOKS = ("bold", "italic", "struck", "heading", "code", "link", "listed")
NUMBER = r"~?-?\d+(\.\d+)?"
_TOKEN = re.compile(r'(?:"[^"]*"|\{[^}]*\}|[^\s;"{])+|\S')
_CLAUSES = ("in", "under", "via")


@dataclass(frozen=True)
class Step:
    """One action or check, with its `in`, `under`, `via` and `for` clauses."""

    verb: str
    args: tuple[str, ...]
    item: str | None = None
    region: str | None = None
    via: str | None = None
    negated: bool = False
    alternatives: tuple["Step", ...] = ()
    """The checks after `or`, any of which will do instead."""
    subject: str | None = None
    """The entry that the form of a `fill` concerns."""


class Pair(NamedTuple):
    """One `name=value` of a `fill`. With `name?=value`, the app need not have the field."""

    name: str
    value: str
    optional: bool


def pairs(step: Step) -> list[Pair]:
    """The fields that a `fill` sets."""
    parts = (arg.partition("=") for arg in step.args)
    return [Pair(name.removesuffix("?"), value, name.endswith("?")) for name, _, value in parts]


@dataclass(frozen=True)
class Outcome:
    """A sentence of the requirements, the steps that lead up to it, and those that decide it."""

    says: str
    steps: tuple[Step, ...]


def parse(script: str, routines: Mapping[str, str]) -> tuple[Outcome, ...]:
    """Read lines of actions, and lines of `> sentence => checks`."""
    outcomes: list[Outcome] = []
    pending: list[Step] = []
    for line in filter(None, map(str.strip, script.splitlines())):
        says, arrow, rest = line[1:].partition("=>") if line[0] == ">" else ("", "", line)
        try:
            steps = list(_steps(rest, routines, depth=0))
            checks = any(step.verb in CHECKS for step in steps)
            if line[0] == ">" and not (arrow and says.strip() and checks):
                raise TaskError("An outcome reads `> sentence => checks`.")
            if line[0] != ">" and checks:
                raise TaskError("A check belongs in an outcome: `> sentence => checks`.")
        except TaskError as error:
            raise TaskError(f"In the line {line!r}: {error}") from error
        pending += steps
        if arrow:
            outcomes.append(Outcome(says.strip(), tuple(pending)))
            pending = []
    if pending or not outcomes:
        raise TaskError("A script must end with an outcome: `> sentence => checks`.")
    return tuple(outcomes)


def check_numbers(verb: str, args: Sequence[str]) -> None:
    """Refuse words where a step needs numbers. `args` have their values filled in."""
    tile = verb in ("remember", "changed") and len(args) == 2
    whole: Sequence[str] = ()
    if tile or verb in ("tap", "resize"):
        whole = args
    elif verb == "count":
        whole = args[1:]
    forms = [(arg, r"\d+") for arg in whole]
    if verb in ("wait", "number"):
        forms.append((args[-1], r"\d*\.?\d+" if verb == "wait" else NUMBER))
    for arg, form in forms:
        if not re.fullmatch(form, arg):
            raise TaskError(f"`{verb}` needs a number, not {arg!r}.")


def _steps(text: str, routines: Mapping[str, str], depth: int) -> Iterator[Step]:
    statements: list[list[str]] = [[]]
    for token in _TOKEN.findall(text):
        if token in ('"', "{"):
            raise TaskError(f"A {token} is never closed.")
        if token == ";":
            statements.append([])
        else:
            statements[-1].append(token)
    for verb, *args in filter(None, statements):
        if verb not in routines:
            yield _either([verb, *args], routines)
            continue
        if depth > 8:
            raise TaskError(f"The routine {verb!r} calls itself.")
        parts = re.split(r"\$(\d)", routines[verb].replace("\n", ";"))
        wanted = max(map(int, parts[1::2]), default=0)
        if len(args) != wanted:
            raise TaskError(f"The routine {verb!r} takes {wanted} arguments, not {len(args)}.")
        parts[1::2] = [args[int(number) - 1] for number in parts[1::2]]
        yield from _steps("".join(parts), routines, depth + 1)


def _either(tokens: list[str], routines: Mapping[str, str]) -> Step:
    """A step, with the checks that follow it after `or`."""
    for index, token in enumerate(tokens[:-1]):
        if index and token == "or" and tokens[index + 1] in (*CHECKS, "not"):
            first, rest = _step(tokens[:index], routines), _either(tokens[index + 1 :], routines)
            if first.verb not in CHECKS:
                raise TaskError("`or` stands between two checks.")
            return replace(first, alternatives=(replace(rest, alternatives=()), *rest.alternatives))
    return _step(tokens, routines)


def _step(tokens: list[str], routines: Mapping[str, str]) -> Step:
    negated = tokens[0] == "not" and len(tokens) > 1
    verb, *args = tokens[1:] if negated else tokens
    verbs = CHECKS if negated else ACTIONS | CHECKS
    if verb not in verbs:
        raise TaskError(unknown("verb", verb, [*verbs, *routines]))
    clauses: dict[str, str] = {}
    while len(args) > 1 and (args[-2] in _CLAUSES or (verb, args[-2]) == ("fill", "for")):
        clauses[args[-2]] = args[-1].replace('"', "")
        del args[-2:]
    args = [arg.replace('"', "") for arg in args]
    least, most = verbs[verb]
    if not least <= len(args) <= most:
        expected = f"at least {least}" if len(args) < least else f"at most {most}"
        raise TaskError(f"`{verb}` takes {expected} arguments. Quote words that belong together.")
    if verb == "fill" and not all("=" in arg for arg in args):
        raise TaskError("`fill` takes pairs such as title={a}.")
    if verb == "styled" and args[1] not in LOOKS:
        raise TaskError(unknown("look", args[1], LOOKS))
    item, region, via = map(clauses.get, _CLAUSES)
    return Step(verb, tuple(args), item, region, via, negated, subject=clauses.get("for"))
