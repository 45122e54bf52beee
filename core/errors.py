"""Errors, typed by whose fault they are."""

import difflib
from collections.abc import Iterable


class TeamGymError(Exception):
    """The base of every error that teamgym raises."""


class TaskError(TeamGymError):
    """The caller's fault: a bad task, option or file."""


class InfrastructureError(TeamGymError):
    """Our fault or the machine's: a sandbox, a download or a model endpoint failed."""


class NotInstalledError(InfrastructureError):
    """The machine lacks an extra, a program or a working sandbox, so trying again won't help."""


class AgentError(TeamGymError):
    """An agent's fault. The step loop turns it into an observation, so callers never see it."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not a `kind`, and which choices come nearest."""
    valid = sorted(choices)
    nearest = difflib.get_close_matches(str(name).lower(), valid, n=3, cutoff=0.5)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listed = ", ".join(valid[:30])
    if len(valid) > 30:
        listed += f" and {len(valid) - 30} more"
    return f"Unknown {kind} {str(name)[:100]!r}.{hint} Valid choices: {listed or 'none'}."
