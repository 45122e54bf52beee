"""Asuka: build a web app from a vague request, over rounds of a user's feedback."""

import itertools
from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym import encoder
from teamgym.envs.asuka.episode import AsukaEpisode
from teamgym.envs.asuka.options import AsukaOptions
from teamgym.envs.asuka.panels import panels
from teamgym.envs.asuka.policies import POLICIES
from teamgym.envs.base import Expectation, TeamEnv, aec, scores
from teamgym.policy import Metrics
from teamgym.sandbox import Backend
from teamgym.tasks.asuka import builder, validation
from teamgym.tasks.asuka.task import CATALOGUE, AsukaTask
from teamgym.tasks.catalogue import Check


def _pass_rates(metrics: Metrics) -> list[float]:
    """The task pass rate of each round that was played."""
    return [each["task_pass_rate"] for each in metrics["by_round"].values() if each["played"]]


def _rises(metrics: Metrics) -> bool:
    pairs = list(itertools.pairwise(_pass_rates(metrics)))
    return bool(pairs) and all(before < after for before, after in pairs)


class AsukaEnv(TeamEnv[AsukaTask]):
    """The `asuka_v0` environment. See docs/asuka.md."""

    metadata = {"name": "asuka_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = AsukaEpisode
    options_type = AsukaOptions
    catalogue = CATALOGUE
    default_task = "expenses"
    team_columns = ()
    policies = POLICIES
    expectations = (
        *TeamEnv.expectations,
        scores("stuffed", 0, 0.199),
        Expectation(
            "responsive",
            "rises each round",
            _rises,
            detail=lambda metrics: ", ".join(f"{score:.2f}" for score in _pass_rates(metrics)),
        ),
    )
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "Task pass rate",
        "criteria_pass_rate": "Criteria pass rate",
        "completed": "Completed",
        "fix_rate": "Fix rate",
        "regressions": "Regressions",
        "rounds": "Rounds",
    }
    report_panels = panels
    options: AsukaOptions

    def fetch_tools(self) -> None:
        """Download Vite, and the model with which the tester reads an app's own words."""
        builder.toolchain()
        encoder.fetch()

    def checks(self, backend: Backend) -> Iterable[Check]:
        """Validation's checks of the task's reference app."""
        return validation.checks(
            self.task, self.options.browser_setup(backend), self.options.threshold
        )


parallel_env = AsukaEnv
env = aec(AsukaEnv)
