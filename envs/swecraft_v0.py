"""SWECraft: maintainers of real packages, rewarded by the speedup of hidden dependents."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym import sandbox
from teamgym.envs.base import Expectation, PolicyFactory, TeamEnv, aec, scores
from teamgym.envs.swecraft.episode import SWECraftEpisode
from teamgym.envs.swecraft.options import SWECraftOptions
from teamgym.envs.swecraft.oracle import SWECraftOracle
from teamgym.envs.swecraft.panels import panels
from teamgym.sandbox import Backend
from teamgym.sources import environments
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft import staging, validation
from teamgym.tasks.swecraft.world import CATALOGUE, World

_ORACLE_FLOOR = 1.1


class SWECraftEnv(TeamEnv[World]):
    """Maintainers speed up a world of packages. Its arguments are `SWECraftOptions`."""

    metadata = {"name": "swecraft_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = SWECraftEpisode
    options_type = SWECraftOptions
    catalogue = CATALOGUE
    team_columns = ("packages",)
    default_task = "networking"
    policies: ClassVar[Mapping[str, PolicyFactory]] = {"oracle": SWECraftOracle}
    expectations = (
        scores("noop", 0.999, 1.001),
        Expectation(
            "oracle",
            f"breaks nothing and scores at least {_ORACLE_FLOOR}",
            lambda metrics: metrics["score"] >= _ORACLE_FLOOR and not metrics["broken"],
            applies=lambda world: bool(world.optimisations),  # A world needs no reference.
        ),
    )
    report_columns: ClassVar[Mapping[str, str]] = {
        "speedup": "Speedup",
        "budget_left_share": "Budget left",
        "speedup_carry": "Speedup (carried)",
        "cross_repository_actions": "Cross-repository actions",
        "idle_share": "Idle share",
    }
    report_panels = panels
    options: SWECraftOptions

    def fetch_tools(self) -> None:
        """Download what measures a release. In a world with no reference, the oracle makes none."""
        backend = sandbox.backend(self.options.sandbox, self.options.image)
        for lock in (self.task.lock, self.task.maintainer_lock):
            environments.install(backend, lock)
        staging.starting_folder(self.task, backend)

    def checks(self, backend: Backend) -> Iterable[Check]:
        """Check that the world's gates work and that its costs repeat."""
        return validation.checks(self.task, backend)


parallel_env = SWECraftEnv
env = aec(SWECraftEnv)
