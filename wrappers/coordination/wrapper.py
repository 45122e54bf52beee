"""The game as a PettingZoo environment."""

import copy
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
from teamgym.wrappers.coordination.games import game_of
from teamgym.wrappers.coordination.memory import upgraded
from teamgym.wrappers.coordination.workers import Worker, reference_worker
from teamgym.wrappers.coordination.writer import CHUNKS, Translator

Vectors: TypeAlias = dict[str, NDArray[np.float32]]
NumericOutcome: TypeAlias = tuple[
    Vectors, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]
]


class Coordination(TeamWrapper[object, tuple[Vectors, dict[str, Info]], NumericOutcome]):
    """Asyncode with moves for actions and a few numbers for observations.

    They are `RelayMove` and `RelayFeatures` on `asyncode_v1`, and `Move` and `Features` on `_v0`.
    Rewards and infos pass through. To record the game, put `Record` inside this wrapper.

    Args:
        env: An asyncode environment under the protocol `async_peers`.
        worker: Writes the code when a move calls for it.
        chunks: How many `WORK` moves an agent's files take.

    Raises:
        TaskError: The game can't be played on `env`, or an argument is invalid.
    """

    def __init__(
        self, env: AnyTeamEnv, worker: Worker = reference_worker, chunks: int = CHUNKS
    ) -> None:
        game = game_of(unwrap(env))
        if not isinstance(chunks, int) or chunks < 1:
            raise TaskError(f"chunks must be a whole number from 1, not {chunks!r}.")
        if not callable(worker):
            raise TaskError(f"A worker is a function from an Order to text, not {worker!r:.80}.")
        super().__init__(env)
        self.game, self.worker, self.chunks = game, worker, chunks
        self.translators: dict[str, Translator[Any]] = {}
        self.observation_spaces, self.action_spaces = {}, {}
        self._add_spaces()

    @property
    def desks(self) -> dict[str, Translator[Any]]:
        """The name of `translators` in teamgym 0.1."""
        return self.translators

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A box from 0 to 1, with an entry for each feature."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """A discrete space with a value for each move."""
        return self.action_spaces[agent]

    def reset(  # type: ignore[override]
        self, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Vectors, dict[str, Info]]:
        """Start an episode, and return each agent's features and info."""
        observations, infos = self.env.reset(seed=seed, options=options)
        self._start_translators()
        return self._observe(observations, infos), infos

    def step(self, actions: Mapping[str, object]) -> NumericOutcome:  # type: ignore[override]
        """Play a move for each active agent.

        Raises:
            TaskError: An action is not a move.
        """
        if not isinstance(actions, Mapping):
            raise TaskError("step takes a dict of moves by agent id.")
        moves = {agent: self._move(agent, action) for agent, action in actions.items()}
        statuses = unwrap(self.env).view.statuses
        turns = {
            agent: self.translators[agent].play(move) if statuses.get(agent) == "active" else None
            for agent, move in moves.items()
        }
        return self._numeric(self.env.step(turns))

    def end(self) -> NumericOutcome:
        """End the episode now, handing all work in. Returns what `step` returns."""
        return self._numeric(self.env.end())

    def snapshot(self) -> Snapshot:
        """The environment's snapshot, with what each agent remembers."""
        saved: Snapshot = self.env.snapshot()
        memories = {agent: translator.stored() for agent, translator in self.translators.items()}
        saved.wrappers["coordination"] = (self.chunks, memories)
        return saved

    def restore(self, saved: Snapshot) -> tuple[Vectors, dict[str, Info]]:
        """Return to a snapshot.

        Raises:
            TaskError: It was not taken through `Coordination`.
        """
        if "coordination" not in getattr(saved, "wrappers", ()):
            raise TaskError("The snapshot was not taken through Coordination.")
        _, infos = self.env.restore(saved)
        self.chunks, memories = saved.wrappers["coordination"]
        if isinstance(memories, bytes):
            memories = upgraded(memories)
        self._start_translators()
        for agent, translator in self.translators.items():
            translator.restore(memories[agent])
        return self._vectors(), infos

    def fork(self) -> Self:
        """An independent copy, in which each agent remembers the same."""
        clone = type(self)(self.env.fork(), self.worker, self.chunks)
        clone._start_translators()
        for agent, translator in self.translators.items():
            clone.translators[agent].memory = copy.deepcopy(translator.memory)
        return clone

    def _add_spaces(self) -> None:
        for agent in self.env.possible_agents:
            if agent not in self.action_spaces:
                shape = (len(self.game.features._fields),)
                self.observation_spaces[agent] = spaces.Box(0, 1, shape, np.float32)
                self.action_spaces[agent] = spaces.Discrete(len(self.game.moves))

    def _start_translators(self) -> None:
        inner = unwrap(self.env)
        self._add_spaces()
        self.translators = {
            a: self.game.translator(inner, a, self.worker, self.chunks) for a in inner.view.statuses
        }

    def _observe(self, observations: Mapping[str, str], infos: Mapping[str, Info]) -> Vectors:
        for agent, translator in self.translators.items():
            if infos[agent]["status"] == "active":  # A waiting agent is shown all as it wakes.
                translator.observe(observations[agent], infos[agent])
        return self._vectors()

    def _vectors(self) -> Vectors:
        return {
            agent: np.array(translator.features(), np.float32)
            for agent, translator in self.translators.items()
        }

    def _move(self, agent: str, action: object) -> int:
        try:
            return self.game.moves(np.asarray(action).item())
        except ValueError:
            choices = ", ".join(f"{move.value} ({move.name.lower()})" for move in self.game.moves)
            raise TaskError(f"{agent}'s action is {action!r:.40}. Choose from {choices}.") from None

    def _numeric(self, outcome: Outcome) -> NumericOutcome:
        return self._observe(outcome[0], outcome[4]), *outcome[1:]
