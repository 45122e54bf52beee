"""The protocols with a manager."""

import dataclasses
from typing import Annotated

from teamgym.envs.asyncode.episode import REPO, AsynCodeEpisode
from teamgym.envs.base import Event, Result, tool
from teamgym.envs.base.episode import WORKSPACE_TOOLS, listed
from teamgym.errors import AgentError, unknown
from teamgym.sandbox import Spec

MANAGER = "manager_0"
ROUNDS = 2
PATCHES = 6


class CaidManager(AsynCodeEpisode):
    """A manager with a read-only workspace assigns rounds of work to specialists."""

    rule = (
        f"{MANAGER} starts each specialist's round with `assign`, and sees each merge. Its "
        "workspace follows the integrated tree, read-only. A specialist starts a round from the "
        f"integrated tree and ends it with `publish` or `finish`. Each gets at most {ROUNDS} "
        "rounds, and a conflict returns to its author. The episode ends once the manager has "
        "finished and no round is under way."
    )

    def team(self) -> list[str]:
        """The specialists, and then the manager."""
        return [*super().team(), MANAGER]

    def shares(self, agent: str) -> list[str]:
        """The manager answers for everyone's work, and a specialist for its own."""
        return list(self.task.manifest.agents) if agent == MANAGER else [agent]

    def owns(self, agent: str) -> list[str]:
        """The manager owns no file."""
        return [] if agent == MANAGER else super().owns(agent)

    def spec(self, agent: str) -> Spec:
        """A seat that owns no file gets a workspace that it can only read."""
        return dataclasses.replace(super().spec(agent), read_only=not self.owns(agent))

    def tool_names(self, agent: str) -> list[str]:
        """The manager can read and assign work, and can't write or publish."""
        if agent == MANAGER:
            return ["bash", "read_file", "assign", "wait", "finish"]
        return super().tool_names(agent)

    def begin(self) -> None:
        """Make the specialists wait for an assignment."""
        for agent in self.others(MANAGER):
            self.pause(agent)

    @tool()
    def assign(
        self,
        manager: str,
        agent: Annotated[str, "A specialist's id."],
        text: Annotated[str, "What it should do in this round."],
    ) -> str:
        """Start a specialist's round. Which files it owns does not change."""
        if agent not in self.others(manager):
            raise AgentError(unknown("specialist", agent, self.others(manager)))
        if (status := self.state.seats[agent].status) != "waiting":
            raise AgentError(f"{agent} is {'at work' if status == 'active' else 'out of rounds'}.")
        self.check_length(text)
        conflicts = self.pull(agent, REPO)
        self.resume(agent)
        number = self.state.rounds.get(agent, 0) + 1
        self.tell(agent, Event("assignment", text, manager, {"round": number}))
        self._tell_of_conflicts(agent, conflicts)
        return f"{agent} has started round {number} of {ROUNDS}."

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """Publish, which ends one of the specialist's rounds, and report to the manager."""
        state = self.state
        conflicts_before = state.merge_conflicts
        result = super().publish(agent, message)
        conflicted = state.merge_conflicts > conflicts_before
        state.rounds[agent] = state.rounds.get(agent, 0) + 1
        report = f"{agent} ended round {state.rounds[agent]} of {ROUNDS}. {result.text}"
        self.report(agent, f"{report}\nIts summary: {message or '(none)'}", merged=result.ok)
        if state.rounds[agent] >= ROUNDS:
            self.dismiss(agent)
            result.text += " That was your last round."
        elif conflicted:
            self._tell_of_conflicts(agent, self.pull(agent, REPO))
            result.text += " Your next round starts now."
        else:
            self.pause(agent)
            result.text += " Your round is over."
        return result

    def finish(self, agent: str, summary: str | None = None) -> str:
        """For a specialist this is the same as `publish`."""
        if agent == MANAGER:
            return super().finish(agent, summary)
        return self.publish(agent, summary or "").text

    def hand_in(self, agent: str, summary: str) -> str:
        """Publish for a leaving agent, unless it was between rounds or owns nothing."""
        working = self.state.seats[agent].status == "active" or agent == MANAGER
        return super().hand_in(agent, summary) if working and self.owns(agent) else ""

    def after_step(self) -> None:
        """Once the manager has finished, dismiss the specialists that are between rounds."""
        if self.state.seats[MANAGER].status == "finished":
            for agent in self.others(MANAGER):
                if self.state.seats[agent].status == "waiting":
                    self.dismiss(agent)

    def report(self, agent: str, text: str, **data: object) -> None:
        """Show the manager a merge attempt, and bring its workspace up to date."""
        self.tell(MANAGER, Event("merge", text, agent, data))
        self._tell_of_conflicts(MANAGER, self.pull(MANAGER, REPO))

    def _tell_of_conflicts(self, agent: str, conflicts: tuple[str, ...]) -> None:
        if conflicts:
            text = f"Resolve the conflicts in {listed(conflicts)}: both versions are kept."
            self.tell(agent, Event("conflict", text, data={"paths": list(conflicts)}))


class AsyncManager(CaidManager):
    """The manager also sees which dependencies pass, and may patch any owned file."""

    rule = CaidManager.rule.replace(", read-only", "") + (
        " After each merge the manager sees which dependency checkers pass. It may patch any owned "
        f"file and `publish` the patch, {PATCHES} times at most."
    )

    def owns(self, agent: str) -> list[str]:
        """The manager may change every specialist's files."""
        return self.task.files_of(self.shares(agent))

    def tool_names(self, agent: str) -> list[str]:
        """The manager can also write and publish."""
        if agent == MANAGER:
            return [*WORKSPACE_TOOLS, "assign", "publish", "wait", "finish"]
        return super().tool_names(agent)

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """A specialist publishes as usual. The manager's work is a patch, of which it has few."""
        if agent != MANAGER:
            return super().publish(agent, message)
        work, used = self.own_work(agent, message), self.state.rounds.get(agent, 0)
        if work.strays:
            self.state.out_of_scope += 1
        if refusal := self.refusal(work):
            return Result(refusal, ok=False)
        if work.commit is None:
            return Result("Nothing to publish.")
        if used >= PATCHES:
            return Result(f"Not merged: you have used all {PATCHES} patches.", ok=False)
        self.integrate(agent, REPO, work.commit)  # Its base is the head, so this can't conflict.
        self.state.rounds[agent] = used + 1
        self.checkpoint("integrated", "patch", agent)
        self.report(agent, "Your patch is merged.", merged=True)
        return Result(f"Patched {listed(work.paths)} (patch {used + 1} of {PATCHES}).")

    def report(self, agent: str, text: str, **data: object) -> None:
        """Show the manager a merge attempt, with each dependency's result."""
        passing = self.grade(self.integrated_tree()).integrated
        checkers = {each.id: each.id in passing for each in self.task.manifest.dependencies}
        lines = ", ".join(f"{name}: {'pass' if ok else 'fail'}" for name, ok in checkers.items())
        super().report(agent, f"Checkers: {lines}.\n{text}", checkers=checkers, **data)
