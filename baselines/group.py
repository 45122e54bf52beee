"""Several continuations of one state, for trainers that compare them."""

import contextlib
import logging
import statistics
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from dataclasses import dataclass

from teamgym import threads
from teamgym.baselines.llm import LLMPolicy
from teamgym.baselines.llm.transcript import Sample
from teamgym.envs.base import Snapshot, players
from teamgym.envs.base.awaiting import in_thread
from teamgym.envs.base.outcome import Outcome
from teamgym.envs.base.players import Player, Players
from teamgym.envs.base.team import Team
from teamgym.errors import InfrastructureError, TaskError
from teamgym.model import without_secrets
from teamgym.policy import Action, Metrics, ModelBacked, Policy
from teamgym.wrappers.base import AnyTeamEnv, unwrap

logger = logging.getLogger(__name__)

_EPSILON = 1e-4


@dataclass(frozen=True)
class Turn:
    """One action of one agent, with what it saw and what its model sampled."""

    shared: bool
    """It was played before the fork, so every continuation has it. Don't train on it."""
    observation: str | None
    """None for a shared turn, whose sample has the prompt."""
    action: Action
    sample: Sample | None
    """The model's exact prompt and completion, if the policy keeps a `transcript`."""


@dataclass(frozen=True)
class Play:
    """One agent's part in one continuation."""

    turns: tuple[Turn, ...]
    reward: float
    """Its return from the fork on."""
    advantage: float
    """How its return compares with the same agent's returns in the whole group."""
    model: str | None = None
    """The name of the model that played, if one did."""


@dataclass(frozen=True)
class Continuation:
    """One way in which the episode went on: each agent's part, and the final metrics."""

    agents: dict[str, Play]
    metrics: Metrics
    fault: str | None = None
    """With `keep_faults`: the failure that stopped it. It then has no agents and no metrics."""


@dataclass(frozen=True)
class _RawContinuation:
    """A continuation before the group's advantages are known."""

    turns: dict[str, tuple[Turn, ...]]
    returns: dict[str, float]
    metrics: Metrics
    models: dict[str, str | None]
    fault: str | None = None


def sample_group(
    env: AnyTeamEnv,
    policies: Players,
    k: int,
    *,
    workers: int = 8,
    scale: bool = True,
    keep_faults: bool = False,
) -> list[Continuation]:
    """Play a running episode to its end `k` times, leaving `env` and `policies` as they are.

    Args:
        env: An environment that has been reset, and may have been stepped.
        policies: Who plays. Pass the policies that played up to here, by agent id, for each
            continuation to have their memory.
        k: How many continuations to play.
        workers: How many are played at a time.
        scale: Whether advantages are divided by the group's standard deviation. Without it, an
            advantage is a return less the group's mean.
        keep_faults: Whether an `InfrastructureError` stops only its own continuation, which then
            counts in no advantage.

    Raises:
        InfrastructureError: A sandbox, a grader or a model failed, and `keep_faults` is off.
        TaskError: The episode is over, a count is below 1, or a policy or a seat is unknown.
    """
    if k < 1 or workers < 1:
        raise TaskError(f"`k` and `workers` must be at least 1, not {k} and {workers}.")
    chosen = players.check(unwrap(env), policies)
    if unwrap(env).view.end_reason:
        raise TaskError("The episode is over, so it has no continuations: call reset().")
    saved, stop, forking = env.snapshot(), threading.Event(), threading.Lock()
    played: dict[int, _RawContinuation] = {}

    def work(numbers: range) -> None:
        with contextlib.ExitStack() as stack:
            clone: AnyTeamEnv | None = None
            for number in numbers:
                try:
                    with forking:
                        if stop.is_set():
                            return
                        if clone is None:
                            clone = env.fork()
                            stack.callback(clone.close)
                    played[number] = _play(clone, saved, chosen, stop)
                except InfrastructureError as error:
                    if not keep_faults:
                        raise
                    fault = without_secrets(str(error))
                    logger.info("A continuation is dropped: %s", fault)
                    played[number] = _RawContinuation({}, {}, {}, {}, fault)

    try:
        shares = [range(first, k, workers) for first in range(min(k, workers))]
        running = [threads.start(work, share) for share in shares]
        for future in wait(running, return_when=FIRST_EXCEPTION).done:
            future.result()
    finally:
        with forking:  # No fork may still be reading `env` when the caller has it back.
            stop.set()
    group = [played[number] for number in range(k)]
    return [_with_advantages(each, group, scale) for each in group]


def _with_advantages(
    own: _RawContinuation, group: Sequence[_RawContinuation], scale: bool
) -> Continuation:
    plays = {}
    for agent, reward in own.returns.items():
        returns = [each.returns[agent] for each in group if each.fault is None]
        advantage = _advantage(reward, returns, scale)
        plays[agent] = Play(own.turns[agent], reward, advantage, own.models[agent])
    return Continuation(plays, own.metrics, own.fault)


def _play(
    env: AnyTeamEnv, saved: Snapshot, chosen: Mapping[str, Player], stop: threading.Event
) -> _RawContinuation:
    observations, infos = env.restore(saved)
    own = {
        agent: player.fork() if isinstance(player, Policy) and not callable(player) else player
        for agent, player in chosen.items()
    }
    team = Team(players.seat(unwrap(env), own, env.agents), observations, infos)
    log = _PlayLog(team)
    with contextlib.closing(team):
        while env.agents and not stop.is_set():
            actions = team.act(env)
            log.advance(actions, env.step(actions))
    return log.finish(env.metrics())


async def aplay(
    env: AnyTeamEnv, policies: Players, seed: int, task: str | None = None
) -> Continuation:
    """Reset `env` and play it once, with coroutine policies on the caller's loop.

    Cancelling it cancels the policies and stops the commands. Its advantages are 0.

    Raises:
        InfrastructureError: A sandbox, a grader or a model failed.
        TaskError: The task, a policy or a seat is unknown.
    """
    players.check(unwrap(env), policies)
    observations, infos = await env.areset(seed=seed, options={"task": task})
    seated = await in_thread(lambda: players.seat(unwrap(env), policies, env.agents))
    team = Team(seated, observations, infos)
    log = _PlayLog(team)
    try:
        while env.agents:
            actions = await team.aact(env)
            log.advance(actions, await env.astep(actions))
    finally:
        await team.aclose()
    played = log.finish(await in_thread(env.metrics))
    return _with_advantages(played, [played], scale=False)


class _PlayLog:
    """The turns and returns of a team's seats, from the state in which it is given the team."""

    def __init__(self, team: Team) -> None:
        self._team = team
        self._turns = {
            agent: [Turn(True, None, sample.completion, sample) for sample in _samples(policy)]
            for agent, policy in team.policies.items()
        }
        self._sampled = {agent: len(shared) for agent, shared in self._turns.items()}
        self._returns = dict.fromkeys(team.policies, 0.0)

    def advance(self, actions: Mapping[str, Action], outcome: Outcome) -> None:
        """Note a step, and show the team what came of it."""
        team = self._team
        for agent, action in actions.items():
            fresh = _samples(team.policies[agent])[self._sampled[agent] :]
            self._sampled[agent] += len(fresh)
            sample = fresh[-1] if fresh else None
            self._turns[agent].append(Turn(False, team.observations[agent], action, sample))
        team.observations, rewards, _, _, team.infos = outcome
        for agent in self._returns:
            self._returns[agent] += rewards[agent]

    def finish(self, metrics: Metrics) -> _RawContinuation:
        models = {agent: _model_name(policy) for agent, policy in self._team.policies.items()}
        turns = {agent: tuple(each) for agent, each in self._turns.items()}
        return _RawContinuation(turns, self._returns, metrics, models)


def _model_name(policy: Policy) -> str | None:
    if isinstance(policy, LLMPolicy):
        return policy.model.name
    if isinstance(policy, ModelBacked) and isinstance(policy.model, str):
        return policy.model
    return None


def _samples(policy: Policy) -> list[Sample]:
    return list(getattr(policy, "transcript", ()))


def _advantage(own: float, returns: Sequence[float], scale: bool) -> float:
    # Equal returns can differ in their last bits, as sums taken in different orders.
    if max(returns) - min(returns) < 1e-9:
        return 0.0
    spread = statistics.stdev(returns) + _EPSILON if scale else 1.0
    return (own - statistics.fmean(returns)) / spread
