"""The tasks of `asyncode_v1`: those of `_v0`, with hidden checks, a dial and amendments."""

from teamgym.tasks.asyncode.v1.task import CATALOGUE, CheckedTask

__all__ = ["CATALOGUE", "CheckedTask"]
