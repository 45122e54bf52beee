"""The needs that many tasks share, which `everyday.toml` states once."""

import functools
import string
from pathlib import Path
from typing import Any

from teamgym.errors import TaskError, unknown
from teamgym.schema import read_data
from teamgym.tasks.asuka.manifest import AsukaManifest, CriterionEntry


@functools.cache
def _shared() -> dict[str, Any]:
    tables: dict[str, Any] = read_data(Path(__file__).with_name("everyday.toml"))
    return tables


def expanded(manifest: AsukaManifest) -> AsukaManifest:
    """`manifest` with the criteria that its `[everyday]` table names, ahead of its own.

    Raises:
        TaskError: The table names an unknown criterion, or one that the task also has itself.
    """
    table, shared = manifest.everyday, _shared()
    if table is None:
        return manifest
    article = "an" if table.entry[0] in "aeiou" else "a"
    nouns = table.model_dump() | {"an_entry": f"{article} {table.entry}"}
    criteria = {}
    for name in table.criteria:
        if name not in shared["criteria"]:
            raise TaskError(unknown("everyday criterion", name, shared["criteria"]))
        if name in manifest.criteria:
            raise TaskError(f"{name!r} is both an everyday criterion and one of the task's own.")
        entry = shared["criteria"][name]
        worded = {key: string.Template(entry[key]).substitute(nouns) for key in ("says", "script")}
        criteria[name] = CriterionEntry(**entry | worded)
    tables = {key: shared[key] | getattr(manifest, key) for key in ("words", "values", "routines")}
    return manifest.model_copy(update=tables | {"criteria": criteria | manifest.criteria})
