"""OpenEnv's own client, against `teamgym serve ENV`: `python examples/openenv_client.py URL`."""

import os
import sys

from openenv.core import GenericEnvClient

token = os.environ.get("TEAMGYM_TOKEN")
headers = {"Authorization": f"Bearer {token}"} if token else None

with GenericEnvClient(sys.argv[1], headers=headers, message_timeout_s=600).sync() as env:
    result = env.reset(seed=0)
    print("tools:", *(tool["function"]["name"] for tool in result.observation["tools"]))
    result = env.step({"name": "bash", "arguments": {"command": "ls"}})
    print(result.observation["text"])
    while not result.done:
        result = env.step({"name": "finish"})
    print("score:", result.observation["info"]["metrics"]["score"])
