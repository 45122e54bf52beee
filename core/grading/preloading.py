"""Choosing the dependencies to import once, in the process that each graded run is forked from."""

import json
import posixpath
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from teamgym.folders import Files

_IMPORT = re.compile(
    rb"^(?:import +(\w[\w.]*)|from +(\w[\w.]*) +import +\(?\s*(\w+))", re.MULTILINE
)
_IMPORTED_ALREADY = {"_pytest", "pluggy", "pytest"}


def request(files: Files, import_roots: Sequence[str], installed: Path) -> bytes | None:
    """What the guest's `preload` takes, or None if there is nothing to import.

    It lists pytest's plugins, and the installed modules that `files` import at their top level.
    """
    sources = [path for path in files if path.endswith(".py")]
    own = _own_names(sources, import_roots)
    available = {path.name.partition(".")[0] for path in installed.iterdir()}
    available -= own | _IMPORTED_ALREADY
    wanted = {
        ((plain or parent).decode(), name.decode())
        for path in sources
        for plain, parent, name in _IMPORT.findall(files[path].data)
    }
    for distribution in metadata.distributions(path=[str(installed)]):
        wanted |= {(each.module, "") for each in distribution.entry_points.select(group="pytest11")}
    imports = sorted(each for each in wanted if each[0].partition(".")[0] in available)
    return json.dumps({"imports": imports, "own": sorted(own)}).encode() if imports else None


def _own_names(sources: Sequence[str], import_roots: Sequence[str]) -> set[str]:
    """The top-level names that the tree could answer for.

    Besides the import roots, pytest may put any folder that is not a package on the path.
    """
    roots = {"", *(posixpath.normpath(root) for root in import_roots)}
    packages = {posixpath.dirname(p) for p in sources if posixpath.basename(p) == "__init__.py"}
    names = set()
    for path in sources:
        parts = path.removesuffix(".py").split("/")
        for depth, name in enumerate(parts):
            if (folder := "/".join(parts[:depth])) in roots or folder not in packages:
                names.add(name)
    return names
