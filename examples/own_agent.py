"""Your own agent, in a step loop. This one looks around, says so, and finishes.

It is also a policy: `teamgym run asyncode --policy examples.own_agent:make`.
"""

import copy

from teamgym import Action, call
from teamgym.envs import asyncode_v0
from teamgym.policy import Info, ToolSchema


class Scout:
    def __init__(self) -> None:
        self.files: list[str] = []

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        if "brief" in info:
            self.files = info["owns"]
            return call("bash", command=f"cat {' '.join(self.files)} | grep -c NotImplementedError")
        count = info["results"][0]["text"].strip()
        return [call("message", to="all", text=f"I have {count} stubs."), call("finish")]

    def fork(self) -> "Scout":
        return copy.deepcopy(self)


def make(env: object, agent: str) -> Scout:
    return Scout()


if __name__ == "__main__":
    with asyncode_v0.parallel_env(task="cachetools", protocol="async_peers") as env:
        observations, infos = env.reset(seed=0)
        agents = {agent: Scout() for agent in env.agents}
        while env.agents:
            active = [a for a in env.agents if infos[a]["status"] == "active"]
            actions = {a: agents[a].act(observations[a], infos[a], env.tools(a)) for a in active}
            observations, rewards, terminations, truncations, infos = env.step(actions)
        print(observations["dev_0"])
        print("score:", env.metrics()["score"])
