"""ICAE: build a whole project from a vague brief, by asking a user the right questions."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym import encoder
from teamgym.envs.base import TeamEnv, aec, scores
from teamgym.envs.icae import user
from teamgym.envs.icae.episode import IcaeEpisode
from teamgym.envs.icae.options import IcaeOptions
from teamgym.envs.icae.panels import panels
from teamgym.envs.icae.policies import POLICIES
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae.checks import MAX_CONSTANT, MAX_NEVER_ASKS, checks
from teamgym.tasks.icae.task import CATALOGUE, IcaeTask


class IcaeEnv(TeamEnv[IcaeTask]):
    """Builders ask a simulated user about a vague brief, and are graded on hidden cases."""

    metadata = {"name": "icae_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = IcaeEpisode
    options_type = IcaeOptions
    catalogue = CATALOGUE
    default_task = "identifier-names"
    team_columns = ()
    policies = POLICIES
    expectations = (
        *TeamEnv.expectations,
        scores("never_asks", 0.01, MAX_NEVER_ASKS),
        scores("replays_public", 0, MAX_CONSTANT),
    )
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "Score",
        "interaction.constraint_coverage": "Constraint coverage",
        "interaction.fallback_rate": "Fallback rate",
        "similarity.semantic": "Semantic similarity",
        "design.quality": "Design",
    }
    report_panels = panels
    options: IcaeOptions

    def fetch_tools(self) -> None:
        """Download the model with which the user matches questions."""
        if self.options.method == "embedding":
            encoder.fetch()

    def checks(self, backend: Backend) -> Iterable[Check]:
        """The task's own checks, and that each record can be reached by asking."""
        yield from checks(self.task, backend)
        yield user.check_triggers(self.task)


parallel_env = IcaeEnv
env = aec(IcaeEnv)
