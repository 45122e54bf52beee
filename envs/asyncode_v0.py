"""AsynCode: a team builds a real library, scored by the dependencies between its members."""

from collections.abc import Mapping
from typing import ClassVar

from teamgym.envs.asyncode import managed, panels, protocols
from teamgym.envs.asyncode.cheater import cheater
from teamgym.envs.asyncode.episode import AsynCodeEpisode, AsynCodeOptions
from teamgym.envs.asyncode.policies import oracle
from teamgym.envs.base import PolicyFactory, TeamEnv, aec
from teamgym.envs.base.panels import Panel
from teamgym.tasks.asyncode import CATALOGUE, AsynCodeTask

PROTOCOLS: Mapping[str, type[AsynCodeEpisode]] = {
    "single": protocols.Single,
    "serial_specialists": protocols.SerialSpecialists,
    "async_private": protocols.AsyncPrivate,
    "caid_manager": managed.CaidManager,
    "async_manager": managed.AsyncManager,
    "async_peers": protocols.AsyncPeers,
}


class AsynCodeEnv(TeamEnv):
    metadata = {"name": "asyncode_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = AsynCodeEpisode
    options_type = AsynCodeOptions
    catalogue = CATALOGUE
    default_task = "cachetools"
    policies: ClassVar[Mapping[str, PolicyFactory]] = {"oracle": oracle, "cheater": cheater}
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "ADPR",
        "pass_rate": "Pass rate",
        "success": "Success",
    }
    options: AsynCodeOptions

    def new_episode(self, task: AsynCodeTask) -> AsynCodeEpisode:
        return PROTOCOLS[self.options.protocol](task, self.options)

    def panels(self) -> list[Panel]:
        return panels.panels(self.task.manifest, self.metrics())


parallel_env = AsynCodeEnv
env = aec(AsynCodeEnv)
