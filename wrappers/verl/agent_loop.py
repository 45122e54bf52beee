"""A team's episode as a verl agent loop."""

import statistics
import time
from typing import Any

from verl.experimental.agent_loop.agent_loop import (
    AgentLoopBase,
    AgentLoopMetrics,
    AgentLoopOutput,
    register,
)
from verl.experimental.agent_loop.tool_parser import ToolParser

from teamgym.baselines.experience import Experience, TokenCodec, acollect
from teamgym.baselines.llm import LLMPolicy
from teamgym.baselines.llm.local import awaited_model
from teamgym.envs.base import TeamEnv
from teamgym.envs.base.players import Player
from teamgym.errors import InfrastructureError, TaskError
from teamgym.wrappers.verl.sampler import SeatSampler
from teamgym.wrappers.verl.settings import AGENT_NAME, Settings


@register(AGENT_NAME)
class TeamGymAgentLoop(AgentLoopBase):
    """Plays one episode, with the model in every seat that `teammates` doesn't name."""

    async def run(  # type: ignore[override]
        self, sampling_params: dict[str, Any], **row: Any
    ) -> list[AgentLoopOutput]:
        """Play the episode of a row of `TeamGymDataset`.

        Returns:
            The sequences of the model's seats. verl gives them all one reward, which is the mean of
            those seats' returns. Returns differ only by each seat's own costs.

        Raises:
            InfrastructureError: A sandbox, a grader or a server failed. verl drops the episode.
            TaskError: The configuration is wrong.
        """
        if not self.config.trainer.use_v1:
            raise TaskError("A team has several sequences, which needs `trainer.use_v1=true`.")
        settings = Settings.of(self.data_config)
        codec = self._codec(settings)
        parser = ToolParser.get_tool_parser(self.rollout_config.multi_turn.format, self.tokenizer)
        sampling = sampling_params | {"max_tokens": settings.reply_tokens}
        shown = settings.model_dump(include={"tool_format", "system"})
        samplers: dict[str, SeatSampler] = {}

        def seat(_: TeamEnv, agent: str) -> LLMPolicy:
            samplers[agent] = SeatSampler(self.server_manager, codec, parser, sampling)
            return awaited_model(samplers[agent].complete, name="verl", images=False, **shown)()

        started = time.monotonic()
        async with settings.make(row["extra_info"]["task"]) as env:
            # `teammates` may name seats that only larger teams have.
            frozen = [agent for agent in env.possible_agents if agent in settings.teammates]
            team: dict[str, Player] = {agent: settings.teammates[agent] for agent in frozen}
            team["*"] = seat
            episode = await acollect(env, team, seed=row["extra_info"]["seed"], frozen=frozen)
        if episode.fault is not None:
            raise InfrastructureError(episode.fault)
        return _outputs(episode, samplers, time.monotonic() - started)

    def _codec(self, settings: Settings) -> TokenCodec:
        rollout = self.rollout_config
        window = rollout.prompt_length + rollout.response_length
        window = min(window, rollout.max_model_len or window)
        if settings.reply_tokens >= window:
            raise TaskError(
                f"data.teamgym.reply_tokens must be below {window}, which is a sequence's length."
            )
        options = dict(self.apply_chat_template_kwargs)
        return TokenCodec(self.tokenizer, window - settings.reply_tokens, options)


def _outputs(
    episode: Experience, samplers: dict[str, SeatSampler], seconds: float
) -> list[AgentLoopOutput]:
    seats = {agent: seat for agent, seat in episode.agents.items() if seat.sequences}
    if not seats:
        raise TaskError("The model had no turn, since `teammates` took every seat that plays.")
    reward = statistics.fmean(seat.reward for seat in seats.values())
    versions = {version for each in samplers.values() for version in each.versions}
    outputs = []
    for agent, seat in seats.items():
        sampling = samplers[agent].seconds
        for sequence in seat.sequences:
            first = sequence.loss_mask.index(True)
            output = AgentLoopOutput(
                prompt_ids=sequence.ids[:first],
                response_ids=sequence.ids[first:],
                response_mask=[int(sampled) for sampled in sequence.loss_mask[first:]],
                response_logprobs=sequence.logprobs[first:] if sequence.logprobs else None,
                reward_score=reward,
                num_turns=len(seat.turns),
                metrics=AgentLoopMetrics(
                    generate_sequences=sampling, tool_calls=seconds - sampling
                ),
                extra_fields={
                    "seat": agent,
                    "seat_return": seat.reward,
                    "reward_extra_info": episode.figures,
                    "min_global_steps": min(versions, default=None),
                    "max_global_steps": max(versions, default=None),
                },
            )
            outputs.append(output)
    return outputs
