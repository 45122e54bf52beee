"""Playing episodes for a trainer."""

from collections.abc import Collection
from dataclasses import dataclass

from teamgym.baselines.experience.sequences import TokenSequence, pack
from teamgym.baselines.group import Continuation, Play, Turn, aplay, sample_group
from teamgym.envs.base.players import Players
from teamgym.errors import InfrastructureError, TaskError, unknown
from teamgym.model import without_secrets
from teamgym.policy import Metrics
from teamgym.wrappers.base import AnyTeamEnv


@dataclass(frozen=True)
class SeatExperience:
    """One seat's part in one episode."""

    sequences: list[TokenSequence]
    """What to train on. A frozen or scripted seat has none."""
    reward: float
    """The seat's return."""
    advantage: float
    """How its return compares with the same seat's in the group's episodes without a fault."""
    model: str | None
    """The name of the model that played it."""
    turns: tuple[Turn, ...]


@dataclass(frozen=True)
class Experience:
    """One episode of a group."""

    agents: dict[str, SeatExperience]
    metrics: Metrics
    fault: str | None = None
    """How a sandbox, a grader or a model's server failed. Drop such an episode: it has no seats."""

    @property
    def figures(self) -> dict[str, float]:
        """The metrics that are plain numbers, which is what trainers can log."""
        numbers = {k: v for k, v in self.metrics.items() if isinstance(v, int | float)}
        return {name: float(value) for name, value in numbers.items()}


def collect(
    env: AnyTeamEnv,
    policies: Players,
    *,
    seed: int,
    task: str | None = None,
    k: int = 1,
    frozen: Collection[str] = (),
    workers: int = 8,
    scale: bool = True,
) -> list[Experience]:
    """Reset `env`, and play that episode `k` times.

    Args:
        env: Any environment, wrapped or not. Calls that overlap need one each.
        policies: Who plays: one player for all seats, or a dict by agent id with `*` for the rest.
        seed: The episode's seed.
        task: One of the environment's tasks. By default the seed chooses.
        k: The size of the group. With 1, advantages are 0.
        frozen: Seats whose models play but are not trained, and so need give no token ids.
        workers: How many episodes are played at a time.
        scale: Whether advantages are divided by the group's standard deviation.

    Returns:
        `k` episodes. An `InfrastructureError` is not raised, but becomes an episode's `fault`.

    Raises:
        TaskError: An argument is wrong, or a seat that is to be trained gave no token ids.
    """
    try:
        env.reset(seed=seed, options={"task": task})
    except InfrastructureError as error:
        return [Experience({}, {}, without_secrets(str(error))) for _ in range(k)]
    return collect_from(env, policies, k=k, frozen=frozen, workers=workers, scale=scale)


def collect_from(
    env: AnyTeamEnv,
    policies: Players,
    *,
    k: int,
    frozen: Collection[str] = (),
    workers: int = 8,
    scale: bool = True,
) -> list[Experience]:
    """As `collect`, but each episode is a fork of the running one, which stays as it is.

    Pass the policies that played up to here, by agent id. Their earlier turns are in the prompts
    and out of the loss, and rewards count from the fork on.
    """
    frozen = _checked_seats(env, frozen)
    group = sample_group(env, policies, k, workers=workers, scale=scale, keep_faults=True)
    return [_experience(each, frozen) for each in group]


async def acollect(
    env: AnyTeamEnv,
    policies: Players,
    *,
    seed: int,
    task: str | None = None,
    frozen: Collection[str] = (),
) -> Experience:
    """As `collect`, but awaitable and for one episode, for a trainer that forms its own groups.

    Coroutine policies run on the caller's loop. Cancelling it cancels them and stops the commands.
    """
    frozen = _checked_seats(env, frozen)
    try:
        return _experience(await aplay(env, policies, seed, task), frozen)
    except InfrastructureError as error:
        return Experience({}, {}, without_secrets(str(error)))


def _checked_seats(env: AnyTeamEnv, names: Collection[str]) -> set[str]:
    seats = {names} if isinstance(names, str) else set(names)
    if strangers := seats - set(env.possible_agents):
        raise TaskError(unknown("agent", min(strangers), env.possible_agents))
    return seats


def _experience(played: Continuation, frozen: Collection[str]) -> Experience:
    seats = {agent: _seat(play, agent in frozen) for agent, play in played.agents.items()}
    return Experience(seats, played.metrics, played.fault)


def _seat(play: Play, is_frozen: bool) -> SeatExperience:
    samples = [turn.sample for turn in play.turns if turn.sample and not turn.shared]
    sequences = [] if is_frozen else pack(samples)
    return SeatExperience(sequences, play.reward, play.advantage, play.model, play.turns)
