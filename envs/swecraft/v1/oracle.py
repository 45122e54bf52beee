"""The scripted team of `swecraft_v1`, which also makes the changes that need several packages."""

import collections

from teamgym.envs.base import TeamEnv
from teamgym.envs.swecraft.options import SWECraftOptions, assign
from teamgym.envs.swecraft.oracle import SWECraftOracle, edit_calls
from teamgym.policy import Action, Info, ToolSchema, call
from teamgym.tasks.swecraft.v1.world import JointChange, WorldV1


class JointOracle(SWECraftOracle):
    """After the packages' own optimisations, each joint change waits for those before it.

    Isolated owners can't hear of each other's releases, so they leave a joint change alone.
    """

    def __init__(self, env: TeamEnv[WorldV1], agent: str) -> None:
        super().__init__(env, agent)
        assert isinstance(env.options, SWECraftOptions)
        ownership, changes = assign(env.task, env.options), env.task.joint_changes
        for name, owned in ownership.items():
            self._owners = dict.fromkeys(owned, name) | self._owners
        makers = {self._owners.get(change.package) for change in changes}
        possible = None not in makers and (
            len(makers) == 1 or env.options.communication != "isolated"
        )
        self._joint = [each for each in changes if possible and self._owners[each.package] == agent]
        self._released: collections.Counter[str] = collections.Counter()
        """By package, the releases that teammates have announced."""

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Make the next planned turn, or wait for a teammate's release."""
        for event in info["events"]:
            if event["type"] == "released":
                self._released[str(event.get("repo"))] += 1
            elif event["type"] == "deadlock" and not self._awaited:
                self._joint.clear()  # Another policy plays the seat that was to go first.
        if self._turns or self._awaited or not self._joint:
            return super().act(observation, info, tools)
        if not self._is_ready(self._joint[0]):
            return call("wait")
        change = self._joint.pop(0)
        repo = change.package
        return [
            call("sync", repo=repo),
            *edit_calls(repo, self.task.jointly_optimised(change)),
            call("publish", message=change.summary, repo=repo),
            call("release", repo=repo, notes=change.summary),
        ]

    def _is_ready(self, change: JointChange) -> bool:
        earlier = self.task.joint_changes[: self.task.joint_changes.index(change)]
        return all(
            self._owners[each.package] == self.agent
            or self._released[each.package] >= (2 if each.package in self.task.optimisations else 1)
            for each in earlier
        )
