"""A seat whose turns are those of a verifiers agent."""

import contextlib
from collections.abc import Sequence
from typing import Any, NoReturn

import verifiers.v1 as vf
from pydantic import PrivateAttr

from teamgym.baselines.llm import LLM
from teamgym.baselines.llm.local import awaited_model
from teamgym.errors import InfrastructureError, TaskError
from teamgym.model import Message, Reply, Usage, transport
from teamgym.policy import Action, Info, ToolSchema, call
from teamgym.wrappers.verifiers.harness import AnyTrace, SeatHarness

_UNLIMITED = 1_000_000
"""verifiers bounds the time of a call and the number at once, so our own bounds are set aside."""


class _StoppedError(Exception):
    """verifiers has ended the seat's rollout, at one of the agent's limits."""


class _InterceptedModel(LLM):
    """A model behind verifiers' interception server, which tells rollouts apart by their keys."""

    _key: str = PrivateAttr("")

    @classmethod
    def at(cls, name: str, url: str, key: str) -> "_InterceptedModel":
        model = cls(name=name, base_url=url, api="chat")
        model._key = key
        return model

    def _server(self) -> transport.Server:
        return transport.Server(self.base_url, self._key, _UNLIMITED, self.max_retries, _UNLIMITED)


class AgentSeat:
    """The `llm` policy, with each turn as one segment of an agent's interaction.

    An interaction holds verifiers' permit only while a segment runs. So a seat that waits for a
    teammate holds none, and one agent at a time can't deadlock a team.

    Args:
        name: The seat's id, which becomes its trace's agent name.
        agent: Who plays it.
        task: The episode.
        stack: Keeps the interaction open until the episode is over.
        **settings: Those of `LLM`.
    """

    def __init__(
        self,
        name: str,
        agent: vf.Agent,
        task: vf.Task[Any, Any, Any],
        stack: contextlib.AsyncExitStack,
        **settings: object,
    ) -> None:
        self._name, self._agent, self._task, self._stack = name, agent, task, stack
        self._policy = awaited_model(self._complete, name=agent.ctx.model, **settings)()
        self._interaction: vf.Interaction | None = None
        self._served: LLM | None = None

    @property
    def trace(self) -> AnyTrace | None:
        """What verifiers has recorded, or None if the seat has had no turn."""
        return self._interaction.trace if self._interaction else None

    @property
    def usage(self) -> Usage:
        """The tokens spent so far."""
        return self._policy.usage

    async def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """The model's next action, or `finish` once verifiers has stopped the agent.

        Raises:
            InfrastructureError: verifiers recorded an error, such as a failure of the model.
        """
        interaction = self._interaction or await self._open()
        trace, chosen = interaction.trace, []

        async def turn(url: str, key: str) -> None:
            self._served = _InterceptedModel.at(self._agent.ctx.model, url, key)
            with contextlib.suppress(_StoppedError):
                chosen.append(await self._policy.aact(observation, info, tools))

        if trace.stop_condition is None and not self._policy.overflowed:
            assert isinstance(self._agent.harness, SeatHarness)
            self._agent.harness.next_turns[trace.id] = turn
            await interaction.turn(observation)
        if trace.last_error:
            raise InfrastructureError(f"{self._name}: {trace.last_error.message}")
        return chosen[0] if chosen else call("finish")

    def fork(self) -> NoReturn:
        """Raises `TaskError`: a verifiers rollout can't be copied."""
        raise TaskError("A verifiers agent can't be forked.")

    async def _open(self) -> vf.Interaction:
        def name(trace: AnyTrace) -> None:
            trace.agent.name = self._name

        opening = self._agent.interaction(self._task, on_trace=name)
        self._interaction = await self._stack.enter_async_context(opening)
        return self._interaction

    async def _complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        assert self._served and self.trace
        try:
            return await self._served.acomplete(messages, tools)
        except InfrastructureError:
            if self.trace.stop_condition is not None:
                raise _StoppedError from None
            raise
