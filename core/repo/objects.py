"""Small operations on git's objects, shared by origins and stores."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from teamgym.errors import AgentError
from teamgym.folders import EPOCH, EXECUTABLE, REGULAR, SYMLINK, File, write_files
from teamgym.repo.blobs import Blobs

Entries = tuple[tuple[str, tuple[pygit2.Oid, int] | None], ...]
"""Paths, each with its blob and its mode, or with None to delete it."""

SKELETON = {
    "HEAD": File(b"ref: refs/heads/main\n"),
    "refs/heads/.keep": File(b""),
    "objects/pack/.keep": File(b""),
}


def bare_repository(folder: Path) -> pygit2.Repository:
    """A new repository. Unlike `init_repository`, this takes nothing from the host's templates."""
    write_files(folder, SKELETON)
    return pygit2.Repository(str(folder), pygit2.enums.RepositoryOpenFlag.BARE)


def git_mode(mode: int) -> int:
    """The nearest to `mode` of the three that git stores for a file."""
    if mode == SYMLINK:
        return SYMLINK
    return EXECUTABLE if mode & 0o100 else REGULAR


def write_blobs(blobs: Blobs, changes: Iterable[tuple[str, File | None]]) -> Entries:
    """Store each file's contents. Given a generator, only one file at a time is in memory."""
    return tuple(
        (path, (blobs.write(file.data), git_mode(file.mode)) if file else None)
        for path, file in changes
    )


def write_tree(repository: pygit2.Repository, base: str | None, entries: Entries) -> str:
    """Store the tree `base` with `entries` applied, and return its id.

    Raises:
        AgentError: Git refuses one of the paths.
    """
    index = pygit2.Index()
    if base:
        index.read_tree(repository[base].peel(pygit2.Tree))
    for path, entry in entries:
        if entry:
            try:
                index.add(pygit2.IndexEntry(path, entry[0], FileMode(entry[1])))
            except (pygit2.GitError, ValueError, OSError) as error:
                raise AgentError(f"Git cannot store the path {path!r}.") from error
        elif path in index:
            index.remove(path)
    return str(index.write_tree(repository))


def write_commit(
    repository: pygit2.Repository,
    tree: str,
    parents: Iterable[str],
    author: str,
    message: str,
    step: int = 0,
) -> str:
    """Store a commit, and return its id. Its time is `step` seconds after `EPOCH`.

    Raises:
        OSError: It could not be written.
    """
    who = pygit2.Signature(author, f"{author}@teamgym.invalid", EPOCH + step, 0)
    text = message.replace("\0", " ").strip() + "\n"
    parent_ids = [pygit2.Oid(hex=parent) for parent in parents]
    commit = repository.create_commit(None, who, who, text, pygit2.Oid(hex=tree), parent_ids)
    if commit not in repository:  # libgit2 reports no error when this write fails.
        raise OSError(f"A commit could not be written in {repository.path}.")
    return str(commit)


def pack_files(
    repository: pygit2.Repository, items: Sequence[str], scratch: Path
) -> dict[str, File]:
    """A pack of these objects and its index, as files of `.git`. Two files are quick to write."""
    if not items:
        return {}
    packer = pygit2.PackBuilder(repository)
    packer.set_threads(1)
    for item in items:
        packer.add(pygit2.Oid(hex=item))
    packer.write(str(scratch))
    made = sorted(scratch.glob("pack-*"))
    return {f".git/objects/pack/{path.name}": _read_and_delete(path) for path in made}


def index_file(repository: pygit2.Repository, commit: str, scratch: Path) -> File:
    """The `.git/index` of a clean checkout of `commit`."""
    index = pygit2.Index(str(scratch))
    index.read_tree(repository[commit].peel(pygit2.Tree))
    index.write()
    return _read_and_delete(scratch)


def _read_and_delete(scratch: Path) -> File:
    data = scratch.read_bytes()
    scratch.unlink()
    return File(data)


def is_sound(name: str, compressed: bytes) -> bool:
    """Whether a loose object has the hash that its name, such as `3f/a9...`, gives."""
    try:
        return hashlib.sha1(zlib.decompress(compressed)).hexdigest() == name.replace("/", "")
    except zlib.error:
        return False
