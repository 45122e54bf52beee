"""The manifest of an `icae_v1` task: `task.toml`, in format 2."""

import math
import random
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictFloat, StrictInt, StrictStr, model_validator

from teamgym.errors import unknown
from teamgym.schema import Model
from teamgym.tasks.icae.knowledge import show
from teamgym.tasks.icae.schema import API_ID, EXAMPLES_ID, Operation, PinnedPackage, Slug, Text

RESET = "reset"
"""The operation that starts each case of a project."""

Value = StrictBool | StrictInt | StrictFloat | StrictStr
Choices = list[Value] | dict[str, str]
"""A parameter's values, or else its values' names, each with the user's words for it."""
Draw = Mapping[str, int]
"""For each parameter, the index of the choice that this user wants. 0 is the package's own way."""
Patch = Annotated[list[str], Field(min_length=2, max_length=2)]
ParameterName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]

_SLOT = re.compile(r"<<([a-z][a-z0-9_]*)>>")


class DrawnConstraint(Model):
    """A requirement that only the user knows, and that differs from one user to the next."""

    answer: Text
    """What the user says. `<<name>>` stands for the choice drawn for that parameter."""
    triggers: Annotated[list[Text], Field(min_length=1)]
    """Example questions about it."""
    draw: Annotated[dict[ParameterName, Choices], Field(min_length=1)]
    """Its parameters. The reference reads each as `RULES.name`."""
    patches: list[Patch] = Field(default_factory=list)
    """`[old, new]` replacements that make the package's code read the parameters."""
    after: Slug | None = None
    """The record that brings this matter up, if the brief doesn't."""
    cue: Text | None = None
    """The words in that record that bring it up."""


class BriefPhrase(Model):
    """A vague `phrase` of the brief, and what the user means by it."""

    phrase: Text
    answer: Text
    triggers: list[Text] = Field(default_factory=list)


class DrawnManifest(Model):
    """Everything about a task but its code and its inputs, with what it inherits filled in."""

    format: Literal[2]
    base: Text | None = None
    """The `icae_v0` task that it inherits from."""
    project: bool = False
    """Whether a case is several requests with state between them."""
    split: Text
    field: Text
    brief: Text
    formats: str = ""
    """Syntax that every brief states, beyond the operations."""
    api: Text
    fallback: Text = "I have no requirement about that. Use your own judgement."
    indifferent: list[Text] = Field(default_factory=list)
    operations: dict[str, Text]
    sources: Annotated[list[PinnedPackage], Field(min_length=1)]
    phrases: dict[Slug, BriefPhrase] = Field(default_factory=dict)
    constraints: dict[Slug, DrawnConstraint] = Field(default_factory=dict)

    @cached_property
    def signatures(self) -> dict[str, Operation]:
        """The operations by name."""
        return {operation.name: operation for operation in map(Operation.parse, self.operations)}

    @property
    def language(self) -> Literal["python", "javascript"]:
        """The language of the reference."""
        return "python" if self.sources[0].registry == "pypi" else "javascript"

    @cached_property
    def parameters(self) -> dict[str, Choices]:
        """The choices of every constraint's parameters."""
        return {
            name: choices for c in self.constraints.values() for name, choices in c.draw.items()
        }

    @property
    def draws(self) -> int:
        """How many different draws there are."""
        return math.prod(len(choices) for choices in self.parameters.values())

    def package_draw(self) -> dict[str, int]:
        """The draw in which the reference behaves as the package does."""
        return dict.fromkeys(self.parameters, 0)

    def draw(self, seed: int) -> dict[str, int]:
        """What the user of episode `seed` wants. All choices are equally likely."""
        # With the package in the stream, one seed doesn't favour the same choices in every task.
        return {
            name: random.Random(f"{self.sources[0].name} {name} {seed}").randrange(len(choices))
            for name, choices in self.parameters.items()
        }

    def values(self, draw: Draw) -> dict[str, Value]:
        """The reference's `RULES` for a draw."""
        return {name: list(choices)[draw[name]] for name, choices in self.parameters.items()}

    def wording(self, name: str, index: int) -> str:
        """The user's words for one choice of a parameter."""
        choices = self.parameters[name]
        words = list(choices.values())[index] if isinstance(choices, dict) else choices[index]
        return words if isinstance(words, str) else show(words)

    def wordings(self, record: str) -> list[str]:
        """The user's words for every choice of a constraint. Other records have none."""
        draw = self.constraints[record].draw if record in self.constraints else {}
        return [
            self.wording(name, n) for name, choices in draw.items() for n in range(len(choices))
        ]

    def fill(self, text: str, draw: Draw) -> str:
        """`text`, with the user's words for the draw in place of each `<<name>>`."""
        return _SLOT.sub(lambda slot: self.wording(slot[1], draw[slot[1]]), text).strip()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if RESET in self.signatures and self.project:
            raise ValueError(f"the operation {RESET!r} is the grader's own")
        if len({source.registry for source in self.sources}) > 1:
            raise ValueError("all sources must come from one registry")
        ids = [API_ID, EXAMPLES_ID, *self.constraints, *self.phrases]
        names = [name for constraint in self.constraints.values() for name in constraint.draw]
        for kind, used in (("ids", ids), ("parameters", names)):
            if repeated := sorted({name for name in used if used.count(name) > 1}):
                raise ValueError(f"these {kind} are reserved or used twice: {', '.join(repeated)}")
        for name, choices in self.parameters.items():
            wordings = {self.wording(name, index) for index in range(len(choices))}
            if len(wordings) < max(2, len(choices)):
                raise ValueError(f"the parameter {name} needs two or more choices, all different")
            if any(map(_SLOT.search, wordings)):
                raise ValueError(f"a choice of {name} holds a <<slot>>, and only answers may")
        self._check_slots()
        for id_, constraint in self.constraints.items():
            if constraint.after is not None and constraint.after not in ids:
                raise ValueError(f"in {id_}: {unknown('record', constraint.after, ids)}")
            if (constraint.after is None) != (constraint.cue is None):
                raise ValueError(f"in {id_}: `after` and `cue` go together")
        return self

    def _check_slots(self) -> None:
        answers = {id_: item.answer for id_, item in (self.phrases | self.constraints).items()}
        for id_, answer in answers.items():
            for name in _SLOT.findall(answer):
                if name not in self.parameters:
                    raise ValueError(f"in {id_}: {unknown('parameter', name, self.parameters)}")
        for id_, constraint in self.constraints.items():
            for name in constraint.draw:
                if f"<<{name}>>" not in constraint.answer:
                    raise ValueError(f"the answer of {id_} must say what is drawn, with <<{name}>>")
        if any(map(_SLOT.search, [self.brief, self.formats, *self.operations.values()])):
            raise ValueError("the brief, the formats and the operations can't hold a <<slot>>")
