"""General policies, and ways to run and judge them."""

from teamgym.baselines.replay import replay
from teamgym.baselines.rollout import Rollout, rollout

__all__ = ["Rollout", "replay", "rollout"]
