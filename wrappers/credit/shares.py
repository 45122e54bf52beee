"""Shares in a cooperative game, whose values are vectors with an entry for each reward part."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Game: TypeAlias = Callable[[frozenset[str]], Vector]


def difference(
    agents: Sequence[str], value: Game, of: Sequence[str] | None = None
) -> dict[str, Vector]:
    """What the team would lose without each agent, or without each that it is asked `of`."""
    team, asked = frozenset(agents), agents if of is None else of
    return {agent: value(team) - value(team - {agent}) for agent in asked}


def shapley(
    agents: Sequence[str], value: Game, orders: int, rng: random.Random
) -> dict[str, Vector]:
    """What each agent adds to those before it, on average over the orders of joining.

    It is exact if that takes no more values than sampling `orders` would. Each order's gains add
    up to the team's value, so sampled shares do too.
    """
    value, size = functools.cache(value), len(agents)
    shares = {agent: 0 * value(frozenset()) for agent in agents}
    if 2**size <= orders * size:
        for agent, count in itertools.product(agents, range(size)):
            weight = 1 / (size * math.comb(size - 1, count))
            for others in itertools.combinations([a for a in agents if a != agent], count):
                before = frozenset(others)
                shares[agent] += weight * (value(before | {agent}) - value(before))
        return shares
    order = list(agents)
    for number in range(orders):
        # An order and its reverse err in opposite directions.
        order = order[::-1] if number % 2 else rng.sample(order, size)
        for count, agent in enumerate(order):
            before = frozenset(order[:count])
            shares[agent] += (value(before | {agent}) - value(before)) / orders
    return shares
