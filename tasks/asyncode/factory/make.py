"""From a recipe to a task folder."""

import functools
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from teamgym import folders
from teamgym.errors import TaskError, unknown
from teamgym.folders import Files
from teamgym.sandbox import Backend
from teamgym.sources import pypi
from teamgym.tasks.asyncode import AsynCodeTask
from teamgym.tasks.asyncode.drift.search import find_interfaces
from teamgym.tasks.asyncode.factory import project, seams, splitting, wording
from teamgym.tasks.asyncode.factory.dependencies import DependencyFinder, order
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe
from teamgym.tasks.asyncode.factory.study import Study, choose_lock, study
from teamgym.tasks.asyncode.manifest import FILENAME, FORMAT, Assignment, Manifest, compact

_SOURCE_FOLDER = "source"
_MOST_SPLITS_TRIED = 4


def make(
    recipe: TaskRecipe,
    out: Path,
    backend: Backend,
    split: str = "train",
    pins: Manifest | None = None,
) -> Manifest:
    """Write a task into `out`, or raise a `TaskError` that says why there is none.

    An earlier manifest as `pins` lends its hashes and its lock, so that the index has no say.
    """
    try:
        origin, previous = _locate(recipe, pins)
        source = project.read_folder(origin) if isinstance(origin, Path) else origin.files()
        layout = project.read(source, origin.name)
        if not layout.tests:
            where = "folder" if isinstance(origin, Path) else "release"
            raise TaskError(f"there are no tests in the {where}.")
        lock = pins.lock if pins else choose_lock(source, layout, recipe.requirements)
        old = previous.files() if previous else None
        found = study(backend, source, layout, lock, old, recipe.leave_out)
        team = next(itertools.islice(_teams(found, recipe), recipe.alternative, None), None)
        if team is None:
            further = "further " if recipe.alternative else ""
            raise TaskError(
                f"no {further}split gives each of {recipe.agents} "
                "agents a dependency that tests can check. Try fewer agents."
            )
        owned = {path for share in team["agents"].values() for path in share.files}
        manifest = Manifest(
            name=out.resolve().name,
            split=split,
            problem=recipe.problem or wording.problem(layout, recipe.previous),
            source=_SOURCE_FOLDER if isinstance(origin, Path) else origin,
            previous=previous,
            retired=found.retired,
            license=layout.license,
            remove=found.remove,
            add=layout.metadata,
            lock=lock,
            import_roots=found.suite.import_roots,
            pytest_options=found.suite.pytest_options,
            keep={path: tuple(kept) for path, kept in found.keep.items() if kept and path in owned},
            tests=tuple(found.traces),
            left_out=dict(found.left_out),
            **team,
        )
    except TaskError as error:
        raise TaskError(f"Cannot make a task of {recipe.source}: {error}") from None
    write(manifest, out, source if isinstance(origin, Path) else None)
    interfaces = find_interfaces(
        AsynCodeTask(out, manifest), backend, most=recipe.renames, tries=2 * recipe.renames + 2
    )
    manifest = manifest.model_copy(update={"drift": interfaces})
    write(manifest, out)
    return manifest


def write(manifest: Manifest, out: Path, source: Files | None = None) -> None:
    """Write a manifest into `out`, with a copy of `source` if the task is made of a folder."""
    data = {"format": FORMAT, "name": manifest.name, "split": manifest.split}
    data |= manifest.model_dump(mode="json", exclude_defaults=True)
    data["tests"] = compact(manifest.tests)
    for each in data["dependencies"]:  # type: ignore[attr-defined]
        each |= {side: compact(each[side]) for side in ("upstream", "downstream", "integrated")}
    try:
        out.mkdir(parents=True, exist_ok=True)
        if source is not None:
            folders.write_files(out / _SOURCE_FOLDER, source)
        (out / FILENAME).write_text(_json(data, 0) + "\n", encoding="utf-8")
    except OSError as error:
        raise TaskError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _locate(
    recipe: TaskRecipe, pins: Manifest | None
) -> tuple[Path | pypi.Release, pypi.Release | None]:
    folder = Path(recipe.source).expanduser()
    if folder.is_dir():
        if recipe.previous:
            raise TaskError("--from names an earlier release, so it needs name==version.")
        return folder.resolve(), None
    if "==" not in recipe.source:
        raise TaskError("it is neither a folder nor name==version, such as cachetools==5.5.0.")
    known = {str(each): each for each in (pins.source, pins.previous)} if pins else {}

    def pin(requirement: str) -> pypi.Release:
        release = known.get(requirement)
        return release if isinstance(release, pypi.Release) else _pin(requirement)

    release = pin(recipe.source)
    return release, pin(f"{release.name}=={recipe.previous}") if recipe.previous else None


_pin = functools.cache(pypi.pin)


def _teams(found: Study, recipe: TaskRecipe) -> Iterator[dict[str, Any]]:
    """The manifest's `agents`, `order` and `dependencies`, for each split that works."""
    modules, all_seams = found.ablation.unfinished, seams.find(found)
    what = "changed" if recipe.previous else "tested"
    if not all_seams:
        compiled = " It has a compiled core." if found.project.compiled else ""
        raise TaskError(
            f"nothing crosses modules: no test needs two modules of which one uses the other "
            f"({what}: {', '.join(modules) or 'none'}).{compiled}"
        )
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


def _json(value: object, depth: int) -> str:
    """One line for each entry of the outer levels: small, and still fit for a diff."""
    if depth == 2 or not value or not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    indent = "\n" + " " * (depth + 1)
    if isinstance(value, list):
        items, marks = [_json(item, depth + 1) for item in value], "[]"
    else:
        items = [f"{json.dumps(key)}: {_json(item, depth + 1)}" for key, item in value.items()]
        marks = "{}"
    return marks[0] + indent + f",{indent}".join(items) + indent[:-1] + marks[1]
