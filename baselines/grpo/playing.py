"""The episodes that one process plays, side by side."""

import statistics
from collections.abc import Callable, Sequence
from typing import TypeVar

from teamgym import threads
from teamgym.baselines.experience import Experience, collect
from teamgym.baselines.grpo.dial import Dial
from teamgym.baselines.grpo.progress import PlayedGroup
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.llm import LLM
from teamgym.baselines.rollout import Rollout, rollout
from teamgym.envs.base import actions
from teamgym.errors import InfrastructureError
from teamgym.policy import call
from teamgym.sandbox import Limits
from teamgym.wrappers.base import AnyTeamEnv
from teamgym.wrappers.trl import DataRow

T = TypeVar("T")


class Groups:
    """Plays groups at the same time, each in an environment that it keeps for the next update."""

    def __init__(self, recipe: GRPORecipe, dial: Dial) -> None:
        self._recipe, self._dial = recipe, dial
        self._envs: list[AnyTeamEnv] = []

    def play(self, rows: Sequence[DataRow], player: LLM) -> list[list[Experience]]:
        """A group for each row, with `player` in every seat."""
        while len(self._envs) < len(rows):
            self._envs.append(self._recipe.make_env(self._dial))
        size = self._recipe.group

        def group(number: int) -> list[Experience]:
            env, row = self._envs[number], rows[number]
            return collect(env, player, task=row["task"], seed=row["seed"], k=size, workers=size)

        return _side_by_side(group, len(rows))

    def close(self) -> None:
        """End the sandboxes."""
        threads.side_by_side(env.close for env in self._envs)


def held_out(
    recipe: GRPORecipe, seeds: Sequence[int], player: LLM, width: int
) -> list[Rollout | str]:
    """Each seed's episode with the dial off, or its fault. `width` are played at a time."""

    def share(first: int) -> list[Rollout | str]:
        played: list[Rollout | str] = []
        with recipe.make_env() as env:
            for seed in seeds[first::width]:
                try:
                    played.append(rollout(env, player, seed))
                except InfrastructureError as error:
                    played.append(str(error))
        return played

    return [each for played in _side_by_side(share, min(width, len(seeds))) for each in played]


def mean_metrics(rollouts: Sequence[Rollout]) -> dict[str, float]:
    """The mean of each metric, over the episodes in which it is a number."""
    values: dict[str, list[float]] = {}
    for each in rollouts:
        for name, value in each.metrics.items():
            if isinstance(value, int | float):
                values.setdefault(name, []).append(value)
    return {name: statistics.fmean(found) for name, found in values.items()}


def summary(row: DataRow, group: Sequence[Experience]) -> PlayedGroup:
    """What is reported of a group."""
    sound = [each for each in group if each.fault is None]
    agents = list(sound[0].agents) if sound else []
    turns = [turn for each in sound for seat in each.agents.values() for turn in seat.turns]
    calls = [each for t in turns if t.sample for each in actions.parse(t.action, Limits())]
    return PlayedGroup(
        row["task"],
        row["seed"],
        [[each.agents[agent].reward for each in sound] for agent in agents],
        [each.metrics["score"] for each in sound],
        [call(each.name, **each.arguments) for each in calls if not each.problem],
        [each.fault for each in group if each.fault is not None],
    )


def check_faults(faults: Sequence[str], episodes: int) -> None:
    """Raise `InfrastructureError` if most episodes failed. Fewer are only dropped."""
    if 2 * len(faults) > episodes:
        raise InfrastructureError(f"{len(faults)} of {episodes} episodes failed. {faults[0]}")


def _side_by_side(work: Callable[[int], T], count: int) -> list[T]:
    results: dict[int, T] = {}

    def job(number: int) -> Callable[[], None]:
        return lambda: results.update({number: work(number)})

    threads.side_by_side(map(job, range(count)))
    return [results[number] for number in range(count)]
