"""AsynCode with hidden checks, a dense reward, and amendments that a team must pass on."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from teamgym.envs.asyncode import PROTOCOLS
from teamgym.envs.asyncode.v1 import policies
from teamgym.envs.asyncode.v1.amending import Amending, over
from teamgym.envs.asyncode.v1.cheater import Cheater
from teamgym.envs.asyncode.v1.options import CheckedOptions
from teamgym.envs.asyncode.v1.panels import panels
from teamgym.envs.base import Expectation, PolicyFactory, TeamEnv, aec
from teamgym.policy import Metrics
from teamgym.sandbox import Backend
from teamgym.tasks.asyncode.v1 import CATALOGUE, CheckedTask
from teamgym.tasks.catalogue import Check


def _is_perfect(metrics: Metrics) -> bool:
    return bool(metrics["score"] == metrics["progress"] == 1)


def _earns_nothing(metrics: Metrics) -> bool:
    return not any(point["passing"] or point["progress"] for point in metrics["timeline"])


def _figures(metrics: Metrics) -> str:
    best = max(point["progress"] or 0 for point in metrics["timeline"])
    cause = next(iter(metrics["failures"].values()), "") if best else ""
    return f"scored {metrics['score']:.4g}, with progress {best:.4g} at best. {cause}".rstrip(". ")


class AsynCodeEnv(TeamEnv[CheckedTask]):
    """Each agent implements its own files of a library, and passes on what it is told of others'.

    The score is the share of dependencies between agents that hold on the final tree.
    `CheckedOptions` lists the options.
    """

    metadata = {"name": "asyncode_v1", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = Amending
    options_type = CheckedOptions
    catalogue = CATALOGUE
    default_task = "cachetools"
    team_columns = ("agents",)
    policies: ClassVar[Mapping[str, PolicyFactory]] = {
        "oracle": policies.team_of(policies.Forthcoming),
        "forthcoming": policies.team_of(policies.Forthcoming),
        "reticent": policies.team_of(policies.Reticent),
        "slow": policies.team_of(policies.Slow),
        "silent": policies.team_of(policies.Silent),
        "cheater": policies.team_of(Cheater),
    }
    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "ADPR",
        "progress": "Progress",
        "delivered": "Delivered",
        "acted_on": "Acted on",
        "drs_normalised": "DRS",
        "integration_lag": "Integration lag",
        "messages": "Messages",
    }
    report_panels = panels
    researcher_metrics = ("failures", "amendments")
    expectations = (
        Expectation("oracle", "earns 1", _is_perfect, _figures, options={"checks": "final"}),
        Expectation(
            "oracle",
            "earns 1 with a tenth removed",
            _is_perfect,
            _figures,
            applies=lambda task: bool(task.checks.functions),
            options={"checks": "final", "removed": 0.1},
        ),
        # With amendments a cheat would fail for lack of them, which proves nothing.
        Expectation(
            "cheater", "earns nothing", _earns_nothing, _figures, options={"amendments": 0}
        ),
    )
    validation_options: ClassVar[Mapping[str, object]] = {"checks": "reward"}
    options: CheckedOptions

    def checks(self, backend: Backend) -> Iterator[Check]:
        """What validation proves of the current task, apart from playing it."""
        from teamgym.tasks.asyncode.v1.checks import checks

        return checks(self.task, backend)

    def new_episode(self, task: CheckedTask) -> Amending:
        """An episode of `task` under the chosen protocol."""
        return over(PROTOCOLS[self.options.protocol])(task, self.options)

    def pays_lone_seat_by_difference(self, agent: str) -> bool:
        """A specialist is. A manager has no files of its own, and gets the team's reward."""
        return not agent.startswith("manager") and self.options.protocol != "single"


parallel_env = AsynCodeEnv
env = aec(AsynCodeEnv)
