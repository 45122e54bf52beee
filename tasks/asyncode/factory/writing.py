"""Writing a task's folder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from teamgym import folders
from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.tasks.asyncode.manifest import FILENAME, FORMAT, Manifest, compact, expand

SOURCE_FOLDER = "source"
LEFT_OUT_FILE = "left-out.json"
FAILS = "fails or is skipped on the reference"


def write(
    manifest: Manifest,
    out: Path,
    source: Files | None = None,
    left_out: Mapping[str, str] | None = None,
) -> None:
    """Write a manifest into `out`.

    Args:
        manifest: The task.
        out: Its folder, which is made if need be.
        source: The project's files, if the manifest's source is the folder `SOURCE_FOLDER`.
        left_out: By test or test file, why it is not used. It goes into `LEFT_OUT_FILE`.
    """
    data = {"format": FORMAT, "name": manifest.name, "split": manifest.split}
    data |= manifest.model_dump(mode="json", exclude_defaults=True)
    data["tests"] = _shortest(manifest.tests)
    for each in data["dependencies"]:  # type: ignore[attr-defined]
        each |= {side: _shortest(each[side]) for side in ("upstream", "downstream", "integrated")}
    try:
        out.mkdir(parents=True, exist_ok=True)
        if source is not None:
            folders.write_files(out / SOURCE_FOLDER, source)
        if left_out:
            text = _json(dict(sorted(left_out.items())), 0)
            (out / LEFT_OUT_FILE).write_text(text + "\n", encoding="utf-8")
        (out / FILENAME).write_text(_json(data, 0) + "\n", encoding="utf-8")
    except OSError as error:
        raise TaskError(f"Cannot write {error.filename}: {error.strerror}.") from None


def _shortest(tests: Sequence[str]) -> object:
    """The compact form, unless it would lose an id, such as one with a space in it."""
    short = compact(tests)
    return short if sorted(expand(short)) == sorted(tests) else list(tests)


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
