"""A world's code as the meter's sandbox sees it: read-only, with its bytecode compiled."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from teamgym import cache, folders
from teamgym.errors import InfrastructureError
from teamgym.folders import Files
from teamgym.sandbox import Backend, Mount, Sandbox, Spec
from teamgym.tasks.swecraft.world import Dependent, World

# The two paths have the same length, because an import's cost depends a little on its path.
START, RELEASED = "/opt/start", "/opt/newer"

Releases = Mapping[str, Files]
"""By package, the library files of each release that differs from the starting one."""


class StagedCode:
    """Holds the starting packages, and beside them the releases being measured."""

    def __init__(self, world: World, backend: Backend) -> None:
        self._world, self._backend = world, backend
        self._start = starting_folder(world, backend)
        self._released = cache.Scratch()
        self._staged: dict[str, Files] = {}
        self.mounts = (Mount(self._start, START), Mount(self._released.path, RELEASED))

    def path(self, dependent: Dependent, releases: Releases) -> list[str]:
        """Put `releases` in place, and give the folders from which `dependent` imports."""
        for name in dependent.uses:
            if name in releases and self._staged.get(name) != releases[name]:
                self._staged.pop(name, None)
                self._replace(name, releases[name])
                self._staged[name] = releases[name]
        packages = [f"{RELEASED if name in releases else START}/{name}" for name in dependent.uses]
        return [*packages, f"{START}/{dependent.name}"]

    def close(self) -> None:
        """Remove the staged releases."""
        self._released.close()

    def _replace(self, name: str, files: Files) -> None:
        starting = [package for package in self._world.packages if package.name == name]
        original = starting[0].starting_library() if starting else {}
        changed = [path for path in files if files[path] != original.get(path)]
        folder = self._released.path / name
        folders.remove(folder)
        folder.mkdir()
        folders.write_files(folder, files)
        for path in map(Path, files.keys() - changed):
            source = self._start / name / path.parent / "__pycache__"
            for bytecode in source.glob(f"{path.stem}.*.pyc") if path.suffix == ".py" else ():
                (folder / path.parent / "__pycache__").mkdir(exist_ok=True)
                shutil.copyfile(bytecode, folder / path.parent / "__pycache__" / bytecode.name)
        _compile(self._backend, self._released.path, (f"{name}/{path}" for path in changed))


def starting_folder(world: World, backend: Backend) -> Path:
    """A cached folder with a subfolder for each package's library and each dependent's checks."""

    def build(folder: Path) -> None:
        trees = {package.name: package.starting_library() for package in world.packages}
        trees |= {dependent.name: world.checks(dependent) for dependent in world.hidden}
        files = {f"{name}/{path}": trees[name][path] for name in trees for path in trees[name]}
        folders.write_files(folder, files)
        if not _compile(backend, folder, files):
            raise InfrastructureError(f"Compiling the world {world.name} was cut short.")

    return cache.entry("world", cache.digest(world.hash, backend.interpreter().version), build)


def _compile(backend: Backend, folder: Path, paths: Iterable[str]) -> bool:
    # On import, Python corrects the file name in bytecode if it is wrong. `-p /` makes it wrong
    # under both mounts, so that starting and released code pay the same.
    compile_all = "python3 -I -m compileall -qq --invalidation-mode unchecked-hash -i - -p /"
    command = f"cd {RELEASED} && {compile_all}"
    listing = "".join(f"./{path}\n" for path in paths if path.endswith(".py"))
    with Sandbox(backend, Spec(mounts=(Mount(folder, RELEASED, writable=True),))) as sandbox:
        return not sandbox.run(command, stdin=listing.encode(), timeout=900).stopped
