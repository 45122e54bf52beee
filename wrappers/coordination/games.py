"""Which coordination game each version of asyncode has."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from teamgym.envs.asyncode.v1.options import CheckedOptions
from teamgym.envs.base import TeamEnv
from teamgym.wrappers.coordination import relay, translator
from teamgym.wrappers.coordination.writer import Translator


@dataclass(frozen=True)
class Game:
    """The moves, observations and standard options of the game on one version."""

    moves: type[enum.IntEnum]
    features: type[translator.Features | relay.RelayFeatures]
    translator: Callable[..., Translator[Any]]
    options: Mapping[str, Any]
    draws_option: str
    """The option that limits how many different problems each task poses."""


GAMES = {
    "asyncode_v0": Game(
        translator.Move,
        translator.Features,
        translator.MoveTranslator,
        translator.GAME,
        "drift_seeds",
    ),
    "asyncode_v1": Game(
        relay.RelayMove, relay.RelayFeatures, relay.RelayTranslator, relay.RELAY_GAME, "problems"
    ),
}


def game_of(env: TeamEnv) -> Game:
    """The game that is played on `env`.

    Raises:
        TaskError: It is not asyncode under the protocol `async_peers`.
    """
    translator.check_game(env)
    return GAMES["asyncode_v1" if isinstance(env.options, CheckedOptions) else "asyncode_v0"]
