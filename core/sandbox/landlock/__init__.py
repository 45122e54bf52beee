"""The backend for default containers, where namespaces and a Docker engine are not to be had."""

from teamgym.sandbox.landlock.backend import Landlock

__all__ = ["Landlock"]
