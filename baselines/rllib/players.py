"""Policies that choose moves, playing asyncode itself as any other policy does."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from teamgym.envs.base import Scripted, TeamEnv
from teamgym.policy import Action, Info, ToolSchema
from teamgym.wrappers.coordination import Features, Move, RelayFeatures, RelayMove
from teamgym.wrappers.coordination.games import GAMES, Game, game_of
from teamgym.wrappers.coordination.relay import TELLS

Strategy: TypeAlias = Callable[[Any], int]
"""From a game's features to one of its moves."""


class Coordinator(Scripted):
    """A policy in which a strategy chooses the moves, and a script writes the code."""

    def __init__(self, env: TeamEnv, agent: str, strategy: Strategy) -> None:
        super().__init__(env, agent)
        self.translator, self.strategy = game_of(env).translator(env, agent), strategy

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Play the move that the strategy chooses for what this seat has seen."""
        self.translator.observe(observation, info)
        return self.translator.play(self.strategy(self.translator.features()))


def by_rules(seen: Features | RelayFeatures) -> Move | RelayMove:
    """The scripted strategy that learned ones are compared with, in either game."""
    return _relay_rules(seen) if isinstance(seen, RelayFeatures) else _drift_rules(seen)


def _relay_rules(seen: RelayFeatures) -> RelayMove:
    rules = (
        *zip(seen.untold, TELLS, strict=True),  # Told early, an owner has less to write again.
        (not seen.written, RelayMove.WORK),
        (seen.stale, RelayMove.REWORK),
    )
    return next((move for applies, move in rules if applies), RelayMove.FINISH)


def _drift_rules(seen: Features) -> Move:
    rules = (
        (seen.stale, Move.REWORK),
        (seen.supplier_unread and not seen.supplier_silent, Move.SYNC),
        # An agent that must wait for a supplier announces first, so its consumers need not sync.
        (seen.unannounced and seen.supplier_silent, Move.ANNOUNCE),
        (seen.supplier_silent and not seen.owes_news, Move.WAIT),
        (not seen.written, Move.WORK),
        (seen.supplier_silent, Move.PUBLISH),
    )
    return next((move for applies, move in rules if applies), Move.FINISH)


@dataclass(frozen=True)
class Schedule:
    """The same moves on every seat, whatever it sees. After the last, it finishes."""

    moves: Sequence[Move | RelayMove]

    def __call__(self, seen: Features | RelayFeatures) -> int:
        game = _game_seen(seen)
        turn = round(seen.turns * game.options["max_turns"])
        return self.moves[turn] if turn < len(self.moves) else game.moves["FINISH"]

    def __str__(self) -> str:
        return " ".join(move.name.lower() for move in self.moves)


@dataclass
class Erratic:
    """A strategy that moves at random with probability `chance`, and otherwise by the rules."""

    stream: random.Random
    chance: float = 1.0

    def __call__(self, seen: Features | RelayFeatures) -> int:
        if self.stream.random() < self.chance:
            return self.stream.choice(list(_game_seen(seen).moves))
        return by_rules(seen)


def _game_seen(seen: Features | RelayFeatures) -> Game:
    return next(game for game in GAMES.values() if isinstance(seen, game.features))


def rules(env: TeamEnv, agent: str) -> Coordinator:
    """The policy that plays `by_rules`."""
    return Coordinator(env, agent, by_rules)


def random_moves(env: TeamEnv, agent: str, chance: float = 1.0) -> Coordinator:
    """The policy that plays `Erratic`, seeded by the episode and the seat."""
    stream = random.Random(f"{env.view.seed} {agent}")
    return Coordinator(env, agent, Erratic(stream, chance))
