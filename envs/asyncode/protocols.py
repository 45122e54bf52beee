"""The protocols without a manager."""

from teamgym.envs.asyncode.episode import REPO, AsynCodeEpisode
from teamgym.envs.asyncode.metrics import Cause, Kind
from teamgym.envs.base import Event, Result, Submission
from teamgym.envs.base.episode import WORKSPACE_TOOLS, listed


class Single(AsynCodeEpisode):
    """One agent does all the work."""

    rule = "You work alone. `publish` hands your work in, and so does `finish`."
    bursts = False

    def team(self) -> list[str]:
        """One agent."""
        return ["dev_0"]

    def shares(self, agent: str) -> list[str]:
        """The one agent answers for all the work."""
        return list(self.task.manifest.agents)

    def checkpoint(self, kind: Kind, cause: Cause, agent: str, commit: str | None = None) -> None:
        """Record nothing: the final tree is this protocol's only checkpoint."""


class SerialSpecialists(AsynCodeEpisode):
    """Agents work one after another, in the manifest's order."""

    rule = (
        "The team works one at a time. You start from your predecessors' merged work, and when "
        "you `finish`, your work is merged and your summary goes to those who follow."
    )

    def begin(self) -> None:
        """Make all but the first agent wait."""
        for agent in self.task.manifest.order[1:]:
            self.pause(agent)

    def after_step(self) -> None:
        """Once an agent has finished, give the next one the merged work and the summaries."""
        order, seats = self.task.manifest.order, self.state.seats
        agent = next((agent for agent in order if seats[agent].status != "finished"), None)
        if agent and seats[agent].status == "waiting":
            self.pull(agent, REPO)
            self.resume(agent)
            for earlier in order[: order.index(agent)]:
                summary = self.state.summaries.get(earlier, "(no summary)")
                self.tell(agent, Event("summary", f"{earlier} has finished: {summary}", earlier))
            self.tell(agent, Event("turn", "It is your turn. Your workspace has the merged work."))


class AsyncPrivate(AsynCodeEpisode):
    """Agents work at once and in isolation. Their work is merged at the end."""

    rule = (
        "Everyone works at once from the same start, with no messages and no view of the others' "
        "work. What you last hand in, by `publish` or `finish`, is merged at the end, unrepaired."
    )
    bursts = False

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """Queue the agent's work, to be merged when the episode ends."""
        queued, tree = self.state.queued, self.runtime.store.tree
        work, start = self.own_work(agent, message), self.origin.commit
        if not work.strays and tree(work.commit or start) == tree(queued.get(agent) or start):
            return Result("Nothing new to hand in.")
        self.receive(agent, work)
        if refusal := self.refusal(work):
            queued.setdefault(agent, None)
            return Result(refusal, ok=False)
        if work.commit is None:
            queued.pop(agent, None)
            return Result("Your earlier submission is withdrawn.")
        queued[agent] = work.commit
        return Result(f"Handed in {listed(work.paths)}, to be merged at the end.")

    def conclude(self) -> None:
        """Merge each agent's last submission, in the manifest's order."""
        for agent in self.task.manifest.order:
            if commit := self.state.queued.get(agent):
                self.merge(agent, commit)
            elif agent in self.state.queued:
                self.checkpoint("integrated", "rejected", agent)
        super().conclude()


class AsyncPeers(AsynCodeEpisode):
    """Agents work at once, and may publish, sync and send messages at any time."""

    rule = (
        "Everyone works at once. At any time you may `publish` your files to the integrated tree, "
        "`sync` to get your teammates' published work, `message` them, or `wait` for news."
    )
    strict = False

    def tool_names(self, agent: str) -> list[str]:
        """Peers can also sync, send messages and wait."""
        return [*WORKSPACE_TOOLS, "publish", "sync", "message", "wait", "finish"]

    def merged(self, agent: str, work: Submission) -> None:
        """Tell the others which files changed."""
        self.announce(agent, REPO, work.paths)

    def dismiss(self, agent: str) -> None:
        """End a seat's part, and tell the others."""
        super().dismiss(agent)
        self.tell(self.others(agent), Event("finished", f"{agent} has finished.", agent))
