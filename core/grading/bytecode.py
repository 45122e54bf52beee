"""Bytecode for graded trees, so that only a file which no run has seen is compiled."""

import contextlib
import functools
import posixpath
from pathlib import Path

from teamgym import cache
from teamgym.folders import File, Files, fingerprint, read_files, write_files
from teamgym.sandbox import WORKSPACE, Sandbox

_COMPILE = f"python3 -I -m compileall -qq --invalidation-mode checked-hash {WORKSPACE}"
_LARGEST_SOURCE, _MOST_EDITS = 256 << 10, 512
_edits: dict[tuple[str, str, bytes], File | None] = {}
"""The bytecode of changed files, by Python, path and source."""


class Bytecode:
    """One suite's `.pyc` files for one Python. Python checks each against its source's hash."""

    def __init__(self, pristine: Files, python: str) -> None:
        tag = "cpython-" + "".join(python.split(".")[:2])
        self._python = python
        self._sources = {path: file for path, file in pristine.items() if path.endswith(".py")}
        self._places = {path: _bytecode_path(path, tag) for path in self._sources}
        self._pristine: Files | None = None

    def of(self, files: Files, sandbox: Sandbox) -> Files:
        """The bytecode to put beside `files`. It may replace what a grader's `sandbox` holds."""
        if self._pristine is None:
            key = cache.digest(fingerprint(self._sources), self._python)
            build = functools.partial(self._compile_pristine, sandbox)
            self._pristine = read_files(cache.entry("bytecode", key, build))
        found = {
            place: self._pristine.get(place)
            if files[path] == self._sources[path]
            else self._compile_edit(sandbox, path, files[path].data)
            for path, place in self._places.items()
            if path in files
        }
        return {place: compiled for place, compiled in found.items() if compiled}

    def _compile_pristine(self, sandbox: Sandbox, folder: Path) -> None:
        sandbox.load(self._sources)
        sandbox.run(_COMPILE, timeout=900)
        made = read_files(sandbox.workspace)
        write_files(folder, {path: made[path] for path in made if path.endswith(".pyc")})

    def _compile_edit(self, sandbox: Sandbox, path: str, source: bytes) -> File | None:
        """It is compiled in a fork that runs none of the tree, so other trees can trust it."""
        if len(source) > _LARGEST_SOURCE:
            return None
        key = (self._python, path, source)
        with contextlib.suppress(KeyError):
            return _edits[key]
        request = f"{WORKSPACE}/{path}\0".encode() + source
        for _ in range(3):
            if (ending := sandbox.call("teamgym_warm:compile_source", request)).stopped != "died":
                break
        compiled = File(ending.report) if ending.ok else None
        if len(_edits) >= _MOST_EDITS:
            _edits.clear()
        if not ending.stopped:
            _edits[key] = compiled
        return compiled


def _bytecode_path(source: str, tag: str) -> str:
    folder, name = posixpath.split(source.removesuffix(".py"))
    return posixpath.join(folder, "__pycache__", f"{name}.{tag}.pyc")
