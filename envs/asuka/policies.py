"""Scripted policies. They read the task, so they mark out the scale and are no baseline."""

import base64
import shlex
from collections.abc import Mapping

from teamgym.envs.base import PolicyFactory, Scripted, TeamEnv
from teamgym.policy import Action, Info, ToolCall, ToolSchema, call
from teamgym.tasks.asuka.task import AsukaTask
from teamgym.tasks.asuka.validation import stuffed


class Oracle(Scripted):
    """Writes its share of the reference's files and submits. A late need is met once it is told."""

    task: AsukaTask

    def __init__(self, env: TeamEnv[AsukaTask], agent: str) -> None:
        super().__init__(env, agent)
        self.task = self.task.with_seed(env.view.seed)
        team = env.episode.team()
        self._share = slice(team.index(agent), None, len(team))
        self._missing = self.task.late_features()

    def app(self) -> Mapping[str, bytes]:
        """The files to hand in now."""
        return self.task.reference(without=self._missing)

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Add the features that the observation names, and submit."""
        self._missing -= {each.id for each in self.task.criteria if each.says in observation}
        starter = self.task.starter()
        files = [file for file in sorted(self.app().items()) if file not in starter.items()]
        return [*(_write(*file) for file in files[self._share]), call("submit")]


class Responsive(Oracle):
    """Starts without any marked feature, and adds those whose criteria the feedback names."""

    def __init__(self, env: TeamEnv[AsukaTask], agent: str) -> None:
        super().__init__(env, agent)
        self._missing = self.task.features()


class Stuffed(Oracle):
    """Hands in a page that has all the criteria's words and controls, and does nothing."""

    def app(self) -> Mapping[str, bytes]:
        """The page of words."""
        return stuffed(self.task)

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Write the page, and finish."""
        files = sorted(self.app().items())[self._share]
        return [*(_write(*file) for file in files), call("finish")]


def _write(path: str, data: bytes) -> ToolCall:
    try:
        return call("write_file", path=path, content=data.decode())
    except UnicodeDecodeError:
        target, encoded = shlex.quote(path), base64.b64encode(data).decode()
        return call("bash", command=f"base64 -d <<< {encoded} | install -Dm644 /dev/stdin {target}")


POLICIES: dict[str, PolicyFactory] = {
    "oracle": Oracle,
    "responsive": Responsive,
    "stuffed": Stuffed,
}
