"""A whole new environment: two agents edit files, scored by hidden shell checks.

Run this file to see its oracle play, and the episode replay.
"""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from teamgym import Action, cache, call, registry
from teamgym.baselines import replay, rollout
from teamgym.envs.base import Episode, Options, Scripted, State, TeamEnv, aec, scores
from teamgym.folders import File
from teamgym.policy import Info, ToolSchema
from teamgym.repo import Origin
from teamgym.sandbox import Backend, Spec
from teamgym.sandbox.pool import Pool
from teamgym.schema import Model, read_document
from teamgym.tasks.catalogue import Catalogue, Check
from teamgym.wrappers import Record


class Manifest(Model):
    brief: str
    checks: tuple[str, ...]
    start: dict[str, str]
    reference: dict[str, str]


class ShellTask:
    split = "test"

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.manifest = read_document(folder / "task.toml", Manifest)
        self.hash = cache.digest(self.manifest.model_dump())

    @functools.cached_property
    def origin(self) -> Origin:
        return Origin({path: File(text.encode()) for path, text in self.manifest.start.items()})

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "split": self.split}

    def describe(self) -> dict[str, Any]:
        return self.manifest.model_dump()


@dataclass
class ShellState(State):
    scores: dict[str, float] = field(default_factory=dict)


class ShellEpisode(Episode[ShellTask, Options, ShellState]):
    state_type = ShellState

    def team(self) -> list[str]:
        return ["dev_0", "dev_1"]

    def origins(self) -> Mapping[str, Origin]:
        return {"": self.task.origin}

    def brief(self, agent: str) -> str:
        return f"You are {agent}. {self.task.manifest.brief}"

    def potentials(self) -> dict[str, float]:
        head = self.state.heads[""]
        if head not in self.state.scores:
            checks, passed = self.task.manifest.checks, 0
            spec = Spec(limits=self.options.grader_limits)
            with Pool.shared().lease(self.stage.backend, spec) as grader:
                for check in checks:
                    grader.load(self.stage.store.files(head))
                    passed += grader.run(check, timeout=10).ok
            self.state.scores[head] = passed / len(checks)
        return {"score": self.state.scores[head]}

    def metrics(self) -> dict[str, Any]:
        return self.potentials()


class Oracle(Scripted):
    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        if "task" not in info:
            return call("finish")
        share = list(self.task.manifest.reference.items())[int(self.agent[-1]) :: 2]
        return [call("write_file", path=path, content=text) for path, text in share]


class ShellEnv(TeamEnv):
    metadata = {"name": "shell_v0", "render_modes": ["ansi"]}  # noqa: RUF012
    episode_type = ShellEpisode
    catalogue = Catalogue(Path(__file__).with_name("shell_tasks"), "task.toml", ShellTask)
    default_task = "greeting"
    policies = {"oracle": Oracle}  # noqa: RUF012
    expectations = (scores("oracle", 1), scores("noop", 0))

    def checks(self, backend: Backend) -> Iterator[Check]:
        manifest = self.task.manifest
        given_away = [path for path, text in manifest.reference.items() if text in manifest.brief]
        yield Check.unless("the brief holds no answer", given_away)


parallel_env = ShellEnv
env = aec(ShellEnv)
registry.register("shell", "example/Shell-v0", __name__)

if __name__ == "__main__":
    with Record(parallel_env()) as recorded:
        print("score:", rollout(recorded, "oracle", seed=0).metrics["score"])
        print("first difference on replay:", replay(recorded.trajectory))
