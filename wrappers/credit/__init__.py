"""Dividing the team's reward by measured contribution."""

from teamgym.wrappers.credit.wrapper import Credit

__all__ = ["Credit"]
