"""What an episode would be worth with only some agents' work."""

import copy
import dataclasses
from collections.abc import Mapping, Set

from teamgym.envs.base.loop import AnyEpisode


class Coalitions:
    """The work that counts towards the potentials now. Nothing here changes the episode."""

    def __init__(self, episode: AnyEpisode) -> None:
        self._episode, state, runtime = episode, episode.state, episode.runtime
        self._heads = episode.scored_heads()
        self._work = {
            repo: runtime.store.history(runtime.origins[repo].commit, head)
            for repo, head in self._heads.items()
        }
        authors = {author for work in self._work.values() for _, author in work}
        self.authors = [agent for agent in state.seats if agent in authors]

    def potentials(self, agents: Set[str]) -> dict[str, float]:
        if agents >= set(self.authors):
            return dict(self._episode.state.potentials)
        return _appraise(self._episode, {repo: self._replay(repo, agents) for repo in self._work})

    def _replay(self, repo: str, agents: Set[str]) -> str:
        """These agents' commits on the starting tree, less the files where they can't apply."""
        store, work = self._episode.runtime.store, self._work[repo]
        if all(author in agents for _, author in work):
            return str(self._heads[repo])
        tree = self._episode.runtime.origins[repo].commit
        for commit in (commit for commit, author in work if author in agents):
            parent = store.parent(commit)
            merge = store.merge(parent, commit, tree)
            if merge.conflicts:  # It edits lines of an absent agent's, so it needs that agent.
                changes = store.changes(parent, commit).items()
                rest = [(path, file) for path, file in changes if path not in merge.conflicts]
                merge = store.merge(parent, store.edit(parent, rest), tree)
            tree = tree if merge.conflicts else merge.tree
        return tree


def _appraise(episode: AnyEpisode, trees: Mapping[str, str]) -> dict[str, float]:
    """Grade other trees on a copy of the episode, which shares its sandboxes and its store."""
    twin = copy.copy(episode)
    twin.state = dataclasses.replace(copy.deepcopy(episode.state), heads=dict(trees))
    twin.rescore()
    return twin.potentials()
