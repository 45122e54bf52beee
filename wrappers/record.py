"""Recording an episode, so that it can be read and replayed."""

import copy
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self, cast

from gymnasium.spaces import Text

import teamgym
from teamgym.envs.base import Outcome, Snapshot, Start
from teamgym.envs.base.actions import as_text
from teamgym.errors import TaskError
from teamgym.policy import Action
from teamgym.wrappers.base import AnyTeamEnv, TeamWrapper, unwrap
from teamgym.wrappers.trajectory import FORMAT, Header, Step, Trajectory, as_line

_MOST_DIFF_CHARACTERS = 200_000
Actions = Mapping[str, Action | None]


class Record(TeamWrapper):
    """Keeps the current episode in `trajectory`, from which it can be replayed.

    Args:
        env: An environment in the parallel form, whose actions are tool calls.
        path: A file to write each step to as it is played. Later episodes go beside the first:
            `a.jsonl`, then `a-2.jsonl`. The attribute `path` names the current one.

    Raises:
        TaskError: `env` takes other actions than tool calls, as `Coordination` does.
    """

    def __init__(self, env: AnyTeamEnv, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(env)
        if not all(isinstance(env.action_space(agent), Text) for agent in env.possible_agents):
            name = type(env).__name__
            raise TaskError(
                f"Record stores tool calls, and {name} takes other actions. "
                f"Put it inside, as in {name}(Record(env))."
            )
        self.path = self._first_path = Path(path) if path else None
        self._episodes = 0
        self.trajectory = Trajectory(cast(Header, {}), [])
        self._charged: dict[str, int] = {}

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> Start:  # type: ignore[override]
        """Start an episode, and a new trajectory."""
        observations, infos = self.env.reset(seed=seed, options=options)
        env = unwrap(self)
        header: Header = {
            "format": FORMAT,
            "teamgym_version": teamgym.__version__,
            "env": env.metadata["name"],
            "task": env.catalogue.address(env.task),
            "task_hash": env.task.hash,
            "options": env.resolved_options(),
            "seed": env.view.seed,
            "tools": {agent: env.tools(agent) for agent in env.agents},
            "observations": dict(observations),
            "infos": copy.deepcopy(infos),
        }
        if env.view.clock.kind != "steps":
            header["clock"] = str(env.view.clock)
        if self.trajectory.steps or not self._episodes:  # An episode with no step is written over.
            self._episodes += 1
        if self._first_path and self._episodes > 1:
            self.path = self._first_path.with_stem(f"{self._first_path.stem}-{self._episodes}")
        self._begin(Trajectory(header, []))
        return Start(observations, infos)

    def step(self, chosen: Actions | None = None, *, actions: Actions | None = None) -> Outcome:  # type: ignore[override]
        """Play `actions`, and record the step. `chosen` is another name for `actions`."""
        given = chosen if actions is None else actions
        if not isinstance(given, Mapping):
            raise TaskError("step takes a dict of actions by agent id.")
        return self._record(given, lambda: self.env.step(given))

    def end(self) -> Outcome:
        """End the episode now, and record that as its last step."""
        return self._record(None, self.env.end)

    def charge(self, agent: str, *, tokens: int) -> None:
        """Record tokens that an agent's model has spent. They are stored with the next step."""
        self.env.charge(agent, tokens=tokens)
        self._charged[agent] = self._charged.get(agent, 0) + int(tokens)

    def fork(self) -> Self:
        """A copy that has the steps so far, and writes to no file."""
        clone = type(self)(self.env.fork())
        clone.trajectory = Trajectory(self.trajectory.header, list(self.trajectory.steps))
        clone._charged = dict(self._charged)
        return clone

    def snapshot(self) -> Snapshot:
        """The environment's snapshot with the steps so far, so that `restore` loses none."""
        record = (self.trajectory.header, list(self.trajectory.steps), dict(self._charged))
        saved: Snapshot = self.env.snapshot()
        saved.wrappers["record"] = record
        return saved

    def restore(self, saved: Snapshot) -> Start:
        """Return to a snapshot, and to the trajectory as it was then.

        Raises:
            TaskError: It was not taken through `Record`.
        """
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

    def _record(self, actions: Actions | None, play: Callable[[], Outcome]) -> Outcome:
        view = unwrap(self).view
        heads, timed = view.heads, view.clock.kind != "steps"
        given = {agent: each for agent, each in (actions or {}).items() if each is not None}
        if timed:
            phases = {
                agent: each.phase for agent, each in view.activities.items() if agent in given
            }
            acting = [agent for agent, phase in phases.items() if phase == "thinking"]
            continued = [agent for agent, phase in phases.items() if phase == "running"]
        else:
            acting = [a for a, status in view.statuses.items() if status == "active" and a in given]
            continued = []
        outcome = play()
        turns = {agent: as_text(given[agent]) for agent in acting}
        # To read a running agent's tree would be to wait for its commands.
        running = [agent for agent, each in view.activities.items() if each.phase == "running"]
        observations, rewards, terminations, truncations, infos = copy.deepcopy(outcome)
        step: Step = {
            "step": view.step,
            "actions": None if actions is None else turns,
            "charged": self._charged,
            "observations": observations,
            "rewards": rewards,
            "terminations": terminations,
            "truncations": truncations,
            "infos": infos,
            "trees": view.trees(agent for agent in acting + continued if agent not in running),
            "diffs": {
                repo: view.diff(heads[repo], head)[:_MOST_DIFF_CHARACTERS]
                for repo, head in view.heads.items()
                if head != heads[repo]
            },
        }
        if timed:
            step["time"], step["continued"] = view.time, continued
        self.trajectory.steps.append(step)
        self._charged = {}
        if self.path:
            with self.path.open("a", encoding="utf-8") as stream:
                stream.write(as_line(step))
        return outcome
