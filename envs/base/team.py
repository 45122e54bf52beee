"""Policies in their seats, playing in lock step."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

from teamgym.envs.base import awaiting
from teamgym.envs.base.asking import Asker, is_async
from teamgym.envs.base.outcome import Outcome
from teamgym.envs.base.scripted import Scripted
from teamgym.envs.base.view import EpisodeView
from teamgym.errors import TaskError
from teamgym.model import Usage
from teamgym.policy import Action, Info, Policy, ToolSchema


class Playable(Protocol):
    """What a team needs of an environment, wrapped or not."""

    @property
    def view(self) -> EpisodeView:
        """See `TeamEnv.view`."""

    def step(self, actions: Mapping[str, Action | None]) -> Outcome:
        """See `TeamEnv.step`."""

    async def astep(self, actions: Mapping[str, Action | None]) -> Outcome:
        """See `TeamEnv.astep`."""

    def tools(self, agent: str) -> list[ToolSchema]:
        """See `TeamEnv.tools`."""

    def charge(self, agent: str, *, tokens: int) -> None:
        """See `TeamEnv.charge`."""

    def set_time(self, seconds: float) -> None:
        """See `TeamEnv.set_time`."""


def usage_of(policy: Policy) -> Usage:
    """What a policy has spent in all. One that uses a model keeps it in its attribute `usage`."""
    usage = getattr(policy, "usage", None)
    return usage if isinstance(usage, Usage) else Usage()


@dataclass(frozen=True)
class Question:
    """A policy's turn that has been asked for and not yet played."""

    answer: Future[Action]
    usage_before: Usage


class NotReady(NamedTuple):
    """The next step has to wait until one of `futures` is done, or for `seconds`."""

    futures: list[Future[Any]]
    seconds: float | None = None


class Team:
    """Some or all of an episode's players. Each step waits for every active one.

    Args:
        policies: By agent.
        observations: What each agent last saw. `step` keeps it and `infos` up to date.
        infos: The same as data.
    """

    def __init__(
        self,
        policies: Mapping[str, Policy],
        observations: Mapping[str, str],
        infos: Mapping[str, Info],
    ) -> None:
        self.policies, self.observations, self.infos = policies, observations, infos
        self._asker = Asker()
        self._questions: dict[str, Question] = {}

    def step(self, env: Playable, others: Mapping[str, Action | None] | None = None) -> Outcome:
        """Ask the active policies, and step `env` with their actions and the `others`."""
        outcome = env.step({**self.act(env), **(others or {})})
        self.observations, self.infos = outcome[0], outcome[4]
        return outcome

    async def astep(
        self, env: Playable, others: Mapping[str, Action | None] | None = None
    ) -> Outcome:
        """As `step`, with coroutine policies on the running event loop. Close with `aclose`."""
        outcome = await env.astep({**await self.aact(env), **(others or {})})
        self.observations, self.infos = outcome[0], outcome[4]
        return outcome

    def act(self, env: Playable) -> dict[str, Action]:
        """The actions for the next step, with their tokens charged. Policies think side by side."""
        self._asker.loop = None
        while pending := self._poll(env):
            self._wait(pending)
        return self._collect(env)

    async def aact(self, env: Playable) -> dict[str, Action]:
        """As `act`, with coroutine policies on the running event loop. Close with `aclose`."""
        self._asker.loop = asyncio.get_running_loop()
        while pending := self._poll(env):
            await awaiting.any_done(pending.futures, pending.seconds)
        return self._collect(env)

    @property
    def tokens(self) -> int:
        """What all the policies have spent."""
        return sum(usage_of(policy).tokens for policy in self.policies.values())

    def close(self) -> None:
        """Cancel the coroutines that are still thinking, and close the policies that can be."""
        self._asker.close(self.policies.values())

    async def aclose(self) -> None:
        """As `close`, for a team that was played with `astep`."""
        await awaiting.in_thread(self.close)

    def fork(self) -> Self:
        """A team of copies of these policies, for a fork of the environment."""
        policies = {agent: policy.fork() for agent, policy in self.policies.items()}
        return type(self)(policies, self.observations, self.infos)

    def _poll(self, env: Playable) -> NotReady | None:
        """Ask whoever has a new observation, and say what the next step still waits for."""
        if not self._questions:
            if (clock := env.view.clock).kind != "steps":
                raise TaskError(f"This plays in lock step, and the episode's clock is {clock}.")
            active = [agent for agent in self.policies if self.infos[agent]["status"] == "active"]
            slow = [agent for agent in active if not isinstance(self.policies[agent], Scripted)]
            inline = len(slow) < 2 and not self._asker.loop
            self._questions = {agent: self._ask(env, agent, inline=inline) for agent in active}
        thinking = [each.answer for each in self._questions.values() if not each.answer.done()]
        return NotReady(thinking) if thinking else None

    def _collect(self, env: Playable) -> dict[str, Action]:
        """The actions for the next step, once `_poll` has nothing to wait for."""
        questions, self._questions = self._questions, {}
        return {agent: self._take(env, agent, question) for agent, question in questions.items()}

    def _wait(self, pending: NotReady) -> None:
        wait(pending.futures, pending.seconds, FIRST_COMPLETED)

    def _ask(self, env: Playable, agent: str, *, inline: bool = False) -> Question:
        """Start a policy's turn. `inline` spares a blocking one its thread."""
        policy, before = self.policies[agent], usage_of(self.policies[agent])
        seen = self.observations[agent], self.infos[agent], env.tools(agent)
        if not inline or is_async(policy):
            return Question(self._asker.ask(policy, *seen), before)
        answer: Future[Action] = Future()
        answer.set_result(policy.act(*seen))
        return Question(answer, before)

    def _take(self, env: Playable, agent: str, question: Question) -> Action:
        action = question.answer.result()
        if tokens := usage_of(self.policies[agent]).tokens - question.usage_before.tokens:
            env.charge(agent, tokens=tokens)
        return action
