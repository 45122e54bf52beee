"""`changes.toml`: realistic amendments that cross owners, written for one library.

Its texts are templates. `$word1` and `$number1`, `$word2` and so on stand for what the seed draws.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from teamgym.errors import TaskError, unknown
from teamgym.schema import Model
from teamgym.tasks.catalogue import read_manifest

FILENAME = "changes.toml"
PLACEHOLDER = re.compile(r"\$((?:word|Word|number|small)\d)")
"""A lower-case word, the same with a capital, a number of five digits, or one from 11 to 99."""
_OURS = Path(__file__).parents[1] / "catalogue_v1" / "changes"


class Edit(Model):
    """What must change in one file."""

    file: str
    request: str
    """What its owner must be told. It says all that the check looks at."""
    code: str
    """Python that makes the change when it is added to the end of the reference's file."""

    @model_validator(mode="after")
    def _check_words(self) -> Self:
        if not self.code.isascii():
            raise ValueError(f"The code for {self.file} must be ASCII. Write escapes instead.")
        told, used = (set(PLACEHOLDER.findall(text)) for text in (self.request, self.code))
        if untold := used - told:
            raise ValueError(
                f"The code for {self.file} uses ${min(untold)}, and its request doesn't."
            )
        if not any(name.lower().startswith("word") for name in used):
            raise ValueError(f"The code for {self.file} needs a drawn name, such as $word1.")
        return self


class Change(Model):
    """One amendment, with an edit in each of at least two files."""

    name: str = Field(min_length=1)
    edits: tuple[Edit, ...] = Field(min_length=2, max_length=8)
    check: str
    """A Python program that calls `observe(value)` on what the amended library computes."""
    outdates: tuple[str, ...] = ()
    """The ids of the visible tests that no longer hold. They are named, and not graded."""
    tasks: tuple[str, ...] = ()
    """The tasks that it is for, if not all those of its package."""

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        texts = [self.check, *(text for edit in self.edits for text in (edit.request, edit.code))]
        if odd := re.search(r"\$[A-Za-z]+\d", PLACEHOLDER.sub("", " ".join(texts))):
            raise ValueError(f"{odd[0]} is no placeholder. Use $word, $Word, $number or $small.")
        return self

    @model_validator(mode="after")
    def _check_secrets(self) -> Self:
        """An owner is told the other edits, and its code can read the check as it runs."""
        for edit in self.edits:
            others = [self.check, *(each.request for each in self.edits if each is not edit)]
            own = set(PLACEHOLDER.findall(edit.code)) - set(PLACEHOLDER.findall(" ".join(others)))
            if all(name.startswith("small") for name in own):
                raise ValueError(
                    f"The edit of {edit.file} needs a drawn word or number that neither the check "
                    "nor another edit's request holds."
                )
        return self


class _File(Model):
    format: int = 1
    changes: tuple[Change, ...]


def read(folder: Path, package: str, task: str, owners: Mapping[str, str]) -> tuple[Change, ...]:
    """The changes in a task's own folder, or else those of ours for its package that fit it.

    Args:
        folder: The task's.
        package: The name of its library.
        task: Its name.
        owners: The agent that owns each of its files.

    Raises:
        TaskError: The file is invalid, or a change in the task's own folder doesn't fit the task.
    """
    ours = folder.is_relative_to(_OURS.parent.resolve())
    path = _OURS / f"{package}.toml" if ours else folder / FILENAME
    fitting = []
    for change in read_manifest(path, _File).changes if path.exists() else ():
        if change.tasks and task not in change.tasks:
            continue
        if not (misfit := _misfit(change, owners)):
            fitting.append(change)
        elif not ours:
            raise TaskError(f"{path}, the change {change.name}: {misfit}")
    return tuple(fitting)


def _misfit(change: Change, owners: Mapping[str, str]) -> str:
    files = [edit.file for edit in change.edits]
    if unowned := [file for file in files if file not in owners]:
        return unknown("owned file", unowned[0], owners)
    if len({owners[file] for file in files}) == 1:
        return f"{owners[files[0]]} owns all its files, and it must cross owners."
    return ""
