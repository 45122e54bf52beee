"""The step loop that every benchmark shares, and what a benchmark writes to use it."""

from teamgym.envs.base.aec import aec
from teamgym.envs.base.env import PolicyFactory, TeamEnv
from teamgym.envs.base.episode import Episode, Submission
from teamgym.envs.base.expectations import Expectation, scores
from teamgym.envs.base.options import Options
from teamgym.envs.base.outcome import Outcome, Start
from teamgym.envs.base.scripted import Scripted
from teamgym.envs.base.snapshot import Snapshot
from teamgym.envs.base.state import Event, Result, SeatState, State
from teamgym.envs.base.tools import tool
from teamgym.envs.base.view import EpisodeView

__all__ = [
    "Episode",
    "EpisodeView",
    "Event",
    "Expectation",
    "Options",
    "Outcome",
    "PolicyFactory",
    "Result",
    "Scripted",
    "SeatState",
    "Snapshot",
    "Start",
    "State",
    "Submission",
    "TeamEnv",
    "aec",
    "scores",
    "tool",
]
