"""The environments and the general policies, named by string so that nothing is imported early."""

import importlib.util
import pkgutil
import re
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import gymnasium
import pettingzoo

from teamgym.errors import TaskError, unknown

if TYPE_CHECKING:
    from teamgym.envs.base import TeamEnv


class Entry(NamedTuple):
    """One version of one environment."""

    registry_id: str
    """Its id for PettingZoo and Gymnasium, such as `teamgym/AsynCode-v1`."""
    module: str
    """The module that has its `parallel_env` and `env`."""


VERSIONS: dict[tuple[str, int], Entry] = {}
"""Every registered environment, by name and version."""

ENVIRONMENTS: dict[str, Entry] = {}
"""What each bare name, such as `asyncode`, means: its oldest version."""

POLICIES = {
    "llm": "teamgym.baselines.llm.policy:unconfigured",
    "noop": "teamgym.envs.base.scripted:Noop",
    "random": "teamgym.baselines.random_policy:RandomPolicy",
}
"""Policies for any environment. Each environment adds its own scripted ones."""

SAVED_POLICIES = {"rllib": "teamgym.baselines.rllib.network:policy"}
"""Policies named `kind:folder`. Each function takes the folder and gives a policy factory."""

_TITLES = {"asyncode": "AsynCode", "swecraft": "SWECraft", "icae": "ICAE", "asuka": "Asuka"}


def register(name: str, registry_id: str, module: str) -> None:
    """Make one version of an environment known to teamgym, PettingZoo and Gymnasium.

    Args:
        name: Its name without a version, such as `shell`.
        registry_id: Such as `example/Shell-v1`, which makes it `shell_v1`.
        module: The module that has its `parallel_env` and `env`.
    """
    suffix = re.search(r"-v(\d+)$", registry_id)
    version = int(suffix[1]) if suffix else 0
    name = name.removesuffix(f"_v{version}")
    VERSIONS[name, version] = Entry(registry_id, module)
    ENVIRONMENTS[name] = VERSIONS[name, versions(name)[0]]
    pettingzoo.register("parallel", registry_id, f"{module}:parallel_env")
    pettingzoo.register("aec", registry_id, f"{module}:env")
    gymnasium.register(
        registry_id, "teamgym.wrappers.one_seat:make", kwargs={"env": f"{name}_v{version}"}
    )


def register_built_in() -> None:
    """Register each module of `teamgym.envs` that is named like `asyncode_v1`."""
    package = importlib.util.find_spec("teamgym.envs")
    assert package and package.submodule_search_locations
    for module in pkgutil.iter_modules(package.submodule_search_locations):
        name, version = split_name(module.name)
        if version is not None:
            register(name, f"teamgym/{_TITLES[name]}-v{version}", f"teamgym.envs.{module.name}")


def split_name(name: str) -> tuple[str, int | None]:
    """`code_verify_v2` as `("code_verify", 2)`. The version of a bare name is None."""
    found = re.fullmatch(r"(.+)_v(\d{1,9})", name)
    return (found[1], int(found[2])) if found else (name, None)


def versions(name: str) -> list[int]:
    """The registered versions of the environment with this bare name, oldest first."""
    return sorted(version for known, version in VERSIONS if known == name)


def newer(name: str) -> str | None:
    """For a bare name that doesn't mean the newest version, that version's full name."""
    known = versions(name)
    return f"{name}_v{known[-1]}" if len(known) > 1 else None


def environment(name: str) -> "type[TeamEnv]":
    """An environment's class.

    Args:
        name: Such as `asyncode_v1`, `asyncode`, `teamgym/AsynCode-v1` or `module:Class`.

    Raises:
        TaskError: Nothing has that name.
    """
    entries = {f"{short}_v{version}": entry for (short, version), entry in VERSIONS.items()}
    entries |= ENVIRONMENTS
    by_id = {entry.registry_id: entry for entry in VERSIONS.values()}
    if entry := entries.get(name) or by_id.get(name):
        return cast("type[TeamEnv]", pkgutil.resolve_name(f"{entry.module}:parallel_env"))
    if ":" not in name:
        raise TaskError(unknown("environment", name, entries) + " Name your own as module:Class.")
    return cast("type[TeamEnv]", load("environment", name))


def load(kind: str, name: str) -> Any:
    """The object at `module:attribute`. If there is none, a `TaskError` calls it a `kind`."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise TaskError(f"Cannot load the {kind} {name!r}: {error}") from error
