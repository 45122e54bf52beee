"""A running episode as plain data."""

import functools
from dataclasses import dataclass, field
from typing import Any

import pydantic

from teamgym.envs.base.loop import AnyEpisode
from teamgym.envs.base.options import StoredOptions
from teamgym.envs.base.runtime import Delta
from teamgym.envs.base.state import State
from teamgym.errors import TaskError
from teamgym.folders import File

FORMAT = 1


@dataclass(frozen=True)
class Snapshot:
    """What `env.snapshot()` returns. It pickles, and holds only what differs from the start."""

    format: int
    env: str
    task: str
    """A name in the catalogue, or a folder."""
    task_hash: str
    options: StoredOptions
    state: bytes
    """The episode's `State`, as JSON."""
    objects: dict[str, bytes]
    """The git objects made since the start."""
    files: dict[str, dict[str, tuple[bytes, int, int] | None]]
    """For each agent and path: contents, mode and time, or None if it was deleted."""
    wrappers: dict[str, Any] = field(default_factory=dict)
    """What wrappers have added, each under its own key."""

    def __repr__(self) -> str:
        return f"<Snapshot of {self.env} on {self.task}>"

    def deltas(self) -> dict[str, Delta]:
        """`files`, as the runtime takes them."""
        return {
            agent: {path: File(*entry) if entry else None for path, entry in files.items()}
            for agent, files in self.files.items()
        }

    def read_state(self, state_type: type) -> State:
        """`state` as an instance of `state_type`. Raises `TaskError` if it is damaged."""
        try:
            return _adapter(state_type).validate_json(self.state)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise TaskError(f"The snapshot is damaged ({problem}). Use an earlier one.") from None


def take(episode: AnyEpisode, env: str, task: str, options: StoredOptions) -> Snapshot:
    """A snapshot of `episode`, labelled with its environment, its task's address and `options`."""
    for agent in episode.state.seats:
        episode.runtime.sandboxes.wait_for(agent)
    state_type: type = episode.state_type
    return Snapshot(
        format=FORMAT,
        env=env,
        task=task,
        task_hash=episode.task.hash,
        options=options,
        state=_adapter(state_type).dump_json(episode.state),
        objects=episode.runtime.store.dump(),
        files={
            agent: {
                path: (file.data, file.mode, file.mtime_ns) if file else None
                for path, file in episode.runtime.delta(agent).items()
            }
            for agent in episode.state.seats
        },
    )


@functools.cache
def _adapter(state_type: type) -> pydantic.TypeAdapter[State]:
    return pydantic.TypeAdapter(state_type)
