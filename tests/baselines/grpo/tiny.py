"""The example environment, cut down for a model that trains in seconds."""

import torch
from transformers import AutoModelForCausalLM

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


def weights(folder):
    model = AutoModelForCausalLM.from_pretrained(folder)
    return torch.nn.utils.parameters_to_vector(model.parameters())


def in_the_loss(batches):
    """For each token that counts: its advantage, and the tokens up to it."""
    found = []
    for batch in batches:
        for row, advantage in enumerate(batch["advantages"].tolist()):
            prompt = batch["prompt_ids"][row][batch["prompt_mask"][row].bool()].tolist()
            ids = batch["completion_ids"][row].tolist()
            for at in batch["tool_mask"][row].nonzero().flatten().tolist():
                found.append((round(advantage, 3), prompt + ids[: at + 1]))
    return found
