"""The `Credit` wrapper."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from teamgym.envs.base import Snapshot
from teamgym.envs.base.env import Outcome, Start
from teamgym.errors import TaskError, unknown
from teamgym.policy import Action, Metrics
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper, unwrap
from teamgym.wrappers.credit import shares

Method = Literal["shapley", "difference"]
_METHODS = ("shapley", "difference")


@dataclass
class _Ledger:
    """What the team has earned and what each agent has been paid, by unweighted reward part."""

    earned: dict[str, float] = field(default_factory=dict)
    paid: dict[str, dict[str, float]] = field(default_factory=dict)


class Credit(TeamWrapper):
    """Pays each agent the change in its share of the team's gain, less its own costs.

    Shares come from grading the integrated tree with and without each agent's commits. The reward
    that the environment itself gave is in each info, as `team_reward`.

    Args:
        env: An environment in the parallel form.
        method: `shapley`, or `difference` for what the team would lose without the agent.
        orders: How many orders of joining are sampled, in a team too large for exact values.
        at_end: Measure shares only at the end, not whenever the team earns or loses something.
        only: Pay this agent alone, which under `difference` spares grading for the others.

    Raises:
        TaskError: `method` or `orders` is invalid.
    """

    def __init__(
        self,
        env: AnyTeamEnv,
        method: Method = "shapley",
        *,
        orders: int = 16,
        at_end: bool = False,
        only: str | None = None,
    ) -> None:
        if method not in _METHODS:
            raise TaskError(unknown("credit method", method, _METHODS))
        if orders < 1:
            raise TaskError(f"`orders` must be at least 1, not {orders}.")
        super().__init__(env)
        self.method, self.orders, self.at_end = method, orders, at_end
        self.only = only
        self._ledger = _Ledger()

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Start:  # type: ignore[override]
        """Start an episode in which nobody has been paid."""
        self._ledger = _Ledger()
        start: Start = self.env.reset(seed=seed, options=options)
        return start

    def step(self, actions: Mapping[str, Action | None]) -> Outcome:  # type: ignore[override]
        """Step the environment, and replace its rewards with each agent's own."""
        return self._divide(self.env.step(actions))

    def end(self) -> Outcome:
        """End the episode now, and pay what is still owed."""
        return self._divide(self.env.end())

    def metrics(self) -> Metrics:
        """The environment's metrics, and `credit`: the share that each agent has been paid."""
        figures: Metrics = self.env.metrics()
        paid = self._ledger.paid
        return figures | {"credit": {a: self._weighted(paid.get(a, {})) for a in figures["turns"]}}

    def fork(self) -> Self:
        """An independent copy that knows what has been paid."""
        clone = type(self)(
            self.env.fork(), self.method, orders=self.orders, at_end=self.at_end, only=self.only
        )
        clone._ledger = copy.deepcopy(self._ledger)
        return clone

    def snapshot(self) -> Snapshot:
        """The environment's snapshot, with what has been paid."""
        saved: Snapshot = self.env.snapshot()
        saved.wrappers["credit"] = copy.deepcopy(vars(self._ledger))
        return saved

    def restore(self, saved: Snapshot) -> Start:
        """Return to a snapshot.

        Raises:
            TaskError: It was not taken through `Credit`.
        """
        if "credit" not in getattr(saved, "wrappers", ()):
            raise TaskError("Credit can restore only a snapshot that was taken through Credit.")
        start: Start = self.env.restore(saved)
        self._ledger = _Ledger(**copy.deepcopy(saved.wrappers["credit"]))
        return start

    def _divide(self, outcome: Outcome) -> Outcome:
        observations, team_rewards, terminations, truncations, infos = outcome
        ledger, view = self._ledger, unwrap(self).view
        gains = {part: next(iter(infos.values()))["reward_parts"][part] for part in view.potentials}
        ledger.earned = {part: ledger.earned.get(part, 0.0) + gain for part, gain in gains.items()}
        before = ledger.paid
        if view.end_reason or (self._weighted(gains) and not self.at_end):
            ledger.paid = self._shares()
        rewards, divided = {}, {}
        for agent, info in infos.items():
            was, now = before.get(agent, {}), ledger.paid.get(agent, {})
            own = {part: now.get(part, 0.0) - was.get(part, 0.0) for part in gains}
            parts = info["reward_parts"] | own
            rewards[agent] = self._weighted(parts)
            divided[agent] = info | {"reward_parts": parts, "team_reward": team_rewards[agent]}
            if "metrics" in info:
                divided[agent]["metrics"] = unwrap(self).public_metrics(self.metrics())
        return Outcome(observations, rewards, terminations, truncations, divided)

    def _shares(self) -> dict[str, dict[str, float]]:
        """Each agent's share of all that the team has earned, by reward part."""
        view, parts = unwrap(self).view, list(self._ledger.earned)
        repos = view.scored_heads
        committed = {author for repo in repos for _, author in view.history(repo)}
        if committed and self.only:  # It may have helped by telling others what they needed.
            committed.add(self.only)
        authors = [agent for agent in view.statuses if agent in committed]
        earned = np.array([self._ledger.earned[part] for part in parts])
        now = np.array([view.potentials[part] for part in parts])

        def value(agents: frozenset[str]) -> shares.Vector:
            """What the team would have earned with the commits of these agents alone."""
            if not agents:
                return np.zeros(len(parts))
            if agents >= set(authors):
                return earned
            trees = {repo: view.work_of(agents, repo) for repo in repos}
            potentials = view.grade(trees, absent=set(authors) - agents)
            gain: shares.Vector = np.array([potentials[part] for part in parts]) - now + earned
            return gain

        # Any other agent has a share of zero, and leaving it out spares some grading.
        # If nobody has committed, all agents share whatever was earned.
        agents = authors or list(view.statuses)
        paid = [agent for agent in agents if self.only in (None, agent)]
        if self.method == "shapley":
            found = shares.shapley(agents, value, self.orders, view.random("credit"))
        else:
            found = shares.difference(agents, value, paid)
        return {agent: dict(zip(parts, found[agent].tolist(), strict=True)) for agent in paid}

    def _weighted(self, parts: Mapping[str, float]) -> float:
        weights = unwrap(self).options.reward
        return float(sum(weight * parts.get(part, 0.0) for part, weight in weights.items()))
