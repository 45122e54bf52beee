"""A trained policy as plain numbers, so that playing it needs neither Ray nor torch."""

import functools
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from teamgym.baselines.rllib.players import Coordinator
from teamgym.envs.base import PolicyFactory, TeamEnv
from teamgym.errors import TaskError
from teamgym.schema import Model, check_format, read_data
from teamgym.wrappers.coordination import FEATURES
from teamgym.wrappers.coordination.games import GAMES, game_of

FILENAME = "policy.json"
FORMAT = 1


class Layer(Model):
    """One linear layer."""

    weights: tuple[tuple[float, ...], ...] = Field(min_length=1)
    """A row for each output."""
    biases: tuple[float, ...]


class Network(Model):
    """A small neural network, with tanh between its layers, that chooses the likeliest move."""

    format: int = FORMAT
    features: tuple[str, ...] = FEATURES
    layers: tuple[Layer, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        hidden = (len(layer.biases) for layer in self.layers[:-1])
        widths = [len(self.features), *hidden, len(GAMES[self.env].moves)]
        for layer, inputs, outputs in zip(self.layers, widths, widths[1:], strict=False):
            if [*map(len, layer.weights)] != [inputs] * outputs or len(layer.biases) != outputs:
                raise ValueError(f"A layer must take {inputs} inputs to {outputs} outputs.")
        return self

    @functools.cached_property
    def env(self) -> str:
        """The environment whose game it was trained on."""
        for name, game in GAMES.items():
            if game.features._fields == self.features:
                return name
        raise ValueError("It was trained on other features than this teamgym gives.")

    def __call__(self, seen: tuple[float, ...]) -> int:
        values = np.array(seen, float)
        for depth, layer in enumerate(self.layers):
            if depth > 0:
                values = np.tanh(values)
            values = np.dot(layer.weights, values) + layer.biases
        return GAMES[self.env].moves(int(values.argmax()))


def read(folder: str | Path) -> Network:
    """Read the `policy.json` in a training run's folder.

    Raises:
        TaskError: It is missing, damaged, or from a newer release.
    """
    path = Path(folder).expanduser() / FILENAME
    if not path.is_file():
        raise TaskError(f"{folder} has no {FILENAME}. Name the --out of `teamgym train rllib`.")
    data = read_data(path)
    if isinstance(data, dict):
        check_format(data.get("format", FORMAT), FORMAT, path)
    return Network.parse(data, path)


def policy(folder: str | Path) -> PolicyFactory:
    """What the name `rllib:FOLDER` stands for."""
    trained = read(folder)

    def seat(env: TeamEnv, agent: str) -> Coordinator:
        if game_of(env) is not GAMES[trained.env]:
            raise TaskError(
                f"The policy in {folder} was trained on {trained.env}, and plays there."
            )
        return Coordinator(env, agent, trained)

    return seat
