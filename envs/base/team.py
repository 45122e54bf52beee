"""Policies in their seats."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from teamgym.envs.base.env import Outcome
from teamgym.envs.base.scripted import Scripted
from teamgym.policy import Action, Info, Policy


@dataclass
class Team:
    """Some or all of an episode's players, and what they last saw."""

    policies: Mapping[str, Policy]
    observations: Mapping[str, str]
    infos: Mapping[str, Info]

    def step(self, env: Any, others: Mapping[str, Action] | None = None) -> Outcome:
        """Ask the active policies, and step `env` with their actions and the `others`."""
        outcome: Outcome = env.step({**self.act(env), **(others or {})})
        self.observations, self.infos = outcome[0], outcome[4]
        return outcome

    def act(self, env: Any) -> dict[str, Action]:
        """The active policies' actions. They think at the same time, since most wait on a model."""
        active = [agent for agent in self.policies if self.infos[agent]["status"] == "active"]

        def ask(agent: str) -> Action:
            seen = self.observations[agent], self.infos[agent]
            return self.policies[agent].act(*seen, env.tools(agent))

        if sum(not isinstance(self.policies[agent], Scripted) for agent in active) < 2:
            return {agent: ask(agent) for agent in active}
        with ThreadPoolExecutor(len(active)) as pool:
            return dict(zip(active, pool.map(ask, active), strict=True))

    def fork(self) -> "Team":
        policies = {agent: policy.fork() for agent, policy in self.policies.items()}
        return Team(policies, self.observations, self.infos)
