"""ICAE: build a whole project for a user whose wishes differ from one episode to the next."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym import encoder
from teamgym.envs.base import TeamEnv, aec
from teamgym.envs.icae.panels import panels
from teamgym.envs.icae.v1 import matching
from teamgym.envs.icae.v1.episode import DrawnEpisode
from teamgym.envs.icae.v1.options import DrawnOptions
from teamgym.envs.icae.v1.policies import EXPECTATIONS, POLICIES
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae.v1.checks import checks
from teamgym.tasks.icae.v1.task import CATALOGUE, DrawnTask


class IcaeV1Env(TeamEnv[DrawnTask]):
    """Builders ask a simulated user, whose rules the seed draws, and are graded on hidden cases."""

    metadata = {"name": "icae_v1", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = DrawnEpisode
    options_type = DrawnOptions
    catalogue = CATALOGUE
    default_task = "identifier-names"
    team_columns = ()
    policies = POLICIES
    expectations = (*TeamEnv.expectations, *EXPECTATIONS)
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "Score",
        "interaction.constraint_coverage": "Constraint coverage",
        "solved": "Solved",
        "interaction.fallback_rate": "Fallback rate",
        "design.quality": "Design",
    }
    report_panels = panels
    options: DrawnOptions

    def fetch_tools(self) -> None:
        """Download the model with which the user matches questions."""
        if self.options.method == "embedding":
            encoder.fetch()

    def checks(self, backend: Backend) -> Iterable[Check]:
        """The task's own checks, and that each record can be reached by asking."""
        yield from checks(self.task, backend)
        yield matching.check_triggers(self.task)


parallel_env = IcaeV1Env
env = aec(IcaeV1Env)
