"""Environments in which teams of agents work on real repositories.

Importing the package registers them with PettingZoo and Gymnasium.
"""

import logging

from teamgym import registry
from teamgym.errors import InfrastructureError, TaskError, TeamGymError
from teamgym.policy import Action, Info, Policy, call

__version__ = "0.2.0"
__all__ = ["Action", "Info", "InfrastructureError", "Policy", "TaskError", "TeamGymError", "call"]

logging.getLogger(__name__).addHandler(logging.NullHandler())
registry.register_built_in()
