"""Another name for `drift.rewrite`."""

from teamgym.tasks.asyncode.drift.rewrite import definitions, renamed, sites

__all__ = ["definitions", "renamed", "sites"]
