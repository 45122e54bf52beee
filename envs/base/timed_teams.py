"""Teams whose agents each act at their own pace, in real or in virtual time."""

import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from typing import Any, Self

from teamgym.envs.base import actions, awaiting
from teamgym.envs.base.team import NotReady, Playable, Question, Team, usage_of
from teamgym.envs.base.timed_loop import CONTINUE
from teamgym.envs.base.view import Activity
from teamgym.policy import Action, Info, Policy

CHARACTERS_PER_TOKEN = 4
"""For the virtual time of a policy that reports no tokens, such as a scripted one."""


class TimedTeam(Team):
    """What the clocks `wall` and `tokens` share. A subclass decides who moves next, and when."""

    def __init__(
        self,
        policies: Mapping[str, Policy],
        observations: Mapping[str, str],
        infos: Mapping[str, Info],
    ) -> None:
        super().__init__(policies, observations, infos)
        self._movers: list[str] = []
        self._time = 0.0
        """Who moves in the next step, and when. `_poll` sets both."""

    @property
    def tokens(self) -> int:
        """What the policies have spent on the actions that have been played."""
        in_progress = {agent: each.usage_before for agent, each in self._questions.items()}
        return sum(
            (in_progress.get(agent) or usage_of(policy)).tokens
            for agent, policy in self.policies.items()
        )

    def fork(self) -> Self:
        """A copy for a fork of the environment. It first waits for those who are thinking."""
        self.finish_thinking()
        clone = super().fork()
        clone._questions = dict(self._questions)
        return clone

    def finish_thinking(self) -> None:
        """Wait until every policy that has been asked has answered."""
        wait([question.answer for question in self._questions.values()])

    async def afinish_thinking(self) -> None:
        """`finish_thinking`, awaitable."""
        for question in self._questions.values():
            await awaiting.any_done([question.answer])

    def _activities(self, env: Playable) -> dict[str, Activity]:
        """What the agents are doing, once each that has a new observation has been asked."""
        activities = env.view.activities
        for agent, activity in activities.items():
            if activity.phase == "thinking" and agent not in self._questions:
                self._questions[agent] = self._ask(env, agent)
        return activities

    def _collect(self, env: Playable) -> dict[str, Action]:
        env.set_time(self._time)
        chosen: dict[str, Action] = dict.fromkeys(self._movers, CONTINUE)
        for agent in self._movers:
            if question := self._questions.pop(agent, None):
                # As text, even None is an action, so that no agent can think for ever.
                chosen[agent] = actions.as_text(self._take(env, agent, question))
        return chosen


class WallTeam(TimedTeam):
    """An agent moves as soon as its policy has answered, or its commands have ended."""

    _origin: float | None = None
    """The monotonic time at which the episode's time was zero."""

    def _poll(self, env: Playable) -> NotReady | None:
        view = env.view
        if self._origin is None:
            self._origin = time.monotonic() - view.time
        awaited = {
            agent: self._questions[agent].answer if each.phase == "thinking" else each.commands
            for agent, each in self._activities(env).items()
        }
        self._movers = [agent for agent, work in awaited.items() if work is None or work.done()]
        self._time = max(view.time, round(time.monotonic() - self._origin, 3))
        due = view.next_delivery
        if self._movers or (due is not None and due <= self._time):
            return None
        futures: list[Future[Any]] = [work for work in awaited.values() if work]
        if due is None:
            return NotReady(futures) if futures else None
        return NotReady(futures, due - self._time)

    def _wait(self, pending: NotReady) -> None:
        if pending.futures:
            super()._wait(pending)
        else:
            time.sleep(pending.seconds or 0)


class TokenTeam(TimedTeam):
    """An agent moves at a virtual time that follows from its tokens and from its tools' costs.

    Nothing depends on how long anything really takes. So a step waits for each policy that began
    to think before it, whose answer might turn out to come first.
    """

    def _poll(self, env: Playable) -> NotReady | None:
        view = env.view
        activities = self._activities(env)
        moves_at: dict[str, float] = {}
        thinking_from: dict[str, float] = {}
        for agent, activity in activities.items():
            seconds = activity.since + activity.tool_seconds
            if activity.phase == "running":
                moves_at[agent] = round(seconds, 6)
            elif (question := self._questions[agent]).answer.done():
                thought = view.clock.thinking_seconds(self._generated(agent, question))
                moves_at[agent] = round(seconds + thought, 6)
            else:
                thinking_from[agent] = round(seconds, 6)
        times = [*moves_at.values(), *thinking_from.values()]
        if view.next_delivery is not None:
            times.append(view.next_delivery)
        self._time = min(times, default=view.time)
        self._movers = [agent for agent, at in moves_at.items() if at == self._time]
        if self._time in thinking_from.values():
            return NotReady([self._questions[agent].answer for agent in thinking_from])
        return None

    def _generated(self, agent: str, question: Question) -> float:
        action = question.answer.result()
        now, before = usage_of(self.policies[agent]), question.usage_before
        reported = now.completion_tokens - before.completion_tokens
        return reported or len(actions.as_text(action)) / CHARACTERS_PER_TOKEN


def team_for(
    env: Playable,
    policies: Mapping[str, Policy],
    observations: Mapping[str, str],
    infos: Mapping[str, Info],
) -> Team:
    """A team that plays `env` under its episode's clock, from what `reset` or `restore` gave."""
    kinds: dict[str, type[Team]] = {"steps": Team, "wall": WallTeam, "tokens": TokenTeam}
    return kinds[env.view.clock.kind](policies, observations, infos)
