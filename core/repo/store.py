"""Episodes' git objects. No sandbox ever sees them, beyond the history its agent has synced."""

import functools
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from teamgym import cache, disk
from teamgym.errors import TaskError
from teamgym.folders import File, Files, write_files
from teamgym.repo import objects
from teamgym.repo.blobs import Blobs
from teamgym.repo.origin import START_PACK, Origin

_MOST_CARRIED = 8 << 20
"""The bytes of earlier episodes' objects that a store may hold and still be used again."""
_BLOCK = 4096
"""The least that a file takes on the disk."""
_NO_DELTAS = b"[pack]\n\tdeltaCacheSize = 1\n"
"""libgit2 seeks no delta for an object over this size, and so packs several times sooner."""


@dataclass(frozen=True)
class Merge:
    """A merged tree's id, and the paths that conflict."""

    tree: str
    """With conflicts, it holds both sides: markers in text, and a second file otherwise."""
    conflicts: tuple[str, ...] = ()


class Store:
    """Git objects by id. Wherever a tree is asked for, a commit's id serves too.

    One store serves episode after episode, since those of a task write many of the same objects.

    Args:
        origins: The starting points, whose objects it can read from the start.
    """

    def __init__(self, origins: Iterable[Origin]) -> None:
        self._scratch = cache.Scratch()
        # It has its own copies of the origins' packs, so that damage to the cache can't reach it.
        # libgit2 passes over a pack whose name starts another's, as pack-1 does pack-10.
        packs = {
            f"objects/pack/pack-{number:06}.{suffix}": origin.git_files[f"{START_PACK}.{suffix}"]
            for number, origin in enumerate(origins)
            for suffix in ("pack", "idx")
        }
        with self._writing():
            write_files(self._scratch.path, {"config": File(_NO_DELTAS), **packs})
            self._git = objects.bare_repository(self._scratch.path)
        self._objects = f"{self._scratch.path}/objects/"
        self._blobs = Blobs(self._git)
        self._write_tree = functools.lru_cache(256)(
            functools.partial(objects.write_tree, self._git)
        )
        self._lock = threading.Lock()
        self._made: set[str] = set()
        """This episode's trees and commits."""
        self._loaded: set[str] = set()
        """The object files that this episode got from a snapshot."""
        self._sizes: dict[str, int] = {}
        """The sizes of all episodes' trees, commits and loaded objects, for `recycle`."""
        self._beneath: dict[str, frozenset[str]] = {}
        """What `_loose` has returned."""

    def recycle(self) -> bool:
        """Forget the episode, and say whether the store is small enough to serve another."""
        self._made, self._loaded = set(), set()
        sizes = [*self._sizes.values(), *self._blobs.written.values()]
        return _BLOCK * len(sizes) + sum(sizes) < _MOST_CARRIED

    def tree(self, commit: str) -> str:
        """The id of a commit's tree."""
        return str(self._tree(commit).id)

    def parent(self, commit: str) -> str:
        """The id of a commit's first parent."""
        return str(self._git[commit].peel(pygit2.Commit).parent_ids[0])

    def history(self, origin: str, head: str) -> list[tuple[str, str]]:
        """Each commit since `origin` and its author, in the order in which they were integrated."""
        found = []
        commit = self._git[head].peel(pygit2.Commit)
        while str(commit.id) != origin:
            work = commit.parents[1] if len(commit.parent_ids) > 1 else commit
            found.append((str(work.id), work.author.name))
            commit = commit.parents[0]
        return found[::-1]

    def edit(self, tree: str, changes: Iterable[tuple[str, File | None]]) -> str:
        """A new tree: `tree` with files written, or deleted where None is given."""
        with self._writing():
            entries = objects.write_blobs(self._blobs, changes)
            return self._record_made(self._write_tree(self.tree(tree), entries))

    def commit(
        self, tree: str, parents: Sequence[str], author: str, message: str, step: int
    ) -> str:
        """Store a commit, and return its id, which depends on the arguments alone."""
        with self._writing():
            made = objects.write_commit(self._git, tree, parents, author, message, step)
        return self._record_made(made)

    def changes(self, old: str, new: str) -> dict[str, File | None]:
        """The files that differ, as `new` has them. It costs what changed, not the tree's size."""
        found: dict[str, File | None] = {}
        if old != new:
            self._compare(self._tree(old), self._tree(new), "", found)
        return dict(sorted(found.items()))

    def files(self, tree: str) -> dict[str, File]:
        """All the files of a tree."""
        found: dict[str, File | None] = {}
        self._compare(None, self._tree(tree), "", found)
        return {path: file for path, file in sorted(found.items()) if file}

    def diff(self, old: str, new: str) -> str:
        """A unified diff, for people and agents to read."""
        patches = self._tree(old).diff_to_tree(self._tree(new))
        return b"".join(patch.data for patch in patches if patch).decode(errors="replace")

    def merge(self, ancestor: str, ours: str, theirs: str) -> Merge:
        """Merge an agent's tree (`ours`) with the integrated one."""
        base, left, right = map(self._tree, (ancestor, ours, theirs))
        if base.id in (left.id, right.id):
            return Merge(str(right.id if base.id == left.id else left.id))
        with self._writing():
            return self._merge(base, left, right)

    def _merge(self, base: pygit2.Tree, left: pygit2.Tree, right: pygit2.Tree) -> Merge:
        index = self._git.merge_trees(base, left, right)
        conflicts = [list(sides) for sides in index.conflicts or ()]
        paths = sorted({side.path for sides in conflicts for side in sides if side})
        for path in paths:
            del index.conflicts[path]
        for sides in conflicts:
            for entry in self._keep_both(*sides):
                # A file can't take the place of a folder, nor the reverse.
                if any(str(other.path).startswith(f"{entry.path}/") for other in index):
                    entry.path = _beside(entry.path, "conflict")
                index.add(entry)
        return Merge(self._record_made(str(index.write_tree(self._git))), tuple(map(str, paths)))

    def git_files(self, commit: str, known: str | None) -> dict[str, File]:
        """What a `.git` folder that holds `known` needs, to have `commit` checked out."""
        # Sandboxes that work side by side each call this from a thread of their own.
        with self._lock, self._writing():
            walker = self._git.walk(pygit2.Oid(hex=commit))
            if known:
                walker.hide(pygit2.Oid(hex=known))
            names = {name for newer in walker for name in self._loose(str(newer.id))}
            if known:
                names -= self._loose(known)
            items = [name.replace("/", "") for name in sorted(names)]
            found = objects.pack_files(self._git, items, self._scratch.path)
            found[".git/index"] = objects.index_file(self._git, commit, self._scratch.path / "next")
        found[".git/HEAD"] = objects.SKELETON["HEAD"]
        found[".git/refs/heads/main"] = File(f"{commit}\n".encode())
        return found

    def dump(self) -> dict[str, bytes]:
        """This episode's objects that the origins lack, compressed as git keeps them."""
        names = sorted(self._loaded.union(*map(self._loose, self._made)))
        return {name: Path(self._objects + name).read_bytes() for name in names}

    def load(self, dump: Mapping[str, bytes]) -> None:
        """Add the objects that `dump` returned, in this store or another.

        Raises:
            TaskError: An object is damaged. Nothing is added then.
        """
        new = [name for name in dump if not os.path.exists(self._objects + name)]
        if not all(objects.is_sound(name, dump[name]) for name in new):
            raise TaskError("The snapshot is damaged (in a git object). Use an earlier one.")
        self._loaded.update(dump)
        self._sizes.update((name, len(data)) for name, data in dump.items())
        with self._writing():
            write_files(Path(self._objects), {name: File(dump[name]) for name in new})

    def export(self, origin: Origin, commit: str, folder: Path) -> None:
        """Write an ordinary repository with `commit` and its history checked out."""
        git: Files = {**origin.git_files, **self.git_files(commit, None)}
        write_files(folder, {**self.files(commit), **git})

    def close(self) -> None:
        """Remove the store from the disk."""
        self._git.free()
        self._scratch.close()

    def _writing(self) -> AbstractContextManager[None]:
        return disk.writing(self._scratch.path)

    def _tree(self, name: str) -> pygit2.Tree:
        return self._git[name].peel(pygit2.Tree)

    def _compare(
        self,
        old: pygit2.Tree | None,
        new: pygit2.Tree | None,
        prefix: str,
        found: dict[str, File | None],
    ) -> None:
        """Add to `found` the files that differ between two trees at the folder `prefix`."""
        before = {entry.name: entry for entry in old or ()}
        after = {entry.name: entry for entry in new or ()}
        for name in before.keys() | after.keys():
            was, now = before.get(name), after.get(name)
            if was is not None and now is not None and was.id == now.id:  # noqa: SIM102
                if was.filemode == now.filemode:
                    continue
            if isinstance(now, pygit2.Blob):
                found[f"{prefix}{name}"] = File(self._blobs.read(now.id), int(now.filemode))
            elif isinstance(was, pygit2.Blob):
                found[f"{prefix}{name}"] = None
            trees = [side if isinstance(side, pygit2.Tree) else None for side in (was, now)]
            if any(tree is not None for tree in trees):
                self._compare(trees[0], trees[1], f"{prefix}{name}/", found)

    def _record_made(self, made: str) -> str:
        self._made.add(made)
        self._sizes[made] = 0
        return made

    def _loose(self, item: str) -> frozenset[str]:
        """The object files of `item` and all that it holds, apart from a commit's parents."""
        if item not in self._beneath:
            name = f"{item[:2]}/{item[2:]}"
            names = {name}
            if not os.path.exists(self._objects + name):
                names = set()  # It is in an origin's pack, with all beneath it.
            elif isinstance(found := self._git[item], pygit2.Commit):
                names |= self._loose(str(found.tree_id))
            elif isinstance(found, pygit2.Tree):
                for entry in found:
                    names |= self._loose(str(entry.id))
            self._beneath[item] = frozenset(names)
        return self._beneath[item]

    def _keep_both(
        self,
        ancestor: pygit2.IndexEntry | None,
        ours: pygit2.IndexEntry | None,
        theirs: pygit2.IndexEntry | None,
    ) -> list[pygit2.IndexEntry]:
        """Resolve a conflict into one file with markers, or else into a file for each side."""
        if ours is None or theirs is None:
            return [side for side in (ours, theirs) if side]
        texts = [self._blobs.read(side.id) if side else b"" for side in (ancestor, ours, theirs)]
        if FileMode.LINK not in (ours.mode, theirs.mode) and not any(b"\0" in t for t in texts):
            # pygit2 decodes the result as UTF-8. Going through Latin-1 keeps any encoding's bytes.
            base, left, right = (
                pygit2.IndexEntry(
                    label, self._blobs.write(text.decode("latin-1").encode()), FileMode.BLOB
                )
                for label, text in zip(("base", "yours", "integrated"), texts, strict=True)
            )
            marked = self._git.merge_file_from_index(base, left, right, False).contents
            if marked:  # It is empty for what libgit2 takes to be binary.
                blob = self._blobs.write(marked.encode("latin-1"))
                return [pygit2.IndexEntry(ours.path, blob, ours.mode)]
        return [ours, pygit2.IndexEntry(_beside(theirs.path, "integrated"), theirs.id, theirs.mode)]


def _beside(path: object, label: str) -> str:
    """A name for a second version, short enough for any file system."""
    folder, slash, name = str(path).rpartition("/")
    return f"{folder}{slash}{name[:60]}~{label}"
