"""Recording an episode, so that it can be read and replayed."""

import copy
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from teamgym.envs.base import Snapshot, actions
from teamgym.envs.base.env import Outcome, Start
from teamgym.errors import TaskError
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper, unwrap
from teamgym.wrappers.trajectory import FORMAT, Trajectory, as_line

_MOST_DIFF = 200_000
_RETURNED = ("observations", "rewards", "terminations", "truncations", "infos")


class Record(TeamWrapper):
    """Keeps the current episode in `trajectory`, and writes it to `path` as it goes, if given.

    Later episodes go beside the first: `a.jsonl`, then `a-2.jsonl`. `path` follows them.
    """

    def __init__(self, env: AnyTeamEnv, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(env)
        self.path = self._first_path = Path(path) if path else None
        self._episodes = 0
        self.trajectory = Trajectory({}, [])
        self._charged: dict[str, int] = {}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Start:
        observations, infos = self.env.reset(seed=seed, options=options)
        env = unwrap(self)
        header = {
            "format": FORMAT,
            "env": env.metadata["name"],
            "task": env.catalogue.address(env.task),
            "task_hash": env.task.hash,
            "options": env.resolved_options(),
            "seed": env.episode.state.seed,
            "tools": {agent: env.tools(agent) for agent in env.agents},
            "observations": dict(observations),
            "infos": copy.deepcopy(infos),
        }
        self._episodes += bool(self.trajectory.steps) or not self._episodes
        if self._first_path and self._episodes > 1:
            self.path = self._first_path.with_stem(f"{self._first_path.stem}-{self._episodes}")
        self._begin(Trajectory(header, []))
        return observations, infos

    def step(self, chosen: Mapping[str, Any]) -> Outcome:
        return self._record(chosen, lambda: self.env.step(chosen))

    def end(self) -> Outcome:
        return self._record(None, self.env.end)

    def charge(self, agent: str, *, tokens: int) -> None:
        self.env.charge(agent, tokens=tokens)
        self._charged[agent] = self._charged.get(agent, 0) + int(tokens)

    def fork(self) -> Self:
        """A copy that has the steps so far, and writes to no file."""
        clone = type(self)(self.env.fork())
        clone.trajectory = Trajectory(self.trajectory.header, list(self.trajectory.steps))
        clone._charged = dict(self._charged)
        return clone

    def snapshot(self) -> Snapshot:
        """It carries the steps so far, so that a trajectory is whole after `restore`."""
        record = (self.trajectory.header, list(self.trajectory.steps), dict(self._charged))
        saved: Snapshot = self.env.snapshot()
        saved.wrappers["record"] = record
        return saved

    def restore(self, saved: Snapshot) -> Start:
        if "record" not in saved.wrappers:
            raise TaskError("Record can restore only a snapshot that was taken through Record.")
        start: Start = self.env.restore(saved)
        header, steps, charged = saved.wrappers["record"]
        self._begin(Trajectory(header, list(steps)))
        self._charged = dict(charged)
        return start

    def _begin(self, trajectory: Trajectory) -> None:
        self.trajectory, self._charged = trajectory, {}
        if self.path:
            trajectory.write(self.path)

    def _record(self, chosen: Mapping[str, Any] | None, play: Callable[[], Outcome]) -> Outcome:
        episode = unwrap(self).episode
        heads = dict(episode.state.heads)
        active = [agent for agent, seat in episode.state.seats.items() if seat.status == "active"]
        outcome = play()
        acted = [agent for agent in active if (chosen or {}).get(agent) is not None]
        step = {
            "step": episode.state.step,
            "actions": None if chosen is None else {a: actions.as_text(chosen[a]) for a in acted},
            "charged": self._charged,
            **copy.deepcopy(dict(zip(_RETURNED, outcome, strict=True))),
            "trees": episode.trees(acted),
            "diffs": {
                repo: episode.runtime.store.diff(heads[repo], head)[:_MOST_DIFF]
                for repo, head in episode.state.heads.items()
                if head != heads[repo]
            },
        }
        self.trajectory.steps.append(step)
        self._charged = {}
        if self.path:
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(as_line(step))
        return outcome
