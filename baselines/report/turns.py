"""A recorded episode as one agent lived it."""

from dataclasses import dataclass, field

from teamgym.policy import EventInfo, Info, ResultInfo
from teamgym.wrappers.trajectory import Trajectory


@dataclass
class RecordedTurn:
    """One action of one agent: what it had seen, and all that came of it until its next."""

    step: int
    observation: str
    info: Info
    action: str
    reward: float = 0.0
    results: list[ResultInfo] = field(default_factory=list)
    events: list[EventInfo] = field(default_factory=list)


def turns_of(trajectory: Trajectory, agent: str) -> list[RecordedTurn]:
    """An agent's turns. What the team earned before its first is counted with that one."""
    turns: list[RecordedTurn] = []
    observation, info = trajectory.header["observations"][agent], trajectory.header["infos"][agent]
    unclaimed = 0.0
    for step in trajectory.steps:
        actions = step["actions"] or {}
        if agent in actions:
            turns.append(RecordedTurn(step["step"], observation, info, actions[agent]))
        latest = step["infos"][agent]
        if latest["status"] == "active":
            observation, info = step["observations"][agent], latest
        unclaimed += step["rewards"][agent]
        if turns:
            turn = turns[-1]
            turn.reward += unclaimed
            unclaimed = 0.0
            turn.results = turn.results or latest["results"]
            turn.events += latest["events"]
    return turns
