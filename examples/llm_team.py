"""A team of models: `python examples/llm_team.py MODEL BASE_URL`."""

import sys

from teamgym.baselines import LLM, rollout
from teamgym.envs import asyncode_v0

name, base_url = sys.argv[1:]
careful = LLM(name=name, base_url=base_url, temperature=0)
plain_text = LLM(name=name, base_url=base_url, tool_format="text")

with asyncode_v0.parallel_env(task="cachetools", max_turns=30) as env:
    result = rollout(env, {"dev_0": careful, "*": plain_text}, seed=0, token_budget=500_000)
print("score:", result.metrics["score"])
print("tokens:", result.metrics["tokens"])
