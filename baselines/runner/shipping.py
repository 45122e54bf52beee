"""What a worker needs from the driver, with which it shares no files."""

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
class Parcel:
    """A folder on its way."""

    name: str
    files: Files = field(repr=False)
    key: str

    @classmethod
    def pack(cls, name: str, paths: Iterable[tuple[str, Path]]) -> "Parcel":
        files, total = {}, 0
        for relative, path in paths:
            status = path.stat()
            if (total := total + status.st_size) > MOST_BYTES:
                raise TaskError(f"{name} is over the {MOST_BYTES >> 20} MB that can go to workers.")
            mode = EXECUTABLE if status.st_mode & 0o100 else REGULAR
            files[relative] = File(path.read_bytes(), mode)
        return cls(name, files, cache.digest(name, fingerprint(files)))

    def unpack(self) -> Path:
        """The folder in this machine's cache, under the name that it had."""
        inside = {f"{self.name}/{path}": file for path, file in self.files.items()}
        return cache.entry("shipped", self.key, lambda to: write_files(to, inside)) / self.name


def task(folder: Path) -> Parcel:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return Parcel.pack(folder.name, ((path.relative_to(folder).as_posix(), path) for path in paths))


def code() -> Parcel:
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
        root = path.parents[min(len(inner) + package, len(path.parents) - 1)]
        # A package's other modules may be imported later, inside a function.
        for each in path.parent.rglob("*.py") if package else [path]:
            paths[each.relative_to(root).as_posix()] = each
    return Parcel.pack("code", paths.items())
