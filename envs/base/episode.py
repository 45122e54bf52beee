"""The common tools, and the moves between workspaces and the integrated tree behind them."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import PositiveInt

from teamgym.envs.base import workspace
from teamgym.envs.base.rules import O, Rules, S, T
from teamgym.envs.base.state import Event, Result
from teamgym.envs.base.tools import tool
from teamgym.errors import AgentError, unknown

WORKSPACE_TOOLS = ("bash", "read_file", "write_file", "edit_file")
_Path = Annotated[str, "Relative to the workspace."]
_Repo = Annotated[str | None, "The repository's folder, where the workspace has several."]


@dataclass(frozen=True)
class Submission:
    """What an agent has changed since it last published or synced."""

    commit: str | None
    """The changes that it may make, on top of its base. None if there are none."""
    paths: tuple[str, ...]
    """The files that the commit changes."""
    strays: tuple[str, ...]
    """The changed paths that were left out: not allowed, or not fit for git, with the reason."""


class Episode(Rules[T, O, S]):
    """The base of every benchmark's episode: `Rules`, with the tools that all of them share.

    Unless a subclass narrows it, anyone may publish any file at any time. A tool's docstring is the
    description that agents read.
    """

    def tool_names(self, agent: str) -> list[str]:
        """The common tools. An agent that works alone gets none of those for teammates."""
        together = ("sync", "message", "wait") if len(self.team()) > 1 else ()
        return [*WORKSPACE_TOOLS, "publish", *together, "finish"]

    def hand_in(self, agent: str, summary: str) -> str:
        """Publish what the agent has left in each repository, and say how that went."""
        outcomes = []
        for repo in self.state.heads:
            try:
                outcomes.append(self.publish(agent, summary, repo).text)
            except AgentError as error:
                outcomes.append(str(error))
        return " ".join(dict.fromkeys(outcomes))

    @tool(local=True)
    def bash(self, agent: str, command: Annotated[str, "A bash command or script."]) -> Result:
        """Run a command in a new shell in your workspace. It has no input and no network, and
        whatever it starts ends when it returns. Only files last."""
        return workspace.bash(self.runtime.sandboxes[agent], command, self.options.command_timeout)

    @tool(local=True, quick=True)
    def read_file(
        self,
        agent: str,
        path: _Path,
        start_line: Annotated[PositiveInt, "The first line to show."] = 1,
    ) -> Result:
        """Read a text file."""
        return workspace.read_file(self.runtime.sandboxes[agent], path, start_line)

    @tool(local=True, quick=True)
    def write_file(
        self, agent: str, path: _Path, content: Annotated[str, "The whole text."]
    ) -> str:
        """Create or replace a file, and the folders that lead to it."""
        return workspace.write_file(self.runtime.sandboxes[agent], path, content)

    @tool(local=True, quick=True)
    def edit_file(
        self,
        agent: str,
        path: _Path,
        old: Annotated[str, "Text that occurs exactly once in the file."],
        new: Annotated[str, "What replaces it."],
    ) -> str:
        """Replace one passage in a file."""
        return workspace.edit_file(self.runtime.sandboxes[agent], path, old, new)

    @tool()
    def publish(
        self, agent: str, message: Annotated[str, "What you changed."], repo: _Repo = None
    ) -> Result:
        """Hand in your workspace's changes, committed or not, to be merged into the team's
        integrated tree."""
        repo = self.repository(repo)
        work = self.submission(agent, repo, message)
        left_out = f" Left out: {listed(work.strays)}." if work.strays else ""
        if work.commit is None:
            return Result("Nothing to publish." + left_out)
        if conflicts := self.integrate(agent, repo, work.commit):
            text = f"Not published: conflicts in {listed(conflicts)}. Sync, resolve them and retry."
            return Result(text, ok=False)
        self.announce(agent, repo, work.paths)
        return Result(f"Published {listed(work.paths)}." + left_out)

    @tool()
    def sync(self, agent: str, repo: _Repo = None) -> Result:
        """Merge the integrated tree into your workspace. Your unpublished changes stay, and a
        conflict leaves markers in the file."""
        updated: list[str] = []
        conflicts: list[str] = []
        for name in self.state.heads if repo is None else [self.repository(repo)]:
            prefix = f"{name}/" if name else ""
            base, head = self.state.seats[agent].bases[name], self.state.heads[name]
            updated += [prefix + path for path in self.runtime.store.changes(base, head)]
            conflicts += [prefix + path for path in self.pull(agent, name)]
        text = f"Synced {listed(updated)}." if updated else "Already up to date."
        if conflicts:
            text += f" Resolve the conflicts in {listed(conflicts)}: both versions are kept."
        return Result(text, ok=not conflicts)

    @tool()
    def message(
        self,
        agent: str,
        to: Annotated[str, 'A teammate\'s id, or "all".'],
        text: Annotated[str, "What to say."],
    ) -> str:
        """Send a message."""
        seat, budget = self.state.seats[agent], self.options.message_budget
        if to not in (*self.others(agent), "all"):
            raise AgentError(unknown("teammate", to, (*self.others(agent), "all")))
        self.check_length(text)
        if budget is not None and seat.messages >= budget:
            raise AgentError(f"Not sent: you have used your budget of {budget} messages.")
        seat.messages += 1
        recipients = self.others(agent) if to == "all" else [to]
        self.tell(recipients, Event("message", text, agent), self.options.message_delay)
        gone = [name for name in recipients if self.state.seats[name].status == "finished"]
        return f"Sent to {to}." + (f" Already finished: {listed(gone)}." if gone else "")

    @tool()
    def wait(self, agent: str) -> str:
        """Sleep, spending no turns, until a message or an event arrives."""
        self.pause(agent, asleep=True)
        return "Waiting."

    @tool()
    def finish(self, agent: str, summary: Annotated[str | None, "What you did."] = None) -> str:
        """Hand in anything unpublished, and stop working."""
        self.check_length(summary or "")
        outcome = self.hand_in(agent, summary or "")
        self.dismiss(agent)
        return f"{outcome} You have finished.".strip()

    def check_length(self, text: str) -> None:
        """Raise `AgentError` if `text`, which is for other agents, is over the limit."""
        if len(text) > (limit := self.options.limits.message_chars):
            raise AgentError(f"The text has {len(text)} characters, and the limit is {limit}.")

    def repository(self, repo: str | None) -> str:
        """The repository that an agent means by `repo`. Raises `AgentError` if there is none."""
        names = list(self.state.heads)
        if len(names) == 1 and (not repo or not names[0]):
            return names[0]
        if repo not in names:
            raise AgentError(unknown("repo", repo or "", names))
        return repo

    def submission(
        self, agent: str, repo: str, message: str, allowed: Callable[[str], bool] = lambda _: True
    ) -> Submission:
        """Commit the `allowed` changes in an agent's checkout. Nothing is merged or moved yet."""
        self.check_length(message)
        checkout, base = self.runtime.checkout(agent, repo), self.state.seats[agent].bases[repo]
        changes = checkout.changes(base)
        paths = tuple(filter(allowed, changes.paths))
        strays = [path for path in changes.paths if not allowed(path)]
        strays += [f"{path!a} ({reason})" for path, reason in changes.unfit.items()]
        if not paths:
            return Submission(None, paths, tuple(strays))
        tree = checkout.tree(base, changes, paths)
        commit = self.runtime.store.commit(
            tree, [base], agent, message or "Hand in", self.state.step
        )
        return Submission(commit, paths, tuple(strays))

    def integrate(self, agent: str, repo: str, commit: str) -> tuple[str, ...]:
        """Merge an agent's submission into the integrated tree, or return the conflicts.

        The agent's workspace gets nothing of its teammates' work by this.
        """
        store, head = self.runtime.store, self.state.heads[repo]
        base, merged = store.parent(commit), commit
        if base != head:
            merge = store.merge(base, commit, head)
            if merge.conflicts:
                return merge.conflicts
            merged = store.commit(
                merge.tree, [head, commit], "teamgym", f"Merge {agent}", self.state.step
            )
        self.state.heads[repo] = merged
        if self.state.seats[agent].bases[repo] == base:
            self.state.seats[agent].bases[repo] = commit
            self.runtime.checkout(agent, repo).point_git_at(commit, base)
        return ()

    def pull(self, agent: str, repo: str) -> tuple[str, ...]:
        """Merge the integrated tree into an agent's files, and return the conflicts."""
        bases, head = self.state.seats[agent].bases, self.state.heads[repo]
        if bases[repo] == head:
            # The agent may have moved its branch. Its `git status` then shows what it has undone.
            self.runtime.checkout(agent, repo).point_git_at(head, head)
            return ()
        conflicts = self.runtime.checkout(agent, repo).merge_in(bases[repo], head)
        bases[repo] = head
        return conflicts

    def announce(self, agent: str, repo: str, paths: Iterable[str]) -> None:
        """Tell the others which files changed. How they changed takes a sync or a message."""
        files = [f"{repo}/{path}" if repo else path for path in paths]
        event = Event("published", f"{agent} published {listed(files)}.", agent, {"paths": files})
        self.tell(self.others(agent), event)

    def integrated_tree(self, repo: str = "") -> str:
        """The id of the tree that the team has published in `repo`."""
        return self.runtime.store.tree(self.state.heads[repo])

    def working_tree(self, agent: str, repo: str = "") -> str:
        """An agent's files as they stand. Raises `AgentError` if they are past the limits."""
        checkout, base = self.runtime.checkout(agent, repo), self.state.seats[agent].bases[repo]
        changes = checkout.changes(base)
        return checkout.tree(base, changes, changes.paths)

    def trees(self, agents: Iterable[str]) -> dict[str, str]:
        """The integrated commits' ids, and those of these agents' working trees."""
        found = {f"integrated/{repo}".rstrip("/"): head for repo, head in self.state.heads.items()}
        for agent in agents:
            for repo in self.state.heads:
                with contextlib.suppress(AgentError):  # A tree past the limits has no id.
                    found[f"{agent}/{repo}".rstrip("/")] = self.working_tree(agent, repo)
        return found


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for an observation, with a long list cut."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
