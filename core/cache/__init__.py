"""The cache folder: things that are built once, and the scratch folders of running processes."""

from teamgym.cache.entries import digest, entry, entry_holding, prune
from teamgym.cache.location import root
from teamgym.cache.scratch import Scratch, is_held, owner_folder, reclaim

__all__ = [
    "Scratch",
    "digest",
    "entry",
    "entry_holding",
    "is_held",
    "owner_folder",
    "prune",
    "reclaim",
    "root",
]
