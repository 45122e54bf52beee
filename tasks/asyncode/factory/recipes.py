"""What the factory is asked for. The catalogue's tasks are all made from `recipes.toml`."""

import re
from pathlib import Path
from typing import NamedTuple

from pydantic import Field, NonNegativeInt, PositiveInt

from teamgym.errors import TaskError
from teamgym.grading.suite import GradingName
from teamgym.schema import Model, read_data
from teamgym.tasks.asyncode.manifest import MOST_AGENTS
from teamgym.tasks.asyncode.task import CATALOGUE

RECIPES = CATALOGUE.root / "recipes.toml"


class TaskRecipe(Model):
    """A source, and the choices that the factory needs to make a task of it."""

    source: str = Field(min_length=1)
    """`name==version`, `git+URL@COMMIT`, or a project's folder."""
    agents: int = Field(default=2, ge=2, le=MOST_AGENTS)
    previous: str | None = None
    """The version to start from, for a release-to-release task."""
    alternative: NonNegativeInt = 0
    """Which split to take, where 0 is the best."""
    most_dependencies: PositiveInt | None = None
    """By default one more than there are agents. `asyncode_v1` allows a large library more."""
    renames: NonNegativeInt = 2
    """The most interfaces to prove fit for contract drift, which only `asyncode_v0` has."""
    requirements: tuple[str, ...] = ()
    """Packages to install besides those that the factory finds."""
    leave_out: tuple[str, ...] = ()
    """The starts of the ids of tests not to use."""
    grading: GradingName | None = None
    """Unless given, `trimmed` where the project's pytest and plugins allow it."""
    concurrent_tests: bool = True
    """Whether tests with threads, processes or sockets count, if they prove repeatable."""
    complete_brief: bool = True
    """Whether to apply `briefs.complete_problem`, and deselect the tests that can't pass."""
    owners: tuple[tuple[str, ...], ...] = ()
    """Each agent's files, in place of the factory's split. Modules not named stay whole."""
    problem: str = ""
    roles: tuple[str, ...] = ()
    contracts: dict[str, str] = Field(default_factory=dict)
    """By dependency id. Like `problem` and `roles`, these replace the factory's words."""


class PlannedTask(NamedTuple):
    """A task that is to be made."""

    name: str
    split: str
    recipe: TaskRecipe


def read_book(path: Path) -> list[PlannedTask]:
    """The recipes in a TOML file, each in a table `[SPLIT.NAME]`. `[defaults]` applies to them all.

    Raises:
        TaskError: The file is malformed.
    """
    splits = read_data(path)
    defaults = splits.pop("defaults", {})
    if not isinstance(defaults, dict):
        raise TaskError(f"{path}: 'defaults' must be a table, [defaults].")
    TaskRecipe.parse({"source": "any"} | defaults, f"{path}, in [defaults]")
    tasks = []
    for split, recipes in splits.items():
        if not (isinstance(recipes, dict) and all(isinstance(r, dict) for r in recipes.values())):
            raise TaskError(f"{path}: under {split!r}, each recipe must be a table [{split}.NAME].")
        for name, recipe in recipes.items():
            place = f"{path}, in [{split}.{name}]"
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise TaskError(f"{place}: a name is made of letters, digits, '_', '-' and '.'.")
            if "source" not in recipe and any(isinstance(v, dict) for v in recipe.values()):
                raise TaskError(f"{place}: there is no source. Put a name with a dot in quotes.")
            tasks.append(PlannedTask(name, split, TaskRecipe.parse(defaults | recipe, place)))
    return tasks


def catalogue() -> dict[Path, TaskRecipe]:
    """The catalogue's recipes, by the folder of the task that each makes."""
    return {CATALOGUE.root / each.split / each.name: each.recipe for each in read_book(RECIPES)}
