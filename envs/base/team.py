"""Policies in their seats."""

from collections.abc import Mapping
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Protocol

from teamgym import threads
from teamgym.envs.base.env import Outcome
from teamgym.envs.base.scripted import Scripted
from teamgym.model import Usage
from teamgym.policy import Action, Closable, Info, Policy, ToolSchema


class Playable(Protocol):
    """What a team needs of an environment, wrapped or not."""

    def step(self, actions: Mapping[str, Action | None]) -> Outcome: ...
    def tools(self, agent: str) -> list[ToolSchema]: ...
    def charge(self, agent: str, *, tokens: int) -> None: ...


def usage_of(policy: Policy) -> Usage:
    """What a policy has spent in all. One that uses a model keeps it in its attribute `usage`."""
    usage = getattr(policy, "usage", None)
    return usage if isinstance(usage, Usage) else Usage()


@dataclass
class Team:
    """Some or all of an episode's players, and what they last saw."""

    policies: Mapping[str, Policy]
    observations: Mapping[str, str]
    infos: Mapping[str, Info]

    def step(self, env: Playable, others: Mapping[str, Action] | None = None) -> Outcome:
        """Ask the active policies, and step `env` with their actions and the `others`."""
        outcome = env.step({**self.act(env), **(others or {})})
        self.observations, self.infos = outcome[0], outcome[4]
        return outcome

    def act(self, env: Playable) -> dict[str, Action]:
        """The active policies' actions. They think at the same time, since most wait on a model."""
        active = [agent for agent in self.policies if self.infos[agent]["status"] == "active"]

        def ask(agent: str) -> Action:
            seen = self.observations[agent], self.infos[agent]
            return self.policies[agent].act(*seen, env.tools(agent))

        before = {agent: usage_of(self.policies[agent]).tokens for agent in active}
        if sum(not isinstance(self.policies[agent], Scripted) for agent in active) < 2:
            actions = {agent: ask(agent) for agent in active}
        else:
            asked = {agent: threads.start(ask, agent) for agent in active}
            wait(asked.values())
            actions = {agent: future.result() for agent, future in asked.items()}
        for agent in active:
            if tokens := usage_of(self.policies[agent]).tokens - before[agent]:
                env.charge(agent, tokens=tokens)
        return actions

    @property
    def tokens(self) -> int:
        """What all the policies have spent."""
        return sum(usage_of(policy).tokens for policy in self.policies.values())

    def close(self) -> None:
        """Tell the policies that have a `close` that their episode is over."""
        for policy in self.policies.values():
            if isinstance(policy, Closable):
                policy.close()

    def fork(self) -> "Team":
        """A team of copies of these policies."""
        policies = {agent: policy.fork() for agent, policy in self.policies.items()}
        return Team(policies, self.observations, self.infos)
