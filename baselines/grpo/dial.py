"""Difficulty that rises with success."""

from collections.abc import Mapping, Sequence
from typing import Any

from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper

Level = dict[str, Any]
"""Options that an environment takes at `reset`."""

LEVELS: tuple[Level, ...] = (
    {"removed": 0.05, "amendments": 1},
    {"removed": 0.1, "amendments": 1},
    {"removed": 0.25, "amendments": 2},
    {"removed": 0.5, "amendments": 3},
    {"removed": 1.0, "amendments": 4},
)
"""The default, for an environment that takes these options. The last is `asyncode_v1` as it is."""

WINDOW = 32
"""The fewest episodes by which a level is judged."""


class Dial:
    """Moves up a level when at least half of `WINDOW` or more episodes were solved.

    It never moves down. Its place follows from the updates so far, so a resumed run replays them.
    """

    def __init__(self, levels: Sequence[Level]) -> None:
        self._levels, self._place = list(levels) or [{}], 0
        self._solved = self._played = 0

    @property
    def level(self) -> Level:
        """The options for the next episodes."""
        return self._levels[self._place]

    def record(self, solved: int, played: int) -> None:
        """Count one update's episodes."""
        self._solved += solved
        self._played += played
        if self._played >= WINDOW:
            if 2 * self._solved >= self._played:
                self._place = min(self._place + 1, len(self._levels) - 1)
            self._solved = self._played = 0


class AtDial(TeamWrapper):
    """An environment whose episodes start at a dial's current level."""

    def __init__(self, env: AnyTeamEnv, dial: Dial) -> None:
        super().__init__(env)
        self._dial = dial

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Any:
        """Start an episode, with the level's options under those that are given."""
        return self.env.reset(seed=seed, options=self._dial.level | dict(options or {}))
