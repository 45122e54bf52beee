"""Installed as `teamgym_verifiers`, since verifiers finds plugins among top-level modules only."""

from teamgym.wrappers.verifiers import SeatHarness, TeamGymEnv, TeamGymTaskset

__all__ = ["SeatHarness", "TeamGymEnv", "TeamGymTaskset"]
