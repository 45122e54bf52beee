"""What the benchmarks of icae's two users share: fitting weights, and the command."""

import argparse
from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from teamgym.encoder import Array
from teamgym.envs.icae.retrieval import Method

RIDGE, STEPS = 0.05, 25


def softmax_fit(samples: Sequence[tuple[Array, Sequence[bool], float]]) -> tuple[float, ...]:
    """Weights by Newton's method.

    Each sample is a row for each option, which of those and then "none" are right, and a weight.
    """
    size = samples[0][0].shape[1]
    weights = np.zeros(size)
    padded = [(np.vstack([rows, np.zeros(size)]), *rest) for rows, *rest in samples]
    for _ in range(STEPS):
        slope, curve = RIDGE * weights, RIDGE * np.eye(size)
        for rows, right, weight in padded:
            odds = np.exp(rows @ weights)
            chances, wanted = odds / odds.sum(), odds * right / (odds @ right)
            spread = rows - chances @ rows
            slope = slope - weight * wanted @ spread
            curve = curve + weight * spread.T * chances @ spread
        weights -= 0.5 * np.linalg.solve(curve, slope)
    return tuple(weights.round(1).tolist())


def command(about: str, fit: Callable[[Method], None], measure: Callable[[str], bool]) -> None:
    """Fit each method, or else measure a set of questions and exit with 1 if it misses its aim."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--fit", action="store_true", help="fit the weights again")
    parser.add_argument("--set", choices=("tuning", "held_out"), default="held_out")
    arguments = parser.parse_args()
    if not arguments.fit:
        raise SystemExit(not measure(arguments.set))
    for method in get_args(Method):
        fit(method)
