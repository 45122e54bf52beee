"""Groups for your own trainer, with credit: `python examples/sample_group.py MODEL URL`.

The server speaks OpenAI's API. `return_token_ids` asks vLLM for the exact tokens.
"""

import sys

from teamgym.baselines import LLM, sample_group
from teamgym.envs import asyncode_v1
from teamgym.wrappers import Credit

model = LLM(name=sys.argv[1], base_url=sys.argv[2], extra={"return_token_ids": True})

with Credit(asyncode_v1.parallel_env("cachetools", removed=0.1, checks="final")) as env:
    env.reset(seed=0)
    for continuation in sample_group(env, model, k=2):
        for agent, play in continuation.agents.items():
            replies = [turn.sample.token_ids for turn in play.turns if turn.sample]
            print(agent, len(replies), "replies, reward", play.reward, "advantage", play.advantage)
