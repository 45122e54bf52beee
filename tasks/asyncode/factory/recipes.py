"""What the factory is asked for. The catalogue's tasks are all made from `recipes.toml`."""

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveInt

from teamgym.schema import Model, read_document
from teamgym.tasks.asyncode.task import CATALOGUE

RECIPES = CATALOGUE.root / "recipes.toml"


class TaskRecipe(Model):
    """A source, and the choices that the factory needs to make a task of it."""

    source: str
    """`name==version`, or a project's folder."""
    agents: int = Field(default=2, ge=2, le=4)
    previous: str | None = None
    """The version to start from, for a release-to-release task."""
    alternative: NonNegativeInt = 0
    """Which split to take, where 0 is the best."""
    most_dependencies: PositiveInt | None = None
    """One more than there are agents, unless given."""
    renames: PositiveInt = 2
    """The most interfaces to prove fit for contract drift."""
    requirements: tuple[str, ...] = ()
    """Packages to install besides those that the factory finds."""
    leave_out: tuple[str, ...] = ()
    """The starts of the ids of tests not to use."""
    owners: tuple[tuple[str, ...], ...] = ()
    """Each agent's files, in place of the factory's split. Modules not named stay whole."""
    problem: str = ""
    roles: tuple[str, ...] = ()
    contracts: dict[str, str] = Field(default_factory=dict)
    """By dependency id. Like `problem` and `roles`, these replace the factory's words."""


class RecipeBook(Model):
    """The contents of `recipes.toml`: for each split, the recipes by task name."""

    test: dict[str, TaskRecipe]
    train: dict[str, TaskRecipe]


def catalogue() -> dict[Path, TaskRecipe]:
    """The catalogue's recipes, by the folder of the task that each makes."""
    return {
        CATALOGUE.root / split / name: recipe
        for split, recipes in read_document(RECIPES, RecipeBook)
        for name, recipe in recipes.items()
    }
