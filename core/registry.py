"""The environments and the general policies, named by string so that nothing is imported early."""

import pkgutil
from typing import Any

import gymnasium
import pettingzoo

from teamgym.errors import TaskError, unknown

ENVIRONMENTS = {
    "asyncode": ("teamgym/AsynCode-v0", "teamgym.envs.asyncode_v0"),
    "swecraft": ("teamgym/SWECraft-v0", "teamgym.envs.swecraft_v0"),
    "icae": ("teamgym/ICAE-v0", "teamgym.envs.icae_v0"),
    "asuka": ("teamgym/Asuka-v0", "teamgym.envs.asuka_v0"),
}
"""For each name that the command takes: its registry id and its module."""

POLICIES = {
    "llm": "teamgym.baselines.llm.policy:unconfigured",
    "noop": "teamgym.envs.base.scripted:Noop",
    "random": "teamgym.baselines.random_policy:RandomPolicy",
}
"""Policies for any environment. Each environment adds its own scripted ones."""

SAVED_POLICIES = {"rllib": "teamgym.baselines.rllib.network:policy"}
"""Policies named `kind:folder`. Each function takes the folder and gives a policy factory."""


def register(name: str, registry_id: str, module: str) -> None:
    """Make a module with `parallel_env` and `env` known to teamgym, PettingZoo and Gymnasium."""
    ENVIRONMENTS[name] = (registry_id, module)
    pettingzoo.register("parallel", registry_id, f"{module}:parallel_env")
    pettingzoo.register("aec", registry_id, f"{module}:env")
    gymnasium.register(registry_id, "teamgym.wrappers.one_seat:make", kwargs={"env": name})


def environment(name: str) -> Any:
    """An environment's class, by a name such as `asyncode` or `asyncode_v0`, or `module:Class`."""
    for short, (registry_id, module) in ENVIRONMENTS.items():
        if name in (short, registry_id, f"{short}_{registry_id.rpartition('-')[2]}"):
            return pkgutil.resolve_name(f"{module}:parallel_env")
    if ":" in name:
        return load("environment", name)
    raise TaskError(unknown("environment", name, ENVIRONMENTS) + " Name your own as module:Class.")


def load(kind: str, name: str) -> Any:
    """The object at `module:attribute`."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TaskError(f"Cannot load the {kind} {name!r}: {error}") from error
