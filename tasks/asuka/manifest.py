"""The contents of a task's `task.toml`. See docs/asuka-tasks.md."""

from typing import Literal

from pydantic import Field, PositiveFloat, field_validator

from teamgym.schema import Model

Kind = Literal["existence", "functionality", "robustness"]


class CriterionEntry(Model):
    """One `[criteria.NAME]` table."""

    kind: Kind = "functionality"
    weight: PositiveFloat | None = None
    needs: tuple[str, ...] = ()
    says: str
    script: str
    late: bool = False
    """Whether the user asks for it only after the first round."""
    replaces: tuple[str, ...] = ()
    """The criteria that the user then no longer wants."""


class BasedOn(Model):
    """Takes the reference and the starter of an `asuka_v0` task, in place of folders."""

    task: str
    edits: tuple[tuple[str, str], ...] = ()
    """Pairs of a text in that reference, and what replaces it everywhere."""
    additions: str = ""
    """JavaScript for further features, which runs inside `additions.js` after each render."""


class Everyday(Model):
    """Takes up criteria of `everyday.toml`, and gives the words for their sentences."""

    criteria: tuple[str, ...]
    entry: str = Field(min_length=1)
    """What the app lists, such as "stay"."""
    entries: str
    details: str
    """What the routine `details` checks, such as "its cabin"."""
    figures: str
    """What the routines `figures`, `rest` and `amended` check, such as "the total"."""


class AsukaManifest(Model):
    """A whole manifest."""

    format: Literal[1]
    category: str
    split: str = Field("test", min_length=1)
    request: str
    notes: str = ""
    """What the user hands over with the request, since nobody could infer it."""
    facts: dict[str, str] = Field(default_factory=dict)
    """Recipes for values that are drawn once for an episode."""
    based_on: BasedOn | None = None
    everyday: Everyday | None = None
    words: dict[str, str] = Field(default_factory=dict)
    values: dict[str, str] = Field(default_factory=dict)
    routines: dict[str, str] = Field(default_factory=dict)
    criteria: dict[str, CriterionEntry] = Field(min_length=1)

    @field_validator("words")
    @classmethod
    def _check_words(cls, words: dict[str, str]) -> dict[str, str]:
        for name, choices in words.items():
            if not all(choice.strip(" !") for choice in choices.split("|")):
                raise ValueError(f"{name!r} has an empty choice, which any page would match.")
        return words

    def content(self) -> dict[str, object]:
        """The manifest as JSON. Newer keys are left out if unused, so that old hashes stay."""
        data = self.model_dump(mode="json")
        for table in (data, *data["criteria"].values()):
            for key in ("notes", "facts", "based_on", "everyday", "late", "replaces"):
                if key in table and not table[key]:
                    del table[key]
        return data
