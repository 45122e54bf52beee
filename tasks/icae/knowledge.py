"""What the user knows, and how much of it the brief states at each level."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from teamgym.tasks.icae.cases import Scenario
from teamgym.tasks.icae.schema import API_ID, EXAMPLES_ID, IcaeManifest

Level = Literal["normal", "medium", "easy", "full"]
Kind = Literal["constraint", "phrase", "api", "examples"]

_STATED: dict[Level, tuple[int, tuple[Kind, ...]]] = {
    "normal": (0, ()),
    "medium": (1, ("phrase",)),
    "easy": (2, ("phrase", "api", "examples")),
    "full": (3, ("phrase", "api", "examples")),
}
"""For each level, how many thirds of the constraints the brief states, and which other records."""

_ASKING = ('What do you mean by "{}"?', "Can you explain {}?", "What does {} refer to?")
_API_TRIGGERS = (
    "What API do you expect?",
    "What should the classes, functions and methods be called?",
    "How should the code be organised into modules and files?",
    "Do you have names or signatures in mind for the library's public interface?",
    "Do you want classes or plain functions?",
    "Is there a naming convention or project structure that I should follow?",
    "What should the main class or module be named, and what should it export?",
    "Describe the internal design and the helper functions that you have in mind.",
)
_EXAMPLES_TRIGGERS = (
    "Can you give me some examples?",
    "Do you have sample inputs with their expected outputs?",
    "Are there test cases that I can check my work against?",
    "Could you show me a typical request and its response?",
    "Please share a few worked examples.",
    "Have you got any real sample data, with the results that it should give?",
    "I would like to see some example calls and what they return.",
)


@dataclass(frozen=True)
class UserRecord:
    """One thing that the user can say (`answer`), and example questions about it (`triggers`)."""

    id: str
    kind: Kind
    triggers: tuple[str, ...]
    answer: str


def records(manifest: IcaeManifest, cases: Sequence[Scenario]) -> tuple[UserRecord, ...]:
    """All that the user of an `icae_v0` task knows. It includes nothing of the hidden cases."""
    return (
        *(phrase_record(p.id, p.phrase, p.triggers, p.answer) for p in manifest.phrases),
        *(
            UserRecord(c.id, "constraint", tuple(c.triggers), c.answer)
            for c in manifest.constraints
        ),
        api_record(manifest.api),
        examples_record(cases),
    )


def phrase_record(id_: str, phrase: str, triggers: Sequence[str], answer: str) -> UserRecord:
    """What the user means by a vague `phrase` of the brief."""
    asking = (question.format(phrase) for question in _ASKING)
    return UserRecord(id_, "phrase", (*asking, *triggers), answer)


def api_record(api: str) -> UserRecord:
    """The names that the user expects in the code."""
    return UserRecord(API_ID, "api", _API_TRIGGERS, f"The code I have in mind: {api}")


def examples_record(cases: Sequence[Scenario]) -> UserRecord:
    """The public ones among `cases`."""
    examples = "\n".join(describe(case) for case in cases if not case.scored)
    return UserRecord(EXAMPLES_ID, "examples", _EXAMPLES_TRIGGERS, f"Some examples:\n{examples}")


def describe(case: Scenario, last: int | None = None) -> str:
    """A case in words, as the user quotes it, up to the request whose index is `last`."""
    steps = list(zip(case.requests, case.expected, strict=True))
    if last is not None:
        steps = steps[: last + 1]
    lines = [f"{show(request)} gives {show(expected)}" for request, expected in steps if expected]
    if len(case.requests) == 1:
        return lines[0]
    return "\n  ".join(["after a reset:", *lines])


def show(value: object) -> str:
    """A value as JSON. Half of a surrogate pair stays escaped, since UTF-8 cannot hold it."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def stated(known: Sequence[UserRecord], level: Level) -> tuple[UserRecord, ...]:
    """The records that the brief states. Each level states all that the one before it does."""
    thirds, kinds = _STATED[level]
    constraints = [record for record in known if record.kind == "constraint"]
    chosen = [record for index, record in enumerate(constraints) if index % 3 < thirds]
    return tuple(record for record in known if record.kind in kinds or record in chosen)


def hidden(known: Sequence[UserRecord], level: Level) -> list[str]:
    """The ids of the constraints that the brief leaves out."""
    told = stated(known, level)
    return [record.id for record in known if record.kind == "constraint" and record not in told]


def brief(
    note: str,
    protocol: str,
    operations: Mapping[str, str],
    details: Sequence[UserRecord],
    formats: str = "",
) -> str:
    """The user's note, with the test protocol and the shape of each request and result."""
    shapes = (f"- {signature}: {result}" for signature, result in operations.items())
    sections = {
        "The user's note": note.strip(),
        "Test protocol": protocol,
        "Operations (an argument marked ? may be absent)": "\n".join(shapes),
        "Formats": formats.strip(),
        "Details from the user": "\n".join(f"- {record.answer}" for record in details),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)
