"""What any trainer needs from a team's episodes: exact tokens, loss masks and advantages."""

from teamgym.baselines.experience.collecting import (
    Experience,
    SeatExperience,
    collect,
    collect_from,
)
from teamgym.baselines.experience.sampling import Generation, TokenCodec
from teamgym.baselines.experience.sequences import TokenSequence

__all__ = [
    "Experience",
    "Generation",
    "SeatExperience",
    "TokenCodec",
    "TokenSequence",
    "collect",
    "collect_from",
]
