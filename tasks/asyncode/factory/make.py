"""From a recipe to a task folder."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from teamgym.errors import TaskError, unknown
from teamgym.sandbox import Backend
from teamgym.sources import pypi
from teamgym.tasks.asyncode import AsynCodeTask, briefs
from teamgym.tasks.asyncode.drift.search import find_interfaces
from teamgym.tasks.asyncode.factory import (
    locking,
    origins,
    probe,
    project,
    seams,
    splitting,
    wording,
    writing,
)
from teamgym.tasks.asyncode.factory.dependencies import DependencyFinder, order
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe
from teamgym.tasks.asyncode.factory.study import Study, commonest, study
from teamgym.tasks.asyncode.manifest import Assignment, Manifest

logger = logging.getLogger(__name__)

_MOST_SPLITS_TRIED = 4
_MOST_DESELECTED = 400
"""They travel in one environment variable, which Linux limits to 128 KiB."""


def make(
    recipe: TaskRecipe,
    out: Path,
    backend: Backend,
    split: str = "train",
    pins: Manifest | None = None,
) -> Manifest:
    """Make a task.

    Args:
        recipe: The source, and the choices.
        out: The folder to write. Its name is the task's.
        backend: Where the project's tests run.
        split: The split that the task belongs to.
        pins: An earlier manifest. It lends its hashes and its lock, so that the index has no say.

    Raises:
        TaskError: Says why there is no task. Nothing is written then.
    """
    try:
        source = origins.locate(recipe, pins)
        found = _study(recipe, source, backend, pins)
        manifest = _manifest(recipe, source, found, out.resolve().name, split)
    except TaskError as error:
        raise TaskError(f"Cannot make a task of {recipe.source}: {error}") from None
    left_out = {
        path: f"does not import: {error.removeprefix('E').strip()}"
        for path, error in found.uncollected.items()
    }
    writing.write(
        manifest, out, None if source.pinned else source.files, left_out | dict(found.unusable)
    )
    if recipe.complete_brief:
        problem = briefs.complete_problem(AsynCodeTask(out, manifest))
        options = (*manifest.pytest_options, *_deselect_failing(found))
        manifest = manifest.model_copy(update={"problem": problem, "pytest_options": options})
    if recipe.renames:
        interfaces = find_interfaces(
            AsynCodeTask(out, manifest), backend, most=recipe.renames, tries=2 * recipe.renames + 2
        )
        manifest = manifest.model_copy(update={"drift": interfaces})
    writing.write(manifest, out)
    return manifest


def _study(
    recipe: TaskRecipe, source: origins.LocatedSource, backend: Backend, pins: Manifest | None
) -> Study:
    layout = project.read(source.files, source.name)
    if not layout.modules:
        raise TaskError(
            "it has no Python library. Only Python projects, tested by pytest or unittest, will do."
        )
    if not layout.tests:
        if isinstance(source.pinned, pypi.Release):
            raise TaskError(
                "there are no tests in the release. Give its repository: git+URL@COMMIT."
            )
        raise TaskError(f"there are no tests in the {'commit' if source.pinned else 'folder'}.")
    if not _supports(layout.python, python := backend.interpreter().version):
        logger.warning(
            "%s asks for Python %s, and sandboxes have %s.", recipe.source, layout.python, python
        )
    grading = recipe.grading or locking.choose_grading(source.files)
    logger.info("Studying %s, with %s grading.", recipe.source, grading)
    lock = (
        pins.lock
        if pins
        else locking.choose_lock(source.files, layout, recipe.requirements, grading)
    )
    old = source.previous.files() if source.previous else None
    try:
        return study(backend, source.files, layout, lock, old, recipe, grading)
    except probe.PytestRefusedError as error:
        if grading == "trimmed":
            raise
        logger.warning("%s: %s Trying without the project's addopts.", recipe.source, error)
        return study(backend, source.files, layout, lock, old, recipe, grading, ("-o", "addopts="))


def _supports(wanted: str, version: str) -> bool:
    try:
        return version in SpecifierSet(wanted)
    except InvalidSpecifier:  # Old releases have forms that are no longer allowed.
        return True


def _manifest(
    recipe: TaskRecipe, source: origins.LocatedSource, found: Study, name: str, split: str
) -> Manifest:
    team = next(itertools.islice(_teams(found, recipe), recipe.alternative, None), None)
    if team is None:
        further = "further " if recipe.alternative else ""
        raise TaskError(
            f"no {further}split gives each of {recipe.agents} "
            "agents a dependency that tests can check. Try fewer agents."
        )
    owned = {path for share in team["agents"].values() for path in share.files}
    data = {
        "name": name,
        "split": split,
        "problem": recipe.problem or wording.problem(found.project, recipe.previous),
        "source": source.pinned or writing.SOURCE_FOLDER,
        "released": source.released,
        "previous": source.previous,
        "retired": found.retired,
        "license": found.project.license,
        "remove": found.remove,
        "add": found.project.metadata,
        "lock": found.suite.lock,
        "import_roots": found.suite.import_roots,
        "pytest_options": found.suite.pytest_options,
        "grading": found.suite.grading,
        "keep": {path: tuple(kept) for path, kept in found.keep.items() if kept and path in owned},
        "tests": tuple(found.traces),
        "left_out": dict(sorted(Counter(found.unusable.values()).items())),
    }
    return Manifest.parse(data | team, "its manifest")


def _deselect_failing(found: Study) -> list[str]:
    """Options that hide from an agent's own pytest the tests that even the reference fails.

    `--deselect` takes the start of an id, so it is not used where that would cover a good test.
    """
    failing = sorted(
        t for t, why in found.unusable.items() if why in (writing.FAILS, probe.CRASHES)
    )
    safe = [test for test in failing if not any(good.startswith(test) for good in found.traces)]
    return [f"--deselect={test}" for test in safe[:_MOST_DESELECTED]]


def _teams(found: Study, recipe: TaskRecipe) -> Iterator[dict[str, Any]]:
    """The manifest's `agents`, `order` and `dependencies`, for each split that works."""
    modules, all_seams = found.ablation.unfinished, seams.find(found)
    what = "changed" if recipe.previous else "tested"
    if not all_seams:
        message = (
            f"nothing crosses modules: no test needs two modules of which one uses the other "
            f"({what}: {', '.join(modules) or 'none'})."
        )
        if found.project.compiled:
            message += " It has a compiled core."
        if found.uncollected:
            message += (
                f" Some test files don't import: {commonest(found.uncollected.values())}. Name a "
                "missing package with --with, or give git+URL@COMMIT if the release lacks a file."
            )
        raise TaskError(message)
    if len(modules) < recipe.agents:
        raise TaskError(f"{len(modules)} {what} modules are too few for {recipe.agents} agents.")
    if absent := {path for paths in recipe.owners for path in paths} - modules.keys():
        raise TaskError(unknown(f"{what} module", min(absent), modules))
    splits = [recipe.owners] if recipe.owners else splitting.splits(found, all_seams, recipe.agents)
    for split in itertools.islice(splits, recipe.alternative + _MOST_SPLITS_TRIED):
        owners = {f"dev_{index}": paths for index, paths in enumerate(split)}
        finder = DependencyFinder(found, owners)
        chosen = finder.dependencies(all_seams, recipe.most_dependencies or len(owners) + 1)
        if {end for each in chosen for end in (each.producer, each.consumer)} != owners.keys():
            continue
        if absent := recipe.contracts.keys() - {each.id for each in chosen}:
            raise TaskError(unknown("dependency", min(absent), [each.id for each in chosen]))
        roles: Sequence[str] = recipe.roles or [wording.role(found, paths) for paths in split]
        yield {
            "agents": {
                agent: Assignment(
                    role=role, files=paths, tests=tuple(finder.test_files(agent, chosen))
                )
                for (agent, paths), role in zip(owners.items(), roles, strict=True)
            },
            "order": order(list(owners), chosen),
            "dependencies": tuple(
                each.model_copy(update={"contract": recipe.contracts.get(each.id, each.contract)})
                for each in chosen
            ),
        }
