"""What `reset` and `step` return: PettingZoo's tuples, with names for their parts."""

from typing import NamedTuple

from teamgym.policy import Info


class Start(NamedTuple):
    """What each agent sees after a `reset` or a `restore`."""

    observations: dict[str, str]
    infos: dict[str, Info]


class Outcome(NamedTuple):
    """What came of a step, for each agent."""

    observations: dict[str, str]
    rewards: dict[str, float]
    terminations: dict[str, bool]
    """True once every agent has finished."""
    truncations: dict[str, bool]
    """True once the episode has been stopped, by `max_cycles` or by `end`."""
    infos: dict[str, Info]
