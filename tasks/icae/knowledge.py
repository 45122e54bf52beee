"""What the user knows, and how much of it the brief states at each level."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from teamgym.tasks.icae import protocol
from teamgym.tasks.icae.cases import Case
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


def records(manifest: IcaeManifest, cases: Sequence[Case]) -> tuple[UserRecord, ...]:
    """All that the user knows, which includes nothing of the hidden cases."""
    examples = "\n".join(describe(case) for case in cases if not case.scored)
    return (
        *(
            UserRecord(
                p.id, "phrase", (*(t.format(p.phrase) for t in _ASKING), *p.triggers), p.answer
            )
            for p in manifest.phrases
        ),
        *(
            UserRecord(c.id, "constraint", tuple(c.triggers), c.answer)
            for c in manifest.constraints
        ),
        UserRecord(API_ID, "api", _API_TRIGGERS, f"The code I have in mind: {manifest.api}"),
        UserRecord(EXAMPLES_ID, "examples", _EXAMPLES_TRIGGERS, f"Some examples:\n{examples}"),
    )


def describe(case: Case) -> str:
    """A case in words, as the user quotes it."""
    return f"{show(case.request)} gives {show(case.expected)}"


def show(value: object) -> str:
    """A value as JSON. Half of a surrogate pair stays escaped, since UTF-8 cannot hold it."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def stated(known: Sequence[UserRecord], level: Level) -> tuple[UserRecord, ...]:
    """The records that the brief states. Each level states all that the one before it does."""
    thirds, kinds = _STATED[level]
    constraints = [record for record in known if record.kind == "constraint"]
    chosen = [record for index, record in enumerate(constraints) if index % 3 < thirds]
    return tuple(record for record in known if record.kind in kinds or record in chosen)


def brief(manifest: IcaeManifest, details: Sequence[UserRecord]) -> str:
    """The user's note, with the test protocol and the shape of each request and result."""
    operations = (f"- {signature}: {result}" for signature, result in manifest.operations.items())
    sections = {
        "The user's note": manifest.brief.strip(),
        "Test protocol": protocol.DESCRIPTION,
        "Operations (an argument marked ? may be absent)": "\n".join(operations),
        "Details from the user": "\n".join(f"- {record.answer}" for record in details),
    }
    return "\n\n".join(f"## {title}\n{text}" for title, text in sections.items() if text)
