"""Relative paths, and the folders that lead to them."""

import itertools
from collections.abc import Iterator

from teamgym.folders import FOLDER, File, Files


def prefixes(path: str) -> Iterator[str]:
    """For `a/b/c`: `a`, `a/b` and `a/b/c`."""
    return itertools.accumulate(path.split("/"), "{}/{}".format)


def parents(path: str) -> Iterator[str]:
    """For `a/b/c`: `a` and `a/b`."""
    return itertools.accumulate(path.split("/")[:-1], "{}/{}".format)


def with_folders(files: Files) -> dict[str, File]:
    """`files`, and an entry for each folder that holds them."""
    entries = dict(files)
    for path in files:
        while (path := path.rpartition("/")[0]) and path not in entries:
            entries[path] = File(b"", FOLDER)
    return entries
