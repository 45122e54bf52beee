"""Our own Python modules, prepared for running inside a sandbox."""

import functools
import py_compile
import shutil
from pathlib import Path

from teamgym import cache

GUEST = "/opt/teamgym"
"""Where a sandbox sees them."""


def guest_folder(modules: tuple[Path, ...]) -> Path:
    """A folder with these modules and their bytecode, to mount at `GUEST`.

    It is in the cache, since Docker on a Mac may not be able to mount the installed package.
    """

    def build(folder: Path) -> None:
        for module in modules:
            py_compile.compile(
                str(shutil.copy(module, folder)),
                dfile=f"{GUEST}/{module.name}",
                invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
            )

    return cache.entry("guest", source_digest(modules), build, mounted=True)


@functools.cache
def source_digest(modules: tuple[Path, ...]) -> str:
    """A hash of source files of ours, so that a cache key changes when they do."""
    return cache.digest([(module.name, module.read_bytes()) for module in modules])
