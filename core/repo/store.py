"""One episode's git objects. No sandbox ever sees them, beyond the history its agent has synced."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from teamgym import cache
from teamgym.folders import File, Files, read_files, write_files
from teamgym.repo import objects
from teamgym.repo.origin import Origin


@dataclass(frozen=True)
class Merge:
    tree: str
    """With conflicts, it holds both sides: markers in text, and a second file otherwise."""
    conflicts: tuple[str, ...] = ()


class Store:
    """Objects by id. Wherever a tree is asked for, a commit's id serves too."""

    def __init__(self, origins: Iterable[Origin]) -> None:
        self._scratch = cache.Scratch()
        self._git = objects.bare_repository(self._scratch.path)
        self._objects = self._scratch.path / "objects"
        self._lock = threading.Lock()
        for origin in origins:
            self._git.odb.add_disk_alternate(str(origin.folder / ".git/objects"))

    def tree(self, commit: str) -> str:
        return str(self._tree(commit).id)

    def parent(self, commit: str) -> str:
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
        return objects.write_tree(self._git, tree, changes)

    def commit(
        self, tree: str, parents: Sequence[str], author: str, message: str, step: int
    ) -> str:
        return objects.write_commit(self._git, tree, parents, author, message, step)

    def changes(self, old: str, new: str) -> dict[str, File | None]:
        """The files that differ, as `new` has them. It costs what changed, not the tree's size."""
        found: dict[str, File | None] = {}
        self._compare(self._tree(old), self._tree(new), "", found)
        return dict(sorted(found.items()))

    def files(self, tree: str) -> dict[str, File]:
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
        return Merge(str(index.write_tree(self._git)), tuple(map(str, paths)))

    def git_files(self, commit: str, known: str | None) -> dict[str, File]:
        """What a `.git` folder that holds `known` needs, to have `commit` checked out."""
        walker = self._git.walk(pygit2.Oid(hex=commit))
        if known:
            walker.hide(pygit2.Oid(hex=known))
        found: dict[str, File] = {}
        for newer in walker:
            self._collect(newer, found)
            self._collect(newer.tree, found)
        with self._lock:
            found[".git/index"] = objects.index_file(self._git, commit, self._objects / "index")
        found[".git/HEAD"] = objects.SKELETON["HEAD"]
        found[".git/refs/heads/main"] = File(f"{commit}\n".encode())
        return found

    def dump(self) -> dict[str, bytes]:
        """The objects that the origins lack, compressed as git keeps them."""
        return {path: file.data for path, file in read_files(self._objects).items() if file.data}

    def load(self, dump: Mapping[str, bytes]) -> None:
        write_files(self._objects, {path: File(data) for path, data in dump.items()})

    def export(self, origin: Origin, commit: str, folder: Path) -> None:
        """Write an ordinary repository with `commit` and its history checked out."""
        git: Files = {**origin.git_files, **self.git_files(commit, None)}
        write_files(folder, {**self.files(commit), **git})

    def close(self) -> None:
        self._git.free()
        self._scratch.close()

    def _tree(self, name: str) -> pygit2.Tree:
        return self._git[name].peel(pygit2.Tree)

    def _compare(
        self,
        old: pygit2.Tree | None,
        new: pygit2.Tree | None,
        prefix: str,
        found: dict[str, File | None],
    ) -> None:
        before = {entry.name: entry for entry in old or ()}
        after = {entry.name: entry for entry in new or ()}
        for name in before.keys() | after.keys():
            was, now = before.get(name), after.get(name)
            if was is not None and now is not None and was.id == now.id:  # noqa: SIM102
                if was.filemode == now.filemode:
                    continue
            if isinstance(now, pygit2.Blob):
                found[f"{prefix}{name}"] = File(now.data, int(now.filemode))
            elif isinstance(was, pygit2.Blob):
                found[f"{prefix}{name}"] = None
            trees = [side if isinstance(side, pygit2.Tree) else None for side in (was, now)]
            if any(tree is not None for tree in trees):
                self._compare(trees[0], trees[1], f"{prefix}{name}/", found)

    def _collect(self, item: pygit2.Object | pygit2.Commit, found: dict[str, File]) -> None:
        name = f"{str(item.id)[:2]}/{str(item.id)[2:]}"
        if f".git/objects/{name}" in found or not (self._objects / name).exists():
            return  # What is not loose here is in the origin's pack, with all beneath it.
        found[f".git/objects/{name}"] = File((self._objects / name).read_bytes())
        if isinstance(item, pygit2.Tree):
            for entry in item:
                self._collect(entry, found)

    def _keep_both(
        self,
        ancestor: pygit2.IndexEntry | None,
        ours: pygit2.IndexEntry | None,
        theirs: pygit2.IndexEntry | None,
    ) -> list[pygit2.IndexEntry]:
        if ours is None or theirs is None:
            return [side for side in (ours, theirs) if side]
        texts = [
            self._git[side.id].read_raw() if side else b"" for side in (ancestor, ours, theirs)
        ]
        if FileMode.LINK not in (ours.mode, theirs.mode) and not any(b"\0" in t for t in texts):
            # pygit2 decodes the result as UTF-8. Going through Latin-1 keeps any encoding's bytes.
            base, left, right = (
                pygit2.IndexEntry(
                    label, self._git.create_blob(text.decode("latin-1").encode()), FileMode.BLOB
                )
                for label, text in zip(("base", "yours", "integrated"), texts, strict=True)
            )
            marked = self._git.merge_file_from_index(base, left, right, False).contents
            if marked:  # It is empty for what libgit2 takes to be binary.
                blob = self._git.create_blob(marked.encode("latin-1"))
                return [pygit2.IndexEntry(ours.path, blob, ours.mode)]
        return [ours, pygit2.IndexEntry(_beside(theirs.path, "integrated"), theirs.id, theirs.mode)]


def _beside(path: object, label: str) -> str:
    """A name for a second version, short enough for any file system."""
    folder, slash, name = str(path).rpartition("/")
    return f"{folder}{slash}{name[:60]}~{label}"
