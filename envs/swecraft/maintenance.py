"""Owning, publishing and releasing packages, and scoring each release."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from teamgym.envs.base import Episode, Event, Result, tool
from teamgym.envs.swecraft.options import SWECraftOptions, assign
from teamgym.envs.swecraft.state import AgentRecord, Measurement, ReleaseRecord, SWECraftState
from teamgym.errors import AgentError
from teamgym.folders import Files, overlay
from teamgym.repo import Origin
from teamgym.sandbox import Spec
from teamgym.sources import environments
from teamgym.tasks.services import check_backend
from teamgym.tasks.swecraft import meter, scoring
from teamgym.tasks.swecraft.scoring import DependentScore, Scorer
from teamgym.tasks.swecraft.world import Dependent, World

RELEASES = "/home/agent/releases"
Repo = Annotated[str, "The package's folder in the workspace."]


class MaintainerEpisode(Episode[World, SWECraftOptions, SWECraftState]):
    """An episode in which only a package's owners may publish to it and release it."""

    state_type = SWECraftState
    potential_names = ("score", "speedup")

    @functools.cached_property
    def ownership(self) -> dict[str, tuple[str, ...]]:
        """Each agent, with the packages that it owns."""
        return assign(self.task, self.options)

    @property
    def isolated(self) -> bool:
        """Whether agents are cut off from each other's words and code."""
        return self.options.communication == "isolated"

    def team(self) -> list[str]:
        """The agents' ids."""
        return list(self.ownership)

    def owners(self, repo: str) -> list[str]:
        """The agents that own a package."""
        return [agent for agent, owned in self.ownership.items() if repo in owned]

    def owns(self, agent: str) -> list[str]:
        """The workspace folders of an agent's packages."""
        return [f"{repo}/" for repo in self.ownership[agent]]

    def origins(self) -> Mapping[str, Origin]:
        """Each package's starting repository."""
        return self.task.origins

    def spec(self, agent: str) -> Spec:
        """An agent's sandbox: the test tools, the latest releases and Valgrind."""
        backend = self.runtime.backend
        check_backend(backend, "swecraft's meter")
        meter.identity(backend, self.options.meter)  # Says so now if Valgrind is missing.
        # The relative folders put the repository that a command runs in ahead of the releases.
        roots = sorted({package.import_root for package in self.task.packages}, reverse=True)
        path = ":".join([*roots, RELEASES, environments.TARGET])
        return Spec(
            mounts=(environments.install(backend, self.task.maintainer_lock),),
            environment=(*environments.variables(()), ("PYTHONPATH", path)),
            toolsets=meter.toolsets(self.options.meter),
            limits=self.options.limits,
        )

    def begin(self) -> None:
        """Start every hidden dependent at a ratio of 1."""
        self.state.members = {agent: AgentRecord() for agent in self.team()}
        self.state.measured = dict(self.state.heads)
        self.state.standings = {d.name: DependentScore.unchanged(d) for d in self.task.hidden}

    def potentials(self) -> dict[str, float]:
        """The mean log ratio, whose change is the reward, and the speedup."""
        standings = self.state.standings.values()
        return {"score": scoring.potential(standings), "speedup": scoring.speedup(standings)}

    def hand_in(self, agent: str, summary: str) -> str:
        """Publish, but don't release: whether work is fit for that is the agent's call."""
        outcomes = []
        for repo in self.ownership[agent]:
            try:
                text = self.publish(agent, summary, repo).text
            except AgentError as error:
                text = str(error)
            if text != "Nothing to publish.":
                outcomes.append(f"{repo}: {text}")
        return " ".join(outcomes)

    def publish(self, agent: str, message: str, repo: str | None = None) -> Result:
        """Merge an agent's changes into a package that it owns."""
        return super().publish(agent, message, self.own(agent, repo, "publish to"))

    def sync(self, agent: str, repo: str | None = None) -> Result:
        """Merge the published work into an agent's files. In isolation, only its own packages'."""
        if not self.isolated:
            return super().sync(agent, repo)
        # Code could carry a message, so others' repositories stay as they started.
        repos = [self.own(agent, repo, "sync")] if repo else self.ownership[agent]
        results = [Episode.sync(self, agent, name) for name in repos]
        text = " ".join(dict.fromkeys(result.text for result in results))
        return Result(text or "Already up to date.", ok=all(result.ok for result in results))

    def announce(self, agent: str, repo: str, paths: Iterable[str]) -> None:
        """Tell the others what was published, unless agents are isolated."""
        if not self.isolated:
            super().announce(agent, repo, paths)

    def integrate(self, agent: str, repo: str, commit: str) -> tuple[str, ...]:
        """Merge a commit and note its author. Returns the conflicting paths, if any."""
        if conflicts := super().integrate(agent, repo, commit):
            return conflicts
        self.state.authors[repo] = sorted({agent, *self.state.authors.get(repo, ())})
        if self.options.measure == "heads":
            self.submit_for_measuring(agent, repo)
        return ()

    @tool()
    def release(
        self,
        agent: str,
        repo: Annotated[str | None, "The package's folder, if you own several."] = None,
        notes: Annotated[str, "What is new."] = "",
    ) -> str:
        """Release what has been published or merged in a package that you own. A release is what
        the other packages and all outside users get."""
        repo = self.own(agent, repo, "release")
        self.check_length(notes)
        earlier = [release.commit for release in self.state.releases if release.repo == repo]
        last, head = (earlier or [self.task.origins[repo].commit])[-1], self.state.heads[repo]
        if self.runtime.store.tree(last) == self.runtime.store.tree(head):
            raise AgentError(f"Nothing in {repo} is new since its last release. Publish first.")
        self.state.releases.append(ReleaseRecord(self.state.step, repo, agent, head))
        self._install(repo, self._library(repo, last) if earlier else {}, self._library(repo, head))
        if self.options.measure == "releases":
            self.submit_for_measuring(agent, repo)
        version = f"{repo} {self.task.package(repo).version}.post{len(earlier) + 1}"
        text = f"{agent} released {version}. {notes}".strip()
        self.notify(self.others(agent), Event("released", text, agent, {"repo": repo}))
        return f"Released {version}."

    def own(self, agent: str, repo: str | None, action: str) -> str:
        """The repository that an agent means.

        Raises:
            AgentError: The agent doesn't own it. The message names `action`.
        """
        owned = self.ownership[agent]
        repo = self.repository(owned[0] if not repo and len(owned) == 1 else repo)
        if repo not in owned:
            owners = ", ".join(self.owners(repo)) or "nobody"
            advice = "" if self.isolated else " You can open a pull request or an issue there."
            raise AgentError(f"Only its owners ({owners}) may {action} {repo}.{advice}")
        return repo

    def repository(self, repo: str | None) -> str:
        """The repository of this name, with or without a trailing slash."""
        return super().repository(repo and repo.rstrip("/"))

    def notify(self, agents: Iterable[str], event: Event) -> None:
        """Send an event, with the message delay, unless agents are isolated."""
        if not self.isolated:
            self.tell(agents, event, self.options.message_delay)

    @functools.cached_property
    def _scorer(self) -> Scorer:
        options, backend = self.options, self.runtime.backend
        return Scorer(
            self.task,
            backend,
            self.state.seed,
            options.meter,
            cache_verdicts=options.cache_verdicts,
            limits=options.grader_limits,
        )

    def _library(self, repo: str, commit: str) -> Files:
        origin = self.task.origins[repo]
        files = overlay(origin.files, self.runtime.store.changes(origin.commit, commit))
        return self.task.package(repo).library(files)

    def _install(self, repo: str, old: Files, new: Files) -> None:
        """Put a release where the agents' commands import it."""
        for agent in self.owners(repo) if self.isolated else self.team():
            for path in sorted(old.keys() - new.keys()) + sorted(new):
                if old.get(path) != new.get(path):
                    self.runtime.sandboxes[agent].mirror.put(f"home/releases/{path}", new.get(path))

    def scored_heads(self) -> Mapping[str, str]:
        """The commits that the hidden dependents run."""
        return self.state.measured

    def rescore(self) -> None:
        """Score `state.heads` as if each had been released."""
        state, before = self.state, dict(self.state.measured)
        for repo, head in state.heads.items():
            if before[repo] != head:
                state.measured = state.heads | {repo: before[repo]}
                self.pay("", repo, head, [""])

    def submit_for_measuring(self, agent: str, repo: str) -> None:
        """Have the hidden dependents take a repository's head."""
        self.pay(agent, repo, self.state.heads[repo], self.state.authors.pop(repo, [agent]))

    def changed_libraries(self, commits: Mapping[str, str]) -> dict[str, Files]:
        """What each of these commits installs, where that differs from the starting version."""
        libraries = {
            name: self._library(name, commit)
            for name, commit in commits.items()
            if commit != self.task.origins[name].commit
        }
        return {
            name: files
            for name, files in libraries.items()
            if files != self.task.package(name).starting_library()
        }

    def new_scores(self, affected: Sequence[Dependent]) -> dict[str, DependentScore]:
        """The scores of these dependents, now that `state.measured` has changed."""
        releases, last = self.changed_libraries(self.state.measured), self.state.standings
        return {d.name: self._scorer.score(d, releases, last[d.name]) for d in affected}

    def pay(self, agent: str, repo: str, commit: str, authors: list[str]) -> None:
        """Give the dependents a commit, score those that use it, and record the change."""
        state = self.state
        before = scoring.potential(state.standings.values())
        previous, state.measured[repo] = state.measured[repo], commit
        changed = self._library(repo, previous) != self._library(repo, commit)
        affected = [d for d in self.task.hidden if changed and repo in d.uses]
        state.standings |= self.new_scores(affected)
        standings = state.standings.values()
        state.measurements.append(
            Measurement(
                step=state.step,
                repo=repo,
                agent=agent,
                authors=authors,
                affected=[dependent.name for dependent in affected],
                gain=scoring.potential(standings) - before,
                speedup=scoring.speedup(standings),
                speedup_carry=scoring.speedup(standings, carry=True),
                turns=sum(seat.turns for seat in state.seats.values()),
                tokens=sum(seat.tokens for seat in state.seats.values()),
            )
        )
