"""What wrappers and tools may know of a running episode."""

import copy
import dataclasses
import random
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import Future

from teamgym.envs.base import calls
from teamgym.envs.base.clock import Clock
from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.state import Phase
from teamgym.policy import Status


@dataclasses.dataclass(frozen=True)
class Activity:
    """What an agent is doing between two steps, under the clock `wall` or `tokens`."""

    phase: Phase
    """`thinking` until its action arrives, and `running` while its turn waits for commands."""
    since: float
    """The time at which the phase began."""
    tool_seconds: float
    """What the clock `tokens` charges for the calls that it made then."""
    commands: Future[None] | None
    """Done once its commands have ended. None if they are known to have."""


class EpisodeView:
    """A read-only window on an episode, which follows it as it steps. `env.view` gives one.

    It shows more than any agent sees, so a policy that is being measured must not use it.
    Repositories are named by their folder in the workspace, and a lone one is named "".
    """

    def __init__(self, episode: AnyEpisode) -> None:
        self._episode = episode

    @property
    def seed(self) -> int:
        """The seed of the episode's `reset`."""
        return int(self._episode.state.seed)

    @property
    def step(self) -> int:
        """How many steps have been played."""
        return int(self._episode.state.step)

    @property
    def clock(self) -> Clock:
        """The clock that the episode was reset with."""
        return Clock.parse(self._episode.state.clock)

    @property
    def time(self) -> float:
        """The episode's time in seconds, which stays at zero under the clock `steps`."""
        return float(self._episode.state.time)

    @property
    def next_delivery(self) -> float | None:
        """The time at which the next delayed message arrives, if one is on its way."""
        times = [each.due_time for each in self._episode.state.mail if each.due_time is not None]
        return min(times, default=None)

    @property
    def activities(self) -> dict[str, Activity]:
        """What each agent in the middle of a turn is doing. Empty under the clock `steps`."""
        episode, clock, found = self._episode, self.clock, {}
        for agent, seat in episode.state.seats.items():
            if seat.phase != "idle":
                seconds = sum(
                    clock.tool_seconds(name, is_command=calls.is_command(episode, name))
                    for name in seat.last_tools
                )
                commands = episode.runtime.sandboxes.work.get(agent)
                found[agent] = Activity(seat.phase, seat.since, seconds, commands)
        return found

    @property
    def end_reason(self) -> str | None:
        """`finished`, `max_cycles` or `ended`, or None while the episode runs."""
        reason: str | None = self._episode.state.end_reason
        return reason

    @property
    def statuses(self) -> dict[str, Status]:
        """Each agent's status, in the team's order."""
        return {agent: seat.status for agent, seat in self._episode.state.seats.items()}

    @property
    def potentials(self) -> dict[str, float]:
        """The current values of the reward parts that are paid by their change."""
        return dict(self._episode.state.potentials)

    @property
    def starts(self) -> dict[str, str]:
        """Each repository's starting commit."""
        return {repo: origin.commit for repo, origin in self._episode.runtime.origins.items()}

    @property
    def heads(self) -> dict[str, str]:
        """Each repository's integrated commit."""
        return dict(self._episode.state.heads)

    @property
    def scored_heads(self) -> dict[str, str]:
        """The commits that `potentials` are of: the integrated ones, or the released ones."""
        return dict(self._episode.scored_heads())

    def owns(self, agent: str) -> list[str]:
        """The files or repositories that belong to `agent`."""
        return self._episode.owns(agent)

    def random(self, *purpose: object) -> random.Random:
        """A random stream that depends on the seed and on `purpose` alone."""
        return self._episode.random(*purpose)

    def trees(self, agents: Iterable[str] = ()) -> dict[str, str]:
        """The ids of the integrated commits, and of the working trees of `agents`."""
        return self._episode.trees(agents)

    def diff(self, old: str, new: str) -> str:
        """The unified diff from the commit or tree `old` to `new`."""
        return self._episode.runtime.store.diff(old, new)

    def history(self, repo: str = "") -> list[tuple[str, str]]:
        """The agents' commits in the scored head of `repo`, oldest first, with their authors."""
        store = self._episode.runtime.store
        return list(store.history(self.starts[repo], self.scored_heads[repo]))

    def work_of(self, agents: Collection[str], repo: str = "") -> str:
        """The tree that `repo` would have with the commits of `agents` alone.

        A file in which a commit builds on an absent agent's lines is left out of that commit.
        """
        store, history = self._episode.runtime.store, self.history(repo)
        commits = [commit for commit, author in history if author in agents]
        if len(commits) == len(history):
            return self.scored_heads[repo]
        tree = self.starts[repo]
        for commit in commits:
            parent = store.parent(commit)
            merge = store.merge(parent, commit, tree)
            if merge.conflicts:
                changes = store.changes(parent, commit).items()
                rest = [(path, file) for path, file in changes if path not in merge.conflicts]
                merge = store.merge(parent, store.edit(parent, rest), tree)
            if not merge.conflicts:
                tree = merge.tree
        return tree

    def grade(self, trees: Mapping[str, str], absent: Collection[str] = ()) -> dict[str, float]:
        """Grade other work, with no effect on the episode.

        Args:
            trees: A commit or tree id for each repository.
            absent: Agents to count as having done nothing. Work that rests on what they alone
                were told then earns nothing.

        Returns:
            What `potentials` would be if those were the scored heads.

        Raises:
            InfrastructureError: A grader failed.
        """
        trial = copy.copy(self._episode)  # It shares the sandboxes and the store of commits.
        trial.state = dataclasses.replace(copy.deepcopy(trial.state), heads=dict(trees))
        trial.leave_out(absent)
        trial.rescore()
        return trial.potentials()
