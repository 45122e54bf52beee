"""Finding a catalogue's tasks, and remembering their summaries so that lists need read none."""

import contextlib
import json
import logging
import os
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from teamgym import cache
from teamgym.errors import TaskError

logger = logging.getLogger(__name__)

Summary: TypeAlias = dict[str, Any]
"""A row of `teamgym tasks list`: `name`, `split`, and the benchmark's own columns."""


def find_tasks(root: Path, manifest: str) -> dict[str, str]:
    """The folders under `root` that hold a file named `manifest`, by their names in order.

    Raises:
        TaskError: Two of them have one name.
    """
    found: dict[str, str] = {}
    pending, links_followed = [str(root)], {str(root)}
    while pending:
        folder = pending.pop()
        if os.path.isfile(f"{folder}/{manifest}"):
            name = os.path.basename(folder)
            if name in found:
                first, second = sorted((found[name], folder))
                raise TaskError(f"Two tasks are named {name}: {first} and {second}. Rename one.")
            found[name] = folder
            continue
        for entry in os.scandir(folder) if os.path.isdir(folder) else ():
            if entry.is_symlink():
                target = os.path.realpath(entry.path)
                if target in links_followed:  # Links can form a circle.
                    continue
                links_followed.add(target)
            if entry.is_dir() and not entry.name.startswith("."):
                pending.append(entry.path)
    return dict(sorted(found.items()))


def summaries(
    folders: Mapping[str, str], key: str, summarise: Callable[[str], Summary]
) -> dict[str, Summary]:
    """Each task's summary, from an index in the cache. Only new and changed tasks are read.

    Args:
        folders: The tasks' folders by name.
        key: Names the index. It must change whenever `summarise` does.
        summarise: Reads the task in a folder.
    """
    path = cache.root() / "indexes" / f"{key}.json"
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError):
        stored = {}
    current = {}
    for folder in folders.values():
        stamp = _stamp(folder)
        if folder in stored and stored[folder][0] == stamp:
            current[folder] = stored[folder]
        else:
            logger.debug("Indexing the task in %s", folder)
            current[folder] = [stamp, summarise(folder)]
    if current != stored:
        _save(path, current)
    return {name: current[folder][1] for name, folder in folders.items()}


def _stamp(folder: str) -> list[int]:
    """Changes when a file directly in `folder` does."""
    statuses = [entry.stat() for entry in os.scandir(folder) if entry.is_file()]
    return [sum(s.st_mtime_ns + s.st_ctime_ns for s in statuses), sum(s.st_size for s in statuses)]


def _save(path: Path, index: object) -> None:
    draft = path.with_name(uuid.uuid4().hex)
    with contextlib.suppress(OSError):  # Without an index, lists are only slower.
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps(index), encoding="utf-8")
        draft.replace(path)
