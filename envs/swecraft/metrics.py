"""An episode's figures, as a pure function of its state."""

import statistics
from dataclasses import asdict
from typing import Any

from teamgym.envs.base import State
from teamgym.envs.swecraft.budget import Budget
from teamgym.tasks.swecraft import scoring


def measure(budget: Budget) -> dict[str, Any]:
    """The metrics of the episode whose state and options `budget` holds."""
    state, options = budget.state, budget.options
    standings = list(state.standings.values())
    speedup, carried = scoring.speedup(standings), scoring.speedup(standings, carry=True)
    agents = {agent: _agent(budget, agent) for agent in state.seats}
    idle = [agent["idle_share"] for agent in agents.values()]
    gains = [change.step for change in state.measurements if change.gain > 0]
    pull_requests = [thread for thread in state.threads if thread.commit]
    return {
        "score": speedup,
        "speedup": speedup,
        "speedup_carry": carried,
        "speedup_interval": list(scoring.interval(standings))
        if options.meter == "cpu_time"
        else None,
        "meter": options.meter,
        "potential": scoring.potential(standings),
        "broken": [name for name, standing in state.standings.items() if standing.broken],
        "dependents": {name: asdict(standing) for name, standing in state.standings.items()},
        "curve": _curve(budget, speedup, carried),
        "releases": [asdict(change) for change in state.measurements],
        "agents": agents,
        "transfers": [asdict(transfer) for transfer in state.transfers],
        "issues": len(state.threads) - len(pull_requests),
        "pull_requests": len(pull_requests),
        "pull_requests_merged": sum(thread.status == "merged" for thread in pull_requests),
        "cross_repository_actions": sum(a["cross_repository_actions"] for a in agents.values()),
        "budget_left": budget.unspent,
        "budget_left_share": budget.unspent / budget.total,
        "idle_share": None if None in idle else statistics.fmean(idle),
        "steps_since_last_gain": state.step - max(gains, default=0),
    }


def _agent(budget: Budget, agent: str) -> dict[str, Any]:
    state = budget.state
    member = state.members[agent]
    written = [change for change in state.measurements if agent in change.authors]
    return {
        "spent": budget.spent(agent),
        "given": budget.given(agent),
        "received": budget.received(agent),
        "gain": sum((change.gain / len(change.authors) for change in written), 0.0),
        "cross_repository_actions": member.cross_repository_actions,
        "budget_left_at_finish": member.budget_left_at_finish,
        "refused_finishes": member.refused_finishes,
        "idle_share": _idle_share(state, agent),
    }


def _idle_share(state: State, agent: str) -> float | None:
    if state.is_timed:
        return None  # A step is then one agent's move, so the others are not idle in it.
    return 1 - state.seats[agent].turns / state.step if state.step else 0.0


def _curve(budget: Budget, speedup: float, carried: float) -> list[dict[str, float]]:
    """The speedup against what had been spent: at the start, at each change, and now."""
    state, seats = budget.state, budget.state.seats.values()
    turns, tokens = sum(seat.turns for seat in seats), sum(seat.tokens for seat in seats)
    points = [
        (0, 0, 0, 1.0, 1.0),
        *((m.step, m.turns, m.tokens, m.speedup, m.speedup_carry) for m in state.measurements),
        (state.step, turns, tokens, speedup, carried),
    ]
    keys = ("step", "turns", "tokens", "speedup", "speedup_carry")
    return [dict(zip(keys, point, strict=True)) for point in dict.fromkeys(points)]
