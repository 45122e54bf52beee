"""Environments in which teams of agents work on real repositories.

Importing the package registers them with PettingZoo and Gymnasium.
"""

from teamgym import registry
from teamgym.errors import InfrastructureError, TaskError, TeamGymError
from teamgym.policy import Action, Policy, call

__all__ = ["Action", "InfrastructureError", "Policy", "TaskError", "TeamGymError", "call"]

for _name, _entry in list(registry.ENVIRONMENTS.items()):
    registry.register(_name, *_entry)
