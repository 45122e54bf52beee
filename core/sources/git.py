"""Trees from git repositories, pinned by commit. Nothing of a repository is checked out or run."""

import datetime
import json
import os
import re
import subprocess
import urllib.parse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Self

import pygit2
from pydantic import StringConstraints

from teamgym import cache
from teamgym.errors import InfrastructureError, TaskError
from teamgym.folders import EXECUTABLE, REGULAR, File, Files, read_files, write_files
from teamgym.schema import Model
from teamgym.sources import archives

_FETCH_SECONDS = 900
_WRITTEN = re.compile(r"git\+(?P<url>.+)@(?P<commit>[0-9a-fA-F]{40})")


class Commit(Model):
    """One commit of a repository."""

    url: Annotated[str, StringConstraints(pattern=r"^(https?|ssh|git|file)://")]
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}$")]

    @classmethod
    def from_text(cls, text: str) -> Self:
        """The commit written as `git+URL@COMMIT`, as pip has it.

        Raises:
            TaskError: It is written otherwise, or the URL holds a password.
        """
        written = _WRITTEN.fullmatch(text)
        if not written:
            raise TaskError(
                "a git source is git+URL@COMMIT, with all 40 digits of the commit. "
                "`git ls-remote URL TAG` prints them."
            )
        if urllib.parse.urlsplit(written["url"]).password:
            raise TaskError("the URL's password would be stored. Use a git credential helper.")
        return cls.parse({"url": written["url"], "commit": written["commit"].lower()}, "git source")

    def __str__(self) -> str:
        return f"git+{self.url}@{self.commit}"

    @property
    def name(self) -> str:
        """The repository's name: the last part of its URL."""
        last = self.url.rstrip("/").removesuffix(".git").rstrip("/").rpartition("/")[2]
        return urllib.parse.unquote(last)

    def files(self) -> dict[str, File]:
        """The commit's regular files, without links or submodules. They are fetched once.

        Raises:
            TaskError: The repository lacks the commit, or its tree is too large or unsafe.
            InfrastructureError: The repository can't be reached.
        """
        return read_files(self._fetched() / "files")

    def date(self) -> datetime.date:
        """The day of the commit, in UTC."""
        return datetime.datetime.fromtimestamp(self._facts()[0], datetime.UTC).date()

    def parent(self) -> Self:
        """The commit's first parent.

        Raises:
            TaskError: It has none.
        """
        if not (parents := self._facts()[1]):
            raise TaskError(f"{self} has no parent.")
        return self.model_copy(update={"commit": parents[0]})

    def _facts(self) -> tuple[int, list[str]]:
        time, parents = json.loads((self._fetched() / "commit.json").read_bytes())
        return time, parents

    def _fetched(self) -> Path:
        return cache.entry("git", self.commit, self._fetch)

    def _fetch(self, folder: Path) -> None:
        with cache.Scratch() as scratch:
            repository = pygit2.init_repository(scratch.path, bare=True)
            fetch = ["--git-dir=.", "fetch", "--quiet", "--no-tags"]
            # At depth 2 the commit keeps its parents. Some servers refuse a request by commit id.
            if _git([*fetch, "--depth=2", self.url, self.commit], scratch.path) and (
                problem := _git([*fetch, self.url, "+refs/*:refs/fetched/*"], scratch.path)
            ):
                raise InfrastructureError(f"Cannot fetch {self.url}: {problem}")
            found = repository.get(self.commit)
            if found is None or found.type_str not in ("commit", "tag"):
                raise TaskError(f"{self.url} has no commit {self.commit}.")
            commit = found.peel(pygit2.Commit)
            (folder / "files").mkdir()
            write_files(folder / "files", self._read(commit.tree))
            facts = [commit.commit_time, [str(parent) for parent in commit.parent_ids]]
            (folder / "commit.json").write_text(json.dumps(facts), encoding="utf-8")

    def _read(self, tree: pygit2.Tree) -> dict[str, File]:
        files: dict[str, File] = {}
        room = archives.MAX_BYTES
        for path, blob in _blobs(tree, ""):
            room -= blob.size
            if room < 0 or len(files) >= archives.MAX_FILES:
                limits = f"{archives.MAX_BYTES} bytes or {archives.MAX_FILES} files"
                raise TaskError(f"{self} holds more than {limits}.")
            files[path] = File(blob.data, blob.filemode)
        return files


def patched(files: Files, patches: Iterable[Path]) -> dict[str, File]:
    """A tree with patches applied in order, as `git apply` does it.

    Raises:
        TaskError: A patch does not apply.
    """
    with cache.Scratch() as scratch:
        write_files(scratch.path, files)
        for patch in patches:
            if problem := _git(
                ["apply", "--whitespace=nowarn", str(patch.resolve())], scratch.path
            ):
                raise TaskError(f"{patch} does not apply: {problem}")
        return read_files(scratch.path)


def _blobs(tree: pygit2.Tree, prefix: str) -> Iterator[tuple[str, pygit2.Blob]]:
    for entry in tree:
        name = entry.name or ""
        if name.lower() in ("", ".", "..", ".git") or "/" in name:
            raise TaskError(f"The commit holds an unsafe path: {prefix + name!r}.")
        if isinstance(entry, pygit2.Tree):
            yield from _blobs(entry, f"{prefix}{name}/")
        elif isinstance(entry, pygit2.Blob) and entry.filemode in (REGULAR, EXECUTABLE):
            yield prefix + name, entry


def _git(arguments: list[str], folder: Path) -> str:
    """Run the host's git, which knows the user's proxies and credentials. Returns any complaint."""
    variables = {"GIT_TERMINAL_PROMPT": "0", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    try:
        ended = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_FETCH_SECONDS,
            check=False,
        )
    except FileNotFoundError:
        raise InfrastructureError("A git source needs git on the PATH. Install it.") from None
    except subprocess.TimeoutExpired:
        raise InfrastructureError(f"git did not finish in {_FETCH_SECONDS} seconds.") from None
    return (ended.stderr.strip()[-1000:] or "git failed.") if ended.returncode else ""
