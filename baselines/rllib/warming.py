"""Filling the verdict cache before training, so that few steps wait for tests."""

import functools
import random
from collections.abc import Callable

from teamgym import registry, threads
from teamgym.baselines.rllib.players import random_moves
from teamgym.baselines.rllib.recipe import PPORecipe
from teamgym.baselines.rollout import rollout

_CHANCES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
"""How often each warming episode's team moves at random."""
_REPEATS, _THREADS = 8, 2


def warm(recipe: PPORecipe, on_task: Callable[[str], object] = lambda _: None) -> None:
    """Play every draw of every task with teams from perfect to random, several times each.

    Code that these teams never produce is graded when training first meets it.
    """
    remaining = iter(recipe.tasks)

    def warm_remaining() -> None:
        for task in remaining:
            with registry.environment(recipe.env)(task, **recipe.env_options) as env:
                for seed in range(recipe.drift_seeds * len(_CHANCES) * _REPEATS):
                    chance = _CHANCES[seed // recipe.drift_seeds % len(_CHANCES)]
                    if options := random.Random(seed).choice(recipe.resets):
                        env.reset(seed=seed, options=options)  # They last into the next reset.
                    rollout(env, functools.partial(random_moves, chance=chance), seed)
            on_task(task)

    threads.side_by_side([warm_remaining] * _THREADS)
