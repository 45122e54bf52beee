"""The episodes that the soak plays, and what each must return."""

import json
import math
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from teamgym import registry
from teamgym.baselines import rollout
from teamgym.envs.base import TeamEnv
from teamgym.policy import Action, Info, Policy, ToolSchema, call

Returns = dict[str, float]

TASKS = {"swecraft_v1": "stylesheets"}
"""Where an environment's default task is not its quickest."""
OPTIONS = {"asuka_v1": {"rounds": 1}}
"""With more rounds, `responsive` would end up wholly right."""
HALF_RIGHT = {"asyncode_v1": "silent", "icae_v1": "never_asks", "asuka_v1": "responsive"}
"""A policy that earns a part of the reward. Elsewhere the last seat does nothing."""
ENDLESS = {
    ".py": "while True:\n    pass\n",
    ".js": "while (true) {}\n",
    ".html": "<script>while (true) {}</script>\n",
}


class Hanging:
    """Plays as the oracle does, but each program that it touches becomes an endless loop."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        self.oracle: Policy = env.policies["oracle"](env, agent)

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        action = json.loads(json.dumps(self.oracle.act(observation, info, tools)))
        for each in action if isinstance(action, list) else [action]:
            path = each["arguments"].get("path", "")
            if loop := ENDLESS.get(PurePosixPath(path).suffix):
                each.update(call("write_file", path=path, content=loop))
        return action

    def fork(self) -> Self:
        raise NotImplementedError


class Game(NamedTuple):
    """What decides an episode's returns. All teams are scripted."""

    env: str
    team: str
    """`right`, `half right`, `wrong` or `hanging`."""
    seed: int

    def play(self, env: TeamEnv) -> Returns:
        half_right = {"*": "oracle", env.possible_agents[-1]: "noop"}
        seats = {
            "right": "oracle",
            "half right": HALF_RIGHT.get(self.env, half_right),
            "wrong": "noop",
            "hanging": Hanging,
        }
        return rollout(env, seats[self.team], seed=self.seed).returns

    def agrees(self, returns: Returns, expected: Returns) -> bool:
        """Only swecraft's counts of instructions may vary, in their third digit."""
        margin = 0.005 if self.env.startswith("swecraft") else 0
        return all(math.isclose(returns[a], expected[a], abs_tol=margin) for a in expected)


def make(name: str, *, cache_verdicts: bool = True) -> TeamEnv:
    options = OPTIONS.get(name, {})
    return registry.environment(name)(TASKS.get(name), cache_verdicts=cache_verdicts, **options)


def games_of(name: str, *, hanging: bool) -> list[Game]:
    if hanging:
        return [Game(name, "hanging", 0)]
    return [Game(name, team, seed) for team in ("right", "half right", "wrong") for seed in (0, 1)]
