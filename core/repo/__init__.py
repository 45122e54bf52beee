"""Trees, commits and merges, all made on the host and never by an agent's own git."""

# ruff: noqa: E402 (pygit2 must be loaded first)
from teamgym.repo import libgit2

libgit2.load()

from teamgym.repo.checkout import Changes, Checkout
from teamgym.repo.origin import Origin
from teamgym.repo.store import Merge, Store

__all__ = ["Changes", "Checkout", "Merge", "Origin", "Store"]
