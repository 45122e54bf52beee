"""Running a trajectory's actions again, to see that they do the same."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym import registry
from teamgym.envs.base.timed_loop import CONTINUE
from teamgym.errors import TaskError
from teamgym.wrappers import Record
from teamgym.wrappers.trajectory import Step, Trajectory


@dataclass(frozen=True)
class Difference:
    """Where a replay first departs from its recording."""

    step: int
    what: str
    recorded: object
    replayed: object

    def __str__(self) -> str:
        return f"step {self.step}, {self.what}: recorded {self.recorded}, replayed {self.replayed}"


def replay(
    trajectory: Trajectory | Path | str,
    *,
    environment: str | None = None,
    task: str | None = None,
    **options: object,
) -> Difference | None:
    """Play a trajectory's actions again, and compare trees, rewards and endings at each step.

    Observations aren't compared, since commands print timings.

    Args:
        trajectory: A recording, or its file.
        environment: The environment as `module:Class`, if it is not registered.
        task: The task's folder, if it has moved.
        **options: Options that replace the recorded ones, such as `sandbox`.

    Returns:
        The first difference, or None if all match.

    Raises:
        TaskError: The file is damaged, or the task has changed since.
    """
    if not isinstance(trajectory, Trajectory):
        trajectory = Trajectory.read(trajectory)
    header = trajectory.header
    make = registry.environment(environment or header["env"])
    chosen: dict[str, Any] = header["options"] | options
    with Record(make(task or header["task"], **chosen)) as env:
        if env.task.hash != header["task_hash"]:
            raise TaskError(f"The task {env.task.name} has changed since this was recorded.")
        env.reset(seed=header["seed"], options={"clock": header.get("clock", "steps")})
        for recorded in trajectory.steps:
            if not env.agents:
                return Difference(recorded["step"], "the episode", "running", "over")
            for agent, tokens in recorded["charged"].items():
                env.charge(agent, tokens=tokens)
            if "time" in recorded:
                env.set_time(recorded["time"])
            if recorded["actions"] is None:
                env.end()
            else:
                env.step(
                    recorded["actions"] | dict.fromkeys(recorded.get("continued", ()), CONTINUE)
                )
            if difference := _compare(recorded, env.trajectory.steps[-1]):
                return difference
    return None


def _compare(recorded: Step, replayed: Step) -> Difference | None:
    before, now = _comparable(recorded), _comparable(replayed)
    for part in before:
        for key in sorted(before[part].keys() | now[part].keys()):
            old, new = before[part].get(key), now[part].get(key)
            if not _same(old, new):
                return Difference(recorded["step"], f"{part} of {key}", old, new)
    return None


def _same(old: object, new: object) -> bool:
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, abs_tol=1e-9)
    return old == new


def _comparable(step: Step) -> dict[str, dict[str, Any]]:
    # `Credit` replaces the environment's rewards, and keeps them as `team_reward`.
    rewards = {
        agent: step["infos"][agent].get("team_reward", reward)
        for agent, reward in step["rewards"].items()
    }
    return {
        "trees": step["trees"],
        "rewards": rewards,
        "terminations": step["terminations"],
        "truncations": step["truncations"],
    }
