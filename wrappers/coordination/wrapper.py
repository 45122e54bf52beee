"""The game as a PettingZoo environment."""

import copy
import pickle
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from teamgym.envs.base import Snapshot
from teamgym.envs.base.env import Outcome
from teamgym.errors import TaskError
from teamgym.policy import Info
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper, unwrap
from teamgym.wrappers.coordination.desk import CHUNKS, FEATURES, HORIZON, Desk, Move, check_game
from teamgym.wrappers.coordination.workers import Worker, reference_worker

GAME: Mapping[str, Any] = {
    "drift": True,
    "drift_window": 4,
    "max_turns": HORIZON,
    "reward": {"score": 1.0, "turns": -0.02, "messages": -0.02},
    "checks": "final",
}
"""The options of `asyncode_v0` under which policies are trained and compared."""

Vectors: TypeAlias = dict[str, NDArray[np.float32]]
NumericOutcome: TypeAlias = tuple[
    Vectors, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
]


class Coordination(TeamWrapper):
    """Actions are `Move`s and observations are `Features`. Rewards and infos pass through."""

    def __init__(
        self, env: AnyTeamEnv, worker: Worker = reference_worker, chunks: int = CHUNKS
    ) -> None:
        check_game(unwrap(env))
        if not isinstance(chunks, int) or chunks < 1:
            raise TaskError(f"chunks must be a whole number from 1, not {chunks!r}.")
        if not callable(worker):
            raise TaskError(f"A worker is a function from an Order to text, not {worker!r:.80}.")
        super().__init__(env)
        self.worker, self.chunks = worker, chunks
        self.desks: dict[str, Desk] = {}
        self.observation_spaces, self.action_spaces = {}, {}
        self._admit()

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vectors, dict[str, Info]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._seat()
        return self._see(observations, infos), infos

    def step(self, actions: Mapping[str, Any]) -> NumericOutcome:
        if not isinstance(actions, Mapping):
            raise TaskError("step takes a dict of moves by agent id.")
        moves = {agent: _move(agent, action) for agent, action in actions.items()}
        seats = unwrap(self.env).episode.state.seats
        turns = {
            agent: self.desks[agent].play(move)
            if agent in seats and seats[agent].status == "active"
            else None
            for agent, move in moves.items()
        }
        return self._numeric(self.env.step(turns))

    def end(self) -> NumericOutcome:
        return self._numeric(self.env.end())

    def snapshot(self) -> Snapshot:
        saved: Snapshot = self.env.snapshot()
        notes = {agent: desk.notes for agent, desk in self.desks.items()}
        saved.wrappers["coordination"] = (self.chunks, pickle.dumps(notes))
        return saved

    def restore(self, saved: Snapshot) -> tuple[Vectors, dict[str, Info]]:
        if "coordination" not in getattr(saved, "wrappers", ()):
            raise TaskError("The snapshot was not taken through Coordination.")
        _, infos = self.env.restore(saved)
        self.chunks, notes = saved.wrappers["coordination"]
        self._seat()
        for agent, kept in pickle.loads(notes).items():
            self.desks[agent].notes = kept
        return self._vectors(), infos

    def fork(self) -> Self:
        clone = type(self)(self.env.fork(), self.worker, self.chunks)
        clone._seat()
        for agent, desk in self.desks.items():
            clone.desks[agent].notes = copy.deepcopy(desk.notes)
        return clone

    def _admit(self) -> None:
        for agent in self.env.possible_agents:
            if agent not in self.action_spaces:
                self.observation_spaces[agent] = spaces.Box(0, 1, (len(FEATURES),), np.float32)
                self.action_spaces[agent] = spaces.Discrete(len(Move))

    def _seat(self) -> None:
        inner = unwrap(self.env)
        self._admit()
        self.desks = {a: Desk(inner, a, self.worker, self.chunks) for a in inner.episode.team()}

    def _see(self, observations: Mapping[str, str], infos: Mapping[str, Info]) -> Vectors:
        for agent, desk in self.desks.items():
            if infos[agent]["status"] == "active":  # A waiting agent is shown all as it wakes.
                desk.observe(observations[agent], infos[agent])
        return self._vectors()

    def _vectors(self) -> Vectors:
        return {agent: np.array(desk.features(), np.float32) for agent, desk in self.desks.items()}

    def _numeric(self, outcome: Outcome) -> NumericOutcome:
        return self._see(outcome[0], outcome[4]), *outcome[1:]


def _move(agent: str, action: object) -> Move:
    try:
        return Move(np.asarray(action).item())
    except ValueError:
        choices = ", ".join(f"{move.value} ({move.name.lower()})" for move in Move)
        raise TaskError(f"{agent}'s action is {action!r:.40}. Choose from {choices}.") from None
