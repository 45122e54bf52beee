"""The example environment, cut down for a model that trains in seconds."""

from examples.shell_v0 import Oracle
from teamgym import call
from teamgym.baselines.grpo.recipe import GRPORecipe

SHELL = "examples.shell_v0:ShellEnv"


def recipe(model, **settings):
    small = {"env": SHELL, "options": {"max_turns": 2}, "tools": ("write_file", "finish")}
    small |= {"system": "Go.", "max_completion_length": 96, "steps": 1, "learning_rate": 1e-3}
    return GRPORecipe(model=model, **small | settings)


class Erratic(Oracle):
    def __init__(self, env, agent):
        super().__init__(env, agent)
        self.right = env.episode.state.seed % 2

    def act(self, observation, info, tools):
        action = super().act(observation, info, tools)
        if self.right or "task" not in info:
            return action
        return call("write_file", path=action[0]["arguments"]["path"], content="wrong")
