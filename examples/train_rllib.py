"""PPO learns when to coordinate: `python examples/train_rllib.py OUT [STEPS]`."""

import sys

from teamgym.baselines import rollout
from teamgym.baselines.rllib.recipe import TASKS, Recipe
from teamgym.baselines.rllib.training import train
from teamgym.envs import asyncode_v0
from teamgym.wrappers.coordination import GAME

out, steps = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
recipe = Recipe(tasks=TASKS[:2], drift_seeds=2, batch=min(steps, 500))
train(out, recipe, steps=steps, on_iteration=lambda it: print(it.steps, "steps: ADPR", it.adpr))

with asyncode_v0.parallel_env("cachetools", **GAME) as env:
    for policy in ("silent", f"rllib:{out}"):
        print(policy, "scored", rollout(env, policy, seed=100).metrics["score"])
