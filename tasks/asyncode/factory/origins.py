"""Finding what a recipe's source names: a folder, a release on PyPI, or a git commit."""

import datetime
import functools
import re
from dataclasses import dataclass
from pathlib import Path

from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.sources import git, pypi
from teamgym.tasks.asyncode.factory import project
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe
from teamgym.tasks.asyncode.manifest import Manifest

_pin = functools.cache(pypi.pin)


@dataclass(frozen=True)
class LocatedSource:
    """A project's files, and what a manifest records of where they came from."""

    name: str
    files: Files
    pinned: pypi.Release | git.Commit | None = None
    """None for a folder, which is copied into the task."""
    released: datetime.date | None = None
    previous: pypi.Release | None = None


def locate(recipe: TaskRecipe, pins: Manifest | None) -> LocatedSource:
    """Fetch a recipe's source. An earlier manifest as `pins` lends its hashes and its date.

    Raises:
        TaskError: There is no such source.
    """
    source, folder = recipe.source, Path(recipe.source).expanduser()
    if recipe.previous and (source.startswith("git+") or folder.is_dir()):
        raise TaskError("--from names an earlier release, so it needs name==version.")
    if source.startswith("git+"):
        commit = git.Commit.from_text(source)
        return LocatedSource(commit.name, commit.files(), commit, commit.date())
    if folder.is_dir():
        return LocatedSource(folder.resolve().name, project.read_folder(folder.resolve()))
    if "==" not in source:
        raise TaskError(
            "there is no such folder or list, and it is neither name==version, such as "
            "cachetools==5.5.0, nor git+URL@COMMIT."
        )
    known = {str(each): each for each in (pins.source, pins.previous)} if pins else {}

    def pin(requirement: str) -> pypi.Release:
        release = known.get(requirement)
        return release if isinstance(release, pypi.Release) else _pin(requirement)

    release = pin(source)
    released = pins.released if pins and pins.source == release else pypi.release_date(release)
    previous = pin(f"{release.name}=={recipe.previous}") if recipe.previous else None
    return LocatedSource(release.name, release.files(), release, released, previous)


def default_name(source: str) -> str:
    """A name for the task that is made of a source, without fetching it."""
    if source.startswith("git+"):
        name = source.rpartition("@")[0].rstrip("/").removesuffix(".git").rpartition("/")[2]
    elif Path(source).expanduser().is_dir():
        name = Path(source).expanduser().resolve().name
    else:
        name = source.partition("==")[0]
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-") or "task"
