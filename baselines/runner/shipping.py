"""Sending a user's tasks and code to the workers of a cluster, which share no files with them."""

import os
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from teamgym import cache
from teamgym.errors import TaskError
from teamgym.folders import EXECUTABLE, REGULAR, File, Files, fingerprint, write_files

MOST_BYTES = 256 * 2**20


@dataclass(frozen=True)
class PackedFolder:
    """A folder's files in memory, to be sent to a worker. `key` is their digest."""

    name: str
    files: Files = field(repr=False)
    key: str

    @classmethod
    def pack(cls, name: str, paths: Iterable[tuple[str, Path]]) -> "PackedFolder":
        """Read files, each given as its path within the folder and its path on disk.

        Raises:
            TaskError: They are over `MOST_BYTES` together.
        """
        files, total = {}, 0
        for relative, path in paths:
            status = path.stat()
            if (total := total + status.st_size) > MOST_BYTES:
                raise TaskError(f"{name} is over the {MOST_BYTES >> 20} MB that can go to workers.")
            mode = EXECUTABLE if status.st_mode & 0o100 else REGULAR
            files[relative] = File(path.read_bytes(), mode)
        return cls(name, files, cache.digest(name, fingerprint(files)))

    def unpack(self) -> Path:
        """Write the folder into this machine's cache under its own name, and return its path."""
        inside = {f"{self.name}/{path}": file for path, file in self.files.items()}
        return cache.entry("shipped", self.key, lambda to: write_files(to, inside)) / self.name


def pack_task(folder: Path) -> PackedFolder:
    """Every file in a task's folder."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return PackedFolder.pack(
        folder.name, ((path.relative_to(folder).as_posix(), path) for path in paths)
    )


def pack_code() -> PackedFolder:
    """The Python files of the imported modules and packages that no installer put in place."""
    installed = {Path(path).resolve() for path in sysconfig.get_paths().values()} - {Path("/")}
    paths: dict[str, Path] = {}
    for name, module in list(sys.modules.items()):
        top, *inner = name.split(".")
        source = getattr(module, "__dict__", {}).get("__file__")
        if top in ("teamgym", "__main__", "__mp_main__") or not str(source).endswith(".py"):
            continue
        path = Path(os.path.abspath(str(source)))
        if {"site-packages", "dist-packages"} & set(path.parts) or not path.is_file():
            continue
        if not installed.isdisjoint(path.resolve().parents):
            continue
        package = path.name == "__init__.py"
        depth = len(inner) + 1 if package else len(inner)
        root = path.parents[min(depth, len(path.parents) - 1)]
        # A package's other modules may be imported later, inside a function.
        sources = path.parent.rglob("*.py") if package else [path]
        for each in sources:
            paths[each.relative_to(root).as_posix()] = each
    return PackedFolder.pack("code", paths.items())
