"""General policies, and ways to run and judge them."""

from teamgym.baselines.group import Continuation, sample_group
from teamgym.baselines.llm import LLM, LLMPolicy
from teamgym.baselines.replay import replay
from teamgym.baselines.rollout import Rollout, arollout, rollout
from teamgym.baselines.runner.results import EpisodeResult, read_results
from teamgym.baselines.runner.run import Run, run

__all__ = [
    "LLM",
    "Continuation",
    "EpisodeResult",
    "LLMPolicy",
    "Rollout",
    "Run",
    "arollout",
    "read_results",
    "replay",
    "rollout",
    "run",
    "sample_group",
]
