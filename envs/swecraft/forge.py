"""The forge: issues and pull requests, as on a code hosting site."""

import re
from typing import Annotated, Literal

from teamgym.envs.base import Event, Result, tool
from teamgym.envs.base.episode import listed
from teamgym.envs.swecraft.maintenance import MaintainerEpisode, Repo
from teamgym.envs.swecraft.state import ForgeThread, Post
from teamgym.errors import AgentError

ISSUE_TOOLS = ("open_issue", "list_issues", "read_issue", "comment", "close_issue")
PULL_REQUEST_TOOLS = ("open_pull_request", "review_pull_request", "merge_pull_request")
_MENTION = re.compile(r"(?<![\w@])@(\w[\w-]*)")
_TITLE_CHARS, _LISTED = 200, 100

IssueNumber = Annotated[int, "The number of the issue or pull request."]
_Title = Annotated[str, "One line."]
_Text = Annotated[str, "@dev_1 notifies that agent, @PACKAGE its owners, and @all everyone."]


class ForgeEpisode(MaintainerEpisode):
    """Adds the tools for issues and pull requests."""

    @tool()
    def open_issue(self, agent: str, repo: Repo, title: _Title, body: _Text = "") -> str:
        """Open an issue on a package. Its owners are notified."""
        thread = self._new_thread(agent, self.repository(repo), title, body)
        self.state.threads.append(thread)
        self._post(agent, thread, "opened", body)
        return f"Opened issue #{thread.number}."

    @tool()
    def list_issues(
        self,
        agent: str,
        repo: Annotated[str | None, "One package's folder. By default, all."] = None,
        status: Literal["open", "closed", "all"] = "open",
    ) -> str:
        """List issues and pull requests, newest first."""
        repo = repo and self.repository(repo)
        lines = [
            _headline(thread)
            for thread in reversed(self.state.threads)
            if thread.repo == (repo or thread.repo)
            and status in ("all", "open" if thread.status == "open" else "closed")
        ]
        if len(lines) > _LISTED:
            lines[_LISTED:] = [f"and {len(lines) - _LISTED} older ones"]
        return "\n".join(lines) or "There are none."

    @tool()
    def read_issue(self, agent: str, number: IssueNumber) -> Result:
        """Read an issue with its comments, or a pull request with its reviews and its diff."""
        thread = self._thread(number)
        parts = [_headline(thread)]
        for post in thread.posts:
            # The text is indented, so that it can't imitate the heading of another post.
            lines = [f"Step {post.step}: {post.author} {post.verb} it.", *post.text.splitlines()]
            parts.append("\n  ".join(lines))
        if thread.commit:
            store = self.runtime.store
            parts.append(store.diff(store.parent(thread.commit), thread.commit))
        text, half = "\n\n".join(parts), (self.options.limits.output_bytes + 1) // 2
        if (cut := len(text) - 2 * half) > 0:
            text = f"{text[:half]}\n[... {cut} characters cut ...]\n{text[-half:]}"
        return Result(text, truncated=cut > 0)

    @tool()
    def comment(self, agent: str, number: IssueNumber, text: _Text) -> str:
        """Comment on an issue or a pull request. Everyone involved in it is notified."""
        self._post(agent, self._thread(number), "commented on", text)
        return f"Commented on #{number}."

    @tool()
    def close_issue(self, agent: str, number: IssueNumber, text: _Text = "") -> str:
        """Close an issue, or a pull request without merging it. Its author or an owner may."""
        thread = self._open_thread(number)
        if agent not in (thread.author, *self.owners(thread.repo)):
            raise AgentError(
                f"Only its author and the owners of {thread.repo} may close #{number}."
            )
        self._post(agent, thread, "closed", text)
        thread.status = "closed"
        return f"Closed #{number}."

    @tool()
    def open_pull_request(self, agent: str, repo: Repo, title: _Title, body: _Text = "") -> str:
        """Propose your workspace's changes to a package, for an owner to merge. If you have a pull
        request open there already, this updates it."""
        thread = self._new_thread(agent, self.repository(repo), title, body)
        work = self.submission(agent, thread.repo, title)
        left_out = f" Left out: {listed(work.strays)}." if work.strays else ""
        if work.commit is None:
            raise AgentError(f"You have changed nothing in {thread.repo}.{left_out}")
        for old in self.state.threads:
            if old.commit and (old.author, old.repo, old.status) == (agent, thread.repo, "open"):
                old.title, thread, verb = thread.title, old, "updated"
                break
        else:
            self.state.threads.append(thread)
            verb = "opened"
        thread.commit = work.commit
        self._post(agent, thread, verb, body)
        return f"{verb.title()} pull request #{thread.number}: {listed(work.paths)}.{left_out}"

    @tool()
    def review_pull_request(
        self,
        agent: str,
        number: IssueNumber,
        verdict: Literal["approve", "request_changes"],
        text: _Text = "",
    ) -> str:
        """Review someone else's pull request. A review is advice: an owner may merge without it."""
        thread = self._pull_request(number)
        if thread.author == agent:
            raise AgentError("You can't review your own pull request.")
        self._post(agent, thread, "approved" if verdict == "approve" else "wants changes to", text)
        return f"Reviewed #{number}."

    @tool()
    def merge_pull_request(self, agent: str, number: IssueNumber) -> Result:
        """Merge a pull request into a package that you own. Sync to get it into your workspace."""
        thread = self._pull_request(number)
        self.own(agent, thread.repo, "merge into")
        assert thread.commit
        if conflicts := self.integrate(thread.author, thread.repo, thread.commit):
            advice = f"{thread.author} must sync, resolve them and open the pull request again."
            return Result(f"Not merged: conflicts in {listed(conflicts)}. {advice}", ok=False)
        thread.status = "merged"
        self._post(agent, thread, "merged", "")
        return Result(f"Merged #{number} into {thread.repo}. It is not released yet.")

    def _new_thread(self, agent: str, repo: str, title: str, body: str) -> ForgeThread:
        self.check_length(body)
        title = " ".join(title.split())
        if not 0 < len(title) <= _TITLE_CHARS:
            raise AgentError(f"A title has 1 to {_TITLE_CHARS} characters, not {len(title)}.")
        return ForgeThread(len(self.state.threads) + 1, repo, agent, title)

    def _thread(self, number: int) -> ForgeThread:
        if not 1 <= number <= len(self.state.threads):
            raise AgentError(f"There is no #{number}. list_issues shows what there is.")
        return self.state.threads[number - 1]

    def _open_thread(self, number: int) -> ForgeThread:
        thread = self._thread(number)
        if thread.status != "open":
            raise AgentError(f"#{number} is already {thread.status}.")
        return thread

    def _pull_request(self, number: int) -> ForgeThread:
        thread = self._open_thread(number)
        if not thread.commit:
            raise AgentError(f"#{number} is an issue, not a pull request.")
        return thread

    def _post(self, agent: str, thread: ForgeThread, verb: str, text: str) -> None:
        """Add to a thread, and notify the owners and whoever has posted or been mentioned."""
        self.check_length(text)
        thread.posts.append(Post(agent, self.state.step, verb, text))
        if thread.repo not in self.ownership[agent]:
            self.state.members[agent].cross_repository_actions += 1
        names = {name.rstrip("-") for name in _MENTION.findall(f"{thread.title} {text}")}
        thread.mentioned = [
            member
            for member, owned in self.ownership.items()
            if member in thread.mentioned or not names.isdisjoint({member, "all", *owned})
        ]
        involved = {*self.owners(thread.repo), *thread.mentioned}
        involved |= {post.author for post in thread.posts}
        headline = f"{agent} {verb} {thread.kind} #{thread.number} on {thread.repo}: {thread.title}"
        data = {"number": thread.number, "repo": thread.repo, "action": verb}
        event = Event(thread.kind.replace(" ", "_"), f"{headline}\n{text}".strip(), agent, data)
        self.notify([other for other in self.others(agent) if other in involved], event)


def _headline(thread: ForgeThread) -> str:
    return (
        f"#{thread.number} {thread.status} {thread.kind} on {thread.repo} by {thread.author}: "
        f"{thread.title}"
    )
