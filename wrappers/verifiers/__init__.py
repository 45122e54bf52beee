"""teamgym for verifiers' v1 interface, which prime-rl trains on. Its id is `teamgym-verifiers`."""

from teamgym import extras

extras.require("verifiers", "The adapter for verifiers")

from teamgym.wrappers.verifiers.environment import TeamGymEnv, TeamGymEnvConfig  # noqa: E402
from teamgym.wrappers.verifiers.harness import SeatHarness  # noqa: E402
from teamgym.wrappers.verifiers.taskset import TeamGymTaskset, TeamGymTasksetConfig  # noqa: E402

__all__ = [
    "SeatHarness",
    "TeamGymEnv",
    "TeamGymEnvConfig",
    "TeamGymTaskset",
    "TeamGymTasksetConfig",
]
