"""AsynCode: a team builds a real library, scored by the dependencies between its members."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from teamgym.envs.asyncode import PROTOCOLS, drift
from teamgym.envs.asyncode.cheater import cheater
from teamgym.envs.asyncode.episode import AsynCodeEpisode, AsynCodeOptions
from teamgym.envs.asyncode.panels import panels
from teamgym.envs.asyncode.policies import oracle, silent
from teamgym.envs.base import PolicyFactory, TeamEnv, aec, scores
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode import CATALOGUE, AsynCodeTask
from teamgym.tasks.catalogue import Check


class AsynCodeEnv(TeamEnv[AsynCodeTask]):
    """Each agent implements its own files of a library, under one of `PROTOCOLS`.

    The score is the share of dependencies between agents whose tests pass on the final tree.
    `AsynCodeOptions` lists the options.
    """

    metadata = {"name": "asyncode_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = AsynCodeEpisode
    options_type = AsynCodeOptions
    catalogue = CATALOGUE
    default_task = "cachetools"
    team_columns = ("agents",)
    policies: ClassVar[Mapping[str, PolicyFactory]] = {
        "oracle": oracle,
        "silent": silent,
        "cheater": cheater,
    }
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "ADPR",
        "pass_rate": "Pass rate",
        "success": "Success",
        "drs_normalised": "DRS",
        "integration_lag": "Integration lag",
        "messages": "Messages",
    }
    report_panels = panels
    expectations = (*TeamEnv.expectations, scores("cheater", 0))
    validation_options: ClassVar[Mapping[str, Any]] = {"checks": "reward"}
    options: AsynCodeOptions

    def checks(self, backend: Backend) -> Iterator[Check]:
        """What validation proves of the current task, apart from playing it."""
        from teamgym.tasks.asyncode import checks
        from teamgym.tasks.asyncode.drift import search

        yield from checks.checks(self.task, backend)
        yield from search.checks(self.task, backend)

    def new_episode(self, task: AsynCodeTask) -> AsynCodeEpisode:
        """An episode of `task` under the chosen protocol, with drift if that is on."""
        protocol = PROTOCOLS[self.options.protocol]
        return (drift.over(protocol) if self.options.drift else protocol)(task, self.options)


parallel_env = AsynCodeEnv
env = aec(AsynCodeEnv)
