"""SWECraft: maintainers of real packages, rewarded by the speedup of hidden dependents."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym.envs.base import PolicyFactory, TeamEnv, aec
from teamgym.envs.swecraft.episode import SWECraftEpisode
from teamgym.envs.swecraft.options import SWECraftOptions
from teamgym.envs.swecraft.oracle import Oracle
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft import validation
from teamgym.tasks.swecraft.world import CATALOGUE, World


class SWECraftEnv(TeamEnv):
    metadata = {"name": "swecraft_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = SWECraftEpisode
    options_type = SWECraftOptions
    catalogue = CATALOGUE
    default_task = "networking"
    policies: ClassVar[Mapping[str, PolicyFactory]] = {"oracle": Oracle}
    options: SWECraftOptions

    @classmethod
    def checks(cls, task: World, backend: Backend) -> Iterable[Check]:
        return validation.checks(task, backend)


parallel_env = SWECraftEnv
env = aec(SWECraftEnv)
