"""Asuka: build a web app from a vague request, over rounds of a user's feedback."""

import itertools
from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym.envs.asuka.episode import AsukaEpisode
from teamgym.envs.asuka.options import AsukaOptions
from teamgym.envs.asuka.panels import panels
from teamgym.envs.asuka.policies import POLICIES, Responsive
from teamgym.envs.base import TeamEnv, aec
from teamgym.envs.base.panels import Panel
from teamgym.sandbox import Backend
from teamgym.tasks.asuka import audit
from teamgym.tasks.asuka.task import CATALOGUE, Task
from teamgym.tasks.catalogue import Check


class AsukaEnv(TeamEnv):
    metadata = {"name": "asuka_v0", "render_modes": ["ansi"], "is_parallelizable": True}  # noqa: RUF012
    episode_type = AsukaEpisode
    options_type = AsukaOptions
    catalogue = CATALOGUE
    default_task = "expenses"
    policies = POLICIES
    expected_scores: ClassVar[Mapping[str, tuple[float, float]]] = {
        **TeamEnv.expected_scores,
        "stuffed": (0, 0.199),
    }

    report_columns: ClassVar[Mapping[str, str]] = {
        "score": "Task pass rate",
        "criteria_pass_rate": "Criteria pass rate",
        "completed": "Completed",
        "fix_rate": "Fix rate",
        "regressions": "Regressions",
        "rounds": "Rounds",
    }

    def panels(self) -> list[Panel]:
        assert isinstance(self.episode, AsukaEpisode)
        return list(panels(self.episode))

    @classmethod
    def checks(cls, task: Task, backend: Backend) -> Iterable[Check]:
        yield from audit.checks(backend, task)
        with cls(task.folder, sandbox=backend.name) as env:
            observations, infos = env.reset(seed=0)
            policy, scores = Responsive(env, "dev_0"), []
            while env.agents:
                action = policy.act(observations["dev_0"], infos["dev_0"], [])
                observations, *_, infos = env.step({"dev_0": action})
                scores.append(env.metrics()["score"])
        rises = len(scores) > 1 and all(a < b for a, b in itertools.pairwise(scores))
        yield Check("responsive rises each round", rises, ", ".join(f"{s:.2f}" for s in scores))


parallel_env = AsukaEnv
env = aec(AsukaEnv)
