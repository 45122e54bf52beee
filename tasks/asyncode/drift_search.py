"""Where teamgym 0.1 had `find_interfaces`."""

from teamgym.tasks.asyncode.drift.search import find_interfaces

__all__ = ["find_interfaces"]
