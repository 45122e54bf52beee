"""Environments in which teams of agents work on real repositories.

Importing the package registers them with PettingZoo and Gymnasium. Each is a module of
`teamgym.envs`, and `teamgym.baselines` has `rollout` and `run` to play them.
"""

import logging

from teamgym import registry
from teamgym.errors import InfrastructureError, TaskError, TeamGymError
from teamgym.policy import Action, Info, Policy, call

__version__ = "0.2.0"
__all__ = ["Action", "Info", "InfrastructureError", "Policy", "TaskError", "TeamGymError", "call"]

logging.getLogger(__name__).addHandler(logging.NullHandler())
registry.register_built_in()
