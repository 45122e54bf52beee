"""A repository's starting point, prepared once and shared by every episode."""

import functools
import os
import threading
from pathlib import Path

import pygit2

from teamgym import cache
from teamgym.errors import AgentError, TaskError
from teamgym.folders import File, Files, fingerprint, read_files, remove, write_files
from teamgym.repo import objects
from teamgym.repo.blobs import Blobs

ALWAYS_IGNORED = """\
__pycache__/
*.py[co]
*.egg-info/
.coverage
.coverage.*
.hypothesis/
.mypy_cache/
.pytest_cache/
.ruff_cache/
.benchmarks/
node_modules/
"""
_CONFIG = f"""\
[core]
\trepositoryformatversion = 0
\tfilemode = true
\tlogallrefupdates = true
\texcludesfile = {os.devnull}
[gc]
\tauto = 0
"""
_VERSION = 1
START_PACK = ".git/objects/pack/pack-start"
"""The pack of the starting commit, without its suffix. Snapshots rely on the name."""


class Origin:
    """One commit that holds `files` and no history, so that git reveals nothing else."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.fingerprint = fingerprint(files)
        self._lock = threading.Lock()
        self._repository: pygit2.Repository | None = None
        self.ignores = functools.lru_cache(4096)(self._ignores)

    @property
    def folder(self) -> Path:
        """A `.git` folder of the commit, beside the tree's ignore files."""
        key = cache.digest(self.fingerprint, ALWAYS_IGNORED, _CONFIG, _VERSION)
        return cache.entry("origin", key, self._build)

    @functools.cached_property
    def git_files(self) -> Files:
        """The `.git` folder of a new checkout."""
        return {f".git/{path}": file for path, file in read_files(self.folder / ".git").items()}

    @functools.cached_property
    def commit(self) -> str:
        """The id of the one commit."""
        return self.git_files[".git/refs/heads/main"].data.decode().strip()

    def _ignores(self, path: str) -> bool:
        """Whether the starting tree's rules ignore `path`, which ends in a slash for a folder.

        Agents' own rules don't count: patterns that they wrote are never run on the host.
        """
        with self._lock:
            folder = self.folder  # Checks the ignore files, which libgit2 reads as it needs them.
            if self._repository is None:
                self._repository = pygit2.Repository(str(folder))
            return path.isprintable() and self._repository.path_is_ignored(path)

    def _build(self, folder: Path) -> None:
        git = folder / ".git"
        repository = objects.bare_repository(git)
        try:
            entries = objects.write_blobs(Blobs(repository), self.files.items())
            tree = objects.write_tree(repository, None, entries)
        except AgentError as error:
            raise TaskError(str(error)) from error
        commit = objects.write_commit(repository, tree, [], "teamgym", "Starting point")
        index = objects.index_file(repository, commit, folder / "index")
        packer = pygit2.PackBuilder(repository)
        packer.set_threads(1)
        packer.add_recur(pygit2.Oid(hex=commit))
        packer.write(str(git / "objects/pack"))
        repository.free()
        for loose in git.glob("objects/??"):
            remove(loose)
        for packed in git.glob("objects/pack/pack-*"):
            packed.rename(folder / f"{START_PACK}{packed.suffix}")
        extras = {
            ".git/config": File(_CONFIG.encode()),
            ".git/index": index,
            ".git/info/exclude": File(ALWAYS_IGNORED.encode()),
            ".git/refs/heads/main": File(f"{commit}\n".encode()),
        }
        rules = {
            path: File(file.data)
            for path, file in self.files.items()
            if path.rpartition("/")[2] == ".gitignore"
        }
        write_files(folder, extras | rules)
