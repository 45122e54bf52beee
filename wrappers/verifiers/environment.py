"""A team's episode as a verifiers environment."""

import contextlib
from typing import Any, Literal, cast

import verifiers.v1 as vf
from pydantic import Field, PositiveInt

from teamgym.baselines.experience import acollect
from teamgym.envs.base import PolicyFactory, TeamEnv, players
from teamgym.errors import InfrastructureError, TaskError
from teamgym.wrappers.base import unwrap
from teamgym.wrappers.verifiers.harness import SeatHarness
from teamgym.wrappers.verifiers.seat import AgentSeat
from teamgym.wrappers.verifiers.taskset import EpisodeData, TeamGymTaskset

PARTNER = "partner"
"""In `teammates`, it stands for the agent of that name."""


class TeamGymEnvConfig(vf.EnvConfig):
    """The settings under `env`. verifiers runs no program for a seat, so its runtime is local."""

    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """Plays every seat that `teammates` doesn't name, and is trained."""
    partner: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """A second model, which is not trained."""
    teammates: dict[str, str] = Field(default_factory=dict)
    """By seat, `partner` or a teamgym policy such as `oracle`."""
    tool_format: Literal["native", "text"] = "native"
    """`text` has the model write its calls in its reply, for servers without tool calls."""
    context_window: PositiveInt | None = None
    """In tokens. Without it, the window is found when the server first refuses a prompt."""
    images: bool = False
    """Whether the model is shown screenshots."""


class TeamGymEnv(vf.Env[TeamGymEnvConfig]):
    """Plays an episode in which each seat is an agent, with its own trace and its own return.

    Raises:
        TaskError: A seat, a policy, a harness or the taskset is wrong.
    """

    def __init__(self, config: TeamGymEnvConfig) -> None:
        super().__init__(config)
        if not isinstance(self.taskset, TeamGymTaskset):
            raise TaskError("This environment plays the taskset teamgym-verifiers and no other.")
        if not all(isinstance(each, SeatHarness) for each in self._harnesses.values()):
            raise TaskError("A seat's tools are teamgym's own, so leave its `harness` unset.")
        if "*" in config.teammates:
            raise TaskError("`teammates` names single seats, and `agent` plays the rest.")
        named = {seat: "noop" if who == PARTNER else who for seat, who in config.teammates.items()}
        players.check(unwrap(self.taskset.source.make(self.taskset.task_names())), named)

    async def setup(self, agents: vf.Agents) -> None:
        """Keep the partner's tokens out of training."""
        agents.partner.trainable = False

    async def run(self, task: vf.Task[Any, Any, Any], agents: vf.Agents) -> None:
        """Play the episode, and give each seat's trace its return and the team's metrics.

        Raises:
            InfrastructureError: A sandbox, a grader or a model failed. verifiers then marks the
                episode and all its traces as failed, and none has a reward.
        """
        data: EpisodeData = task.data
        config = self.config
        settings = config.model_dump(include={"tool_format", "context_window", "images"})
        seats: dict[str, AgentSeat] = {}

        async with contextlib.AsyncExitStack() as stack:

            def seat(_: TeamEnv, name: str) -> AgentSeat:
                agent = agents.partner if name in config.teammates else agents.agent
                system = data.system_prompt or ""
                seats[name] = AgentSeat(name, agent, task, stack, system=system, **settings)
                return seats[name]

            scripted = {name: who for name, who in config.teammates.items() if who != PARTNER}
            async with data.source.make(data.task) as env:
                # `teammates` may name seats that only larger teams have.
                team: dict[str, players.Player] = {"*": cast(PolicyFactory, seat)}
                team |= {name: scripted[name] for name in env.possible_agents if name in scripted}
                episode = await acollect(env, team, seed=data.seed)
            if episode.fault is not None:
                raise InfrastructureError(episode.fault)
            for name, each in seats.items():
                if each.trace:
                    each.trace.record_reward("return", episode.agents[name].reward)
                    each.trace.record_metrics(episode.figures)
