"""Running a trajectory's actions again, to see that they do the same."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym import registry
from teamgym.errors import TaskError
from teamgym.wrappers import Record
from teamgym.wrappers.trajectory import Trajectory


@dataclass(frozen=True)
class Difference:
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
    **options: Any,
) -> Difference | None:
    """The first difference in trees, rewards or endings, or None if all match.

    Observations aren't compared, since commands print timings. The other arguments replace what
    was recorded: for an unregistered environment, a task folder that has moved or another sandbox.
    """
    if not isinstance(trajectory, Trajectory):
        trajectory = Trajectory.read(trajectory)
    header = trajectory.header
    make = registry.environment(environment or header["env"])
    with Record(make(task or header["task"], **(header["options"] | options))) as env:
        if env.task.hash != header["task_hash"]:
            raise TaskError(f"The task {env.task.name} has changed since this was recorded.")
        env.reset(seed=header["seed"])
        for recorded in trajectory.steps:
            if not env.agents:
                return Difference(recorded["step"], "the episode", "running", "over")
            for agent, tokens in recorded["charged"].items():
                env.charge(agent, tokens=tokens)
            if recorded["actions"] is None:
                env.end()
            else:
                env.step(recorded["actions"])
            if difference := _compare(recorded, env.trajectory.steps[-1]):
                return difference
    return None


def _compare(recorded: dict[str, Any], replayed: dict[str, Any]) -> Difference | None:
    for part in ("trees", "rewards", "terminations", "truncations"):
        for key in sorted(recorded[part].keys() | replayed[part].keys()):
            old, new = recorded[part].get(key), replayed[part].get(key)
            numbers = isinstance(old, float) and isinstance(new, float)
            if not (math.isclose(old, new, abs_tol=1e-9) if numbers else old == new):
                return Difference(recorded["step"], f"{part} of {key}", old, new)
    return None
