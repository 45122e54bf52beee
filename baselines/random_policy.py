"""A policy that calls its tools at random, with plausible arguments."""

import random

from teamgym.envs.base import Scripted, TeamEnv
from teamgym.policy import Action, Info, ToolSchema, call

_COMMANDS = ("ls", "git status --short", "git log --oneline", "git diff --stat", "pwd")
_WORDS = ("cache", "done", "import", "pass", "return None", "test", "value")


class RandomPolicy(Scripted):
    """Calls one random tool a turn. Its choices follow from the episode's seed and its seat."""

    def __init__(self, env: TeamEnv, agent: str) -> None:
        super().__init__(env, agent)
        self.random = random.Random(f"{env.view.seed} {agent}")
        teammates = [other for other in env.agents if other != agent] or [agent]
        self.choices = {
            "command": list(_COMMANDS),
            "path": env.view.owns(agent) or ["notes.txt"],
            "repo": list(env.view.heads),
            "to": teammates,
            "agent": teammates,
        }

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Choose a tool, and a value for each argument that it requires."""
        function = self.random.choice(tools)["function"]
        schema = function["parameters"]
        arguments = {
            name: self.value(name, schema["properties"][name])
            for name in schema.get("required", ())
        }
        return call(function["name"], **arguments)

    def value(self, name: str, schema: ToolSchema) -> object:
        """A random value that suits the argument's name and JSON schema."""
        if schema.get("type") in ("integer", "number"):
            return self.random.randint(1, 3)
        return self.random.choice(schema.get("enum") or self.choices.get(name) or _WORDS)
