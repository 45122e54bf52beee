"""teamgym for verl. Naming `TeamGymDataset` in a configuration registers the agent loop too."""

from teamgym import extras

extras.require("verl", "The adapter for verl")

from teamgym.wrappers.verl.agent_loop import TeamGymAgentLoop  # noqa: E402
from teamgym.wrappers.verl.dataset import TeamGymDataset  # noqa: E402

__all__ = ["TeamGymAgentLoop", "TeamGymDataset"]
