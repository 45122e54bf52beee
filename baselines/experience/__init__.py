"""What any trainer needs from a team's episodes: exact tokens, loss masks and advantages."""

from teamgym.baselines.experience.collecting import (
    Experience,
    SeatExperience,
    acollect,
    collect,
    collect_from,
)
from teamgym.baselines.experience.episodes import EpisodeSource
from teamgym.baselines.experience.sampling import Generation, TokenCodec
from teamgym.baselines.experience.sequences import TokenSequence

__all__ = [
    "EpisodeSource",
    "Experience",
    "Generation",
    "SeatExperience",
    "TokenCodec",
    "TokenSequence",
    "acollect",
    "collect",
    "collect_from",
]
