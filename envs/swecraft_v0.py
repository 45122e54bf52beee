"""SWECraft: maintainers of real packages, rewarded by the speedup of hidden dependents."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym.envs.base import PolicyFactory, TeamEnv, aec, players
from teamgym.envs.base.panels import Panel
from teamgym.envs.base.team import Team
from teamgym.envs.swecraft import panels
from teamgym.envs.swecraft.episode import SWECraftEpisode
from teamgym.envs.swecraft.options import SWECraftOptions, assign
from teamgym.envs.swecraft.oracle import Oracle
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft import validation
from teamgym.tasks.swecraft.world import CATALOGUE, World

_ORACLE_FLOOR = 1.1


class SWECraftEnv(TeamEnv):
    metadata = {"name": "swecraft_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = SWECraftEpisode
    options_type = SWECraftOptions
    catalogue = CATALOGUE
    default_task = "networking"
    policies: ClassVar[Mapping[str, PolicyFactory]] = {"oracle": Oracle}
    expected_scores: ClassVar[Mapping[str, tuple[float, float]]] = {"noop": (0.999, 1.001)}
    report_columns: ClassVar[Mapping[str, str]] = {
        "speedup": "Speedup",
        "budget_left_share": "Budget left",
        "speedup_carry": "Speedup (carried)",
        "cross_repository_actions": "Cross-repository actions",
        "idle_share": "Idle share",
    }
    options: SWECraftOptions

    @classmethod
    def checks(cls, task: World, backend: Backend) -> Iterable[Check]:
        yield from validation.checks(task, backend)
        if not task.optimisations:
            return  # A world needs no reference to be played.
        with cls(task.folder, sandbox=backend.name) as env:
            start = env.reset(seed=0)
            team = Team(players.seat(env, "oracle", env.agents), *start)
            while env.agents:
                team.step(env)
            score, broken = env.metrics()["score"], env.metrics()["broken"]
        name = f"oracle breaks nothing and scores at least {_ORACLE_FLOOR}"
        yield Check(name, score >= _ORACLE_FLOOR and not broken, f"scored {score:.3f}")

    def panels(self) -> list[Panel]:
        return panels.panels(self.task, assign(self.task, self.options), self.metrics())


parallel_env = SWECraftEnv
env = aec(SWECraftEnv)
