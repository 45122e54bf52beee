"""Isolated places to run untrusted code."""

from teamgym.sandbox.backends import backend
from teamgym.sandbox.sandbox import Completed, Sandbox
from teamgym.sandbox.spec import (
    WORKSPACE,
    Backend,
    Connection,
    Interpreter,
    Limits,
    Mount,
    Spec,
    Toolset,
)

__all__ = [
    "WORKSPACE",
    "Backend",
    "Completed",
    "Connection",
    "Interpreter",
    "Limits",
    "Mount",
    "Sandbox",
    "Spec",
    "Toolset",
    "backend",
]
